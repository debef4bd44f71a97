// The fragment shader writes elements of an array of outputs whole, and then changes components of them.
//! with: outputs-whole-then-by-component.frag
//! count: 3
//! target 0 1x1
//! target 1 1x1
//! uniform 0: f32 1 2 3 4
//! expect target 0: f32 4 7 7 4
//! expect target 1: f32 6 9 2 8
#version 450

void main() {
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);
}
