#include "opencl.h"

// The hardware's estimates, which are what GLSL's exp2() and `/` become.
#define EXP2 __builtin_amdgcn_exp2f
#define RECIPROCAL __builtin_amdgcn_rcpf
#define LOG2_E 1.442695f

static float gather(local float *parts, float own, bool is_sum) {
    uint id = LOCAL_ID;
    parts[id] = own;
    synchronise();
    _Pragma("unroll") for (uint step = 128; step > 0; step /= 2) {
        if (id < step) parts[id] = is_sum ? parts[id] + parts[id + step] : __builtin_fmaxf(parts[id], parts[id + step]);
        synchronise();
    }
    float whole = parts[0];
    synchronise();
    return whole;
}

KERNEL(256) softmax(global const float *restrict rows, global float *restrict results, uint width) {
    local float parts[256];
    uint id = LOCAL_ID, row = GROUP_X * width;
    float most = -3e38f, sum = 0;
    _Pragma("nounroll") for (uint i = id; i < width; i += 256) most = __builtin_fmaxf(most, rows[row + i]);
    most = gather(parts, most, false);
    _Pragma("nounroll") for (uint i = id; i < width; i += 256) sum += EXP2((rows[row + i] - most) * LOG2_E);
    sum = gather(parts, sum, true);
    _Pragma("nounroll") for (uint i = id; i < width; i += 256)
        results[row + i] = EXP2((rows[row + i] - most) * LOG2_E) * RECIPROCAL(sum);
}
