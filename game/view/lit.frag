in vec4 color;
#ifdef TEXTURED
uniform sampler2D p3d_Texture0;
in vec2 texcoord;
#endif
#ifdef BEAM
in vec3 in_beam, off_axis;
in float cone_radius;
#endif

void main() {
    p3d_FragColor = color;
#ifdef TEXTURED
    vec4 texel = texture(p3d_Texture0, texcoord);
    p3d_FragColor *= vec4(sqrt(texel.rgb), texel.a);  // from linear light, nearly enough
#endif
#ifdef BEAM
    float inside = 1.0 - length(off_axis) / max(cone_radius, 0.001);
    p3d_FragColor.rgb = max(color.rgb, in_beam * smoothstep(0.0, 0.45, inside));
#endif
}
