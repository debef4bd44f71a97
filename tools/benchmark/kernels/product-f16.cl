#include "opencl.h"

KERNEL(256) product(global const half4 *restrict a, global const half4 *restrict b,
                    global half4 *restrict c, uint columns, uint depth) {
    local half4 tile_a[64][4] __attribute__((aligned(16))), tile_b[16][16] __attribute__((aligned(16)));
    uint id = LOCAL_ID, x = id % 16, y = id / 16;
    uint row = GROUP_Y * 64, column = GROUP_X * 64;
    half4 sums[4] = {0};
    _Pragma("nounroll") for (uint start = 0; start < depth; start += 16) {
        tile_a[id / 4][id % 4] = a[((row + id / 4) * depth + start) / 4 + id % 4];
        tile_b[y][x] = b[((start + y) * columns + column) / 4 + x];
        synchronise();
        _Pragma("unroll") for (uint k = 0; k < 16; k++)
            _Pragma("unroll") for (uint i = 0; i < 4; i++) {
                half4 four = tile_a[y * 4 + i][k / 4];
                sums[i] = FMA((half4)four[k % 4], tile_b[k][x], sums[i]);
            }
        synchronise();
    }
    _Pragma("unroll") for (uint i = 0; i < 4; i++) c[((row + y * 4 + i) * columns + column) / 4 + x] = sums[i];
}
