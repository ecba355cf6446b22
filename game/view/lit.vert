#version 120
// The fast look: everything is worked out once a vertex, which suits flat-shaded models and a software rasteriser.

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

attribute vec4 p3d_Vertex, p3d_Color;
attribute vec3 p3d_Normal;
varying vec4 color;

void main() {
    vec3 point = (p3d_ModelViewMatrix * p3d_Vertex).xyz;
    vec3 normal = normalize(p3d_NormalMatrix * p3d_Normal);
    vec3 light = mix(ground_light, sky_light, 0.5 + 0.5 * dot(normal, p3d_ViewMatrix[2].xyz));
    for (int i = 0; i < 3; ++i) {
        vec3 offset = p3d_LightSource[i].position.xyz - point * p3d_LightSource[i].position.w;
        float span = max(length(offset), 0.001);
        float falloff = max(dot(p3d_LightSource[i].attenuation, vec3(1.0, span, span * span)), 1.0);
        float cutoff = p3d_LightSource[i].spotCosCutoff;
        float cone = cutoff > 0.0 ? smoothstep(cutoff, 1.0, -dot(offset / span, p3d_LightSource[i].spotDirection)) : 1.0;
        light += p3d_LightSource[i].diffuse.rgb * max(dot(normal, offset / span), 0.0) * cone / falloff;
    }
    vec4 base = p3d_Color * p3d_ColorScale;
    vec3 lit = mix(haze, base.rgb * light + p3d_Material.emission.rgb, exp(-0.0035 * length(point)));
    color = vec4(pow(lit, vec3(1.0 / 2.2)), base.a);
    gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex;
}
