// The fast look: light is worked out once a vertex, which suits flat-shaded models and a software rasteriser.
// TEXTURED adds a texture. BEAM leaves a torch's cone, which is too sharp for that, to each pixel.

uniform struct p3d_LightSourceParameters {
    vec4 position;
    vec4 diffuse;
    vec3 attenuation;
    vec3 spotDirection;
    float spotCosCutoff;
} p3d_LightSource[3];
uniform struct p3d_MaterialParameters { vec4 emission; } p3d_Material;
uniform mat4 p3d_ModelViewMatrix, p3d_ModelViewProjectionMatrix, p3d_ViewMatrix;
uniform mat3 p3d_NormalMatrix;
uniform vec4 p3d_ColorScale;
uniform vec3 sky_light, ground_light, haze;

in vec4 p3d_Vertex, p3d_Color;
in vec3 p3d_Normal;
out vec4 color;
#ifdef TEXTURED
in vec2 p3d_MultiTexCoord0;
out vec2 texcoord;
#endif
#ifdef BEAM
out vec3 in_beam, off_axis;
out float cone_radius;
#endif

void main() {
    vec4 base = p3d_Color * p3d_ColorScale;
    vec3 point = (p3d_ModelViewMatrix * p3d_Vertex).xyz;
    vec3 normal = normalize(p3d_NormalMatrix * p3d_Normal);
    vec3 light = mix(ground_light, sky_light, 0.5 + 0.5 * dot(normal, p3d_ViewMatrix[2].xyz));
#ifdef BEAM
    in_beam = vec3(0.0);
    off_axis = vec3(1.0);
    cone_radius = 0.0;
#endif
    for (int i = 0; i < 3; ++i) {
        vec3 offset = p3d_LightSource[i].position.xyz - point * p3d_LightSource[i].position.w;
        float span = max(length(offset), 0.001);
        float falloff = max(dot(p3d_LightSource[i].attenuation, vec3(1.0, span, span * span)), 1.0);
        float cutoff = p3d_LightSource[i].spotCosCutoff, ahead = -dot(offset, p3d_LightSource[i].spotDirection);
        vec3 lamp = p3d_LightSource[i].diffuse.rgb * max(dot(normal, offset / span), 0.0) / falloff;
#ifdef BEAM
        if (cutoff > 0.0) {
            in_beam = pow(base.rgb * lamp, vec3(1.0 / 2.2));
            off_axis = offset + ahead * p3d_LightSource[i].spotDirection;
            cone_radius = ahead * tan(acos(cutoff));
            continue;
        }
#endif
        light += lamp * (cutoff > 0.0 ? smoothstep(cutoff, 1.0, ahead / span) : 1.0);
    }
    vec3 lit = mix(haze, base.rgb * light + p3d_Material.emission.rgb, exp(-0.0035 * length(point)));
    color = vec4(pow(lit, vec3(1.0 / 2.2)), base.a);
#ifdef TEXTURED
    texcoord = p3d_MultiTexCoord0;
#endif
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}
