// A triangle over the whole target, whose fragment shader samples a separate texture and discards one pixel.
//! with: textured.frag
//! link
//! count: 3
//! uniform 0: f32 2
//! texture 1 2x2: f32 4*1 4*2 4*3 4*4
//! sampler 2
//! spec 7: f32 0.5
//! target 0 2x2
//! target 1 2x2
//! expect target 0: f32 4*2.5 4*4.5 4*6.5 4*0
//! expect target 1: u32 0 0 _ _  1 0 _ _  0 1 _ _  4*0
#version 450
layout(location = 0) out vec2 uv;

void main() {
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 2.0;
    gl_Position = vec4(uv * 2.0 - 1.0, 0.0, 1.0);
}
