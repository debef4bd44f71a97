#include "opencl.h"

KERNEL(256) product(global const float4 *restrict a, global const float4 *restrict b,
                    global float *restrict c, uint columns, uint depth) {
    local float tile_a[16][64] __attribute__((aligned(16))), tile_b[16][64] __attribute__((aligned(16)));
    uint id = LOCAL_ID, x = id % 16, y = id / 16;
    uint row = GROUP_Y * 64, column = GROUP_X * 64;
    float sums[4][4] = {0};
    _Pragma("nounroll") for (uint start = 0; start < depth; start += 16) {
        float4 from_a = a[((row + id / 4) * depth + start) / 4 + id % 4];
        float4 from_b = b[((start + y) * columns + column) / 4 + x];
        _Pragma("unroll") for (uint i = 0; i < 4; i++) {
            tile_a[id % 4 * 4 + i][id / 4] = from_a[i];
            tile_b[y][x * 4 + i] = from_b[i];
        }
        synchronise();
        _Pragma("unroll") for (uint k = 0; k < 16; k++)
            _Pragma("unroll") for (uint i = 0; i < 4; i++)
                _Pragma("unroll") for (uint j = 0; j < 4; j++)
                    sums[i][j] = FMA(tile_a[k][y * 4 + i], tile_b[k][x * 4 + j], sums[i][j]);
        synchronise();
    }
    _Pragma("unroll") for (uint i = 0; i < 4; i++)
        _Pragma("unroll") for (uint j = 0; j < 4; j++)
            c[(row + y * 4 + i) * columns + column + x * 4 + j] = sums[i][j];
}
