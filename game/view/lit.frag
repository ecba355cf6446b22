varying vec4 color;
#ifdef TEXTURED
uniform sampler2D p3d_Texture0;
varying vec2 texcoord;
#endif
#ifdef BEAM
varying vec3 in_beam, off_axis;
varying float cone_radius;
#endif

void main() {
    gl_FragColor = color;
#ifdef TEXTURED
    vec4 texel = texture2D(p3d_Texture0, texcoord);
    gl_FragColor *= vec4(sqrt(texel.rgb), texel.a);  // from linear light, nearly enough
#endif
#ifdef BEAM
    float inside = 1.0 - length(off_axis) / max(cone_radius, 0.001);
    gl_FragColor.rgb = max(color.rgb, in_beam * smoothstep(0.0, 0.45, inside));
#endif
}
