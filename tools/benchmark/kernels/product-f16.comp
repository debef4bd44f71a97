#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
// C = A B in halves. A workgroup makes a tile of 64 by 64, and each invocation 4 by 4 of that.
layout(local_size_x = 256) in;
layout(binding = 0) readonly restrict buffer A { f16vec4 a[]; };
layout(binding = 1) readonly restrict buffer B { f16vec4 b[]; };
layout(binding = 2) writeonly restrict buffer C { f16vec4 c[]; };
layout(push_constant) uniform Sizes { uint columns, depth; };
shared f16vec4 tile_a[64][4], tile_b[16][16];

void main() {
    uint id = gl_LocalInvocationID.x, x = id % 16, y = id / 16;
    uint row = gl_WorkGroupID.y * 64, column = gl_WorkGroupID.x * 64;
    f16vec4 sums[4];
    [[unroll]] for (uint i = 0; i < 4; i++) sums[i] = f16vec4(0);
    [[dont_unroll]] for (uint start = 0; start < depth; start += 16) {
        tile_a[id / 4][id % 4] = a[((row + id / 4) * depth + start) / 4 + id % 4];
        tile_b[y][x] = b[((start + y) * columns + column) / 4 + x];
        barrier();
        [[unroll]] for (uint k = 0; k < 16; k++)
            [[unroll]] for (uint i = 0; i < 4; i++) {
                f16vec4 four = tile_a[y * 4 + i][k / 4];
                sums[i] = fma(f16vec4(four[k % 4]), tile_b[k][x], sums[i]);
            }
        barrier();
    }
    [[unroll]] for (uint i = 0; i < 4; i++) c[((row + y * 4 + i) * columns + column) / 4 + x] = sums[i];
}
