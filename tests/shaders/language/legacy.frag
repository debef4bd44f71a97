//! flags: -fauto-map-locations
//! has -O0: OpDecorate %gl_FragColor Location 0
//! has -O0: OpDecorate %tint Location 0
#version 330
varying vec4 tint;
void main() { gl_FragColor = tint; }
