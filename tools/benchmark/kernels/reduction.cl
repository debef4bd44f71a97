#include "opencl.h"

KERNEL(256) reduction(global const float4 *restrict rows, global float *restrict sums, uint width) {
    local float parts[256];
    uint id = LOCAL_ID, row = GROUP_X * width;
    float4 sum = 0;
    _Pragma("nounroll") for (uint start = 0; start < width; start += 512)
        sum += rows[row + start + id] + rows[row + start + id + 256];
    parts[id] = (sum.x + sum.y) + (sum.z + sum.w);
    synchronise();
    _Pragma("unroll") for (uint step = 128; step > 0; step /= 2) {
        if (id < step) parts[id] += parts[id + step];
        synchronise();
    }
    if (id == 0) sums[GROUP_X] = parts[0];
}
