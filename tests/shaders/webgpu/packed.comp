// Vectors below their alignment, and an array that is too long to convert without a loop.
//! spirv-val: --scalar-block-layout
//! buffer 0: f32 1   2 3 4   5 6 7   8 9 10   11 12 13   14 15 16
//! expect 0: f32 1   14 15 16   11 12 13   8 9 10   5 6 7   2 3 4
#version 450
#extension GL_EXT_scalar_block_layout : require
layout(scalar, binding = 0) buffer Data { float first; vec3 points[5]; };
void main() {
    vec3 old[5] = points, turned[5];
    for (int i = 0; i < 5; i++) turned[i] = old[4 - i] * first;
    points = turned;
}
