// Each layout that WGSL's own rules cannot give.
//! uniform 0: f32 1 _ _ _ 2 _ _ _   3 4 _ _ 5 6 _ _   7 8 _ _ 9 10 _ _ 11 12 _ _   u32 0 5 _ _   f32 _ _ _ _ 13
//! buffer 1: u32 1
//! expect 1: u32 1 f32 2 5 6 8 10 12 13 u32 0 1 f32 _ _ 7 8 9 10 11 12   20 21 22 23 24 25
#version 450
layout(std140, binding = 0) uniform Source {
    float spaced[2];
    mat2 padded;
    layout(row_major) mat2x3 by_rows;
    bvec2 flags;
    layout(offset = 144) float late;
};
layout(std430, binding = 1) buffer Result {
    uint index;
    float picked[7];
    bvec2 copied;
    layout(offset = 48, row_major) mat2x3 whole;
    float many[6];
};
void main() {
    vec3 column = by_rows[index];
    picked = float[](spaced[index], padded[index].x, padded[1][index], column.x, column.y, by_rows[1][index + 1], late);
    copied = flags;
    whole = by_rows;
    many = float[](20, 21, 22, 23, 24, 25);
}
