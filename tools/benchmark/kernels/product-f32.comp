#version 450
#extension GL_EXT_control_flow_attributes : require
// C = A B. A workgroup makes a tile of 64 by 64, and each invocation 4 by 4 of that.
layout(local_size_x = 256) in;
layout(binding = 0) readonly restrict buffer A { vec4 a[]; };
layout(binding = 1) readonly restrict buffer B { vec4 b[]; };
layout(binding = 2) writeonly restrict buffer C { float c[]; };
layout(push_constant) uniform Sizes { uint columns, depth; };
shared float tile_a[16][64], tile_b[16][64];

void main() {
    uint id = gl_LocalInvocationID.x, x = id % 16, y = id / 16;
    uint row = gl_WorkGroupID.y * 64, column = gl_WorkGroupID.x * 64;
    float sums[4][4];
    [[unroll]] for (uint i = 0; i < 16; i++) sums[i / 4][i % 4] = 0;
    [[dont_unroll]] for (uint start = 0; start < depth; start += 16) {
        vec4 from_a = a[((row + id / 4) * depth + start) / 4 + id % 4];
        vec4 from_b = b[((start + y) * columns + column) / 4 + x];
        [[unroll]] for (uint i = 0; i < 4; i++) {
            tile_a[id % 4 * 4 + i][id / 4] = from_a[i];
            tile_b[y][x * 4 + i] = from_b[i];
        }
        barrier();
        [[unroll]] for (uint k = 0; k < 16; k++)
            [[unroll]] for (uint i = 0; i < 4; i++)
                [[unroll]] for (uint j = 0; j < 4; j++)
                    sums[i][j] = fma(tile_a[k][y * 4 + i], tile_b[k][x * 4 + j], sums[i][j]);
        barrier();
    }
    [[unroll]] for (uint i = 0; i < 4; i++)
        [[unroll]] for (uint j = 0; j < 4; j++)
            c[(row + y * 4 + i) * columns + column + x * 4 + j] = sums[i][j];
}
