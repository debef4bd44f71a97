#version 320 es
// A texture takes the default precision of the combined sampler of its shape.
//! has: RelaxedPrecision
precision highp float;
precision mediump sampler3D;
layout(binding = 0) uniform texture3D volume;
layout(binding = 1) uniform highp sampler nearest;
layout(location = 0) out vec4 colour;
void main() { colour = texture(sampler3D(volume, nearest), vec3(0.5)); }
