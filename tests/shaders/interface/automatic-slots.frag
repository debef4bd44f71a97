//! flags: -fauto-bind-uniforms -fauto-map-locations
//! has -O0: OpDecorate %first Binding 1
//! has -O0: OpDecorate %second Binding 2
//! has -O0: OpDecorate %unused Binding 3
//! has -O0: OpDecorate %wide Location 2
//! has -O0: OpDecorate %last Location 5
#version 460
uniform sampler2D unused;
uniform sampler2D first;
layout(binding = 0) uniform sampler2D placed;
uniform sampler2D second;
layout(location = 1) in vec2 fixed_input;
in mat3 wide;
in vec2 last;
out vec4 color;

void main() { color = texture(first, wide[2].xy) + texture(placed, fixed_input) + texture(second, last); }
