#include "opencl.h"

typedef struct { half scale; uint weights[4]; } Block;

KERNEL(64) quantised_dot(global const Block *restrict blocks, global const half4 *restrict vector,
                         global float *restrict results, uint width) {
    local float parts[64];
    uint id = LOCAL_ID, row = GROUP_X * width;
    float sum = 0;
    _Pragma("nounroll") for (uint start = 0; start < width; start += 16) {
        uint block = start + id / 4, word = blocks[row + block].weights[id % 4];
        half4 low = vector[block * 8 + id % 4 * 2], high = vector[block * 8 + id % 4 * 2 + 1];
        float part = 0;
        _Pragma("unroll") for (uint i = 0; i < 4; i++) {
            part = FMA((float)((word & 0x0f0f0f0f) >> 8 * i & 255) - 8, (float)low[i], part);
            part = FMA((float)((word >> 4 & 0x0f0f0f0f) >> 8 * i & 255) - 8, (float)high[i], part);
        }
        sum = FMA((float)blocks[row + block].scale, part, sum);
    }
    parts[id] = sum;
    synchronise();
    _Pragma("unroll") for (uint step = 32; step > 0; step /= 2) {
        if (id < step) parts[id] += parts[id + step];
        synchronise();
    }
    if (id == 0) results[GROUP_X] = parts[0];
}
