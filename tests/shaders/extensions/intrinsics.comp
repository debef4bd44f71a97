//! no-interpreter
//! buffer 0: f32 2.5 i32 -7
//! expect 0: f32 0.5 i32 -1 f32 2
#version 460
#extension GL_EXT_spirv_intrinsics : require
spirv_instruction(id = 138) int remainder(int a, int b);
spirv_instruction(set = "GLSL.std.450", id = 35) float split(float x, spirv_by_reference float whole);
layout(binding = 0) buffer Data { float x; int n; float whole; };

void main() {
    float part;
    x = split(x, part);
    whole = part;
    n = remainder(n, 3);
}
