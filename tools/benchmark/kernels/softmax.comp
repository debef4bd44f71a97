#version 450
#extension GL_EXT_control_flow_attributes : require
// The softmax of each row, in three passes. A workgroup takes a row.
layout(local_size_x = 256) in;
layout(binding = 0) readonly restrict buffer Rows { float rows[]; };
layout(binding = 1) writeonly restrict buffer Results { float results[]; };
layout(push_constant) uniform Sizes { uint width; };
shared float parts[256];
const float LOG2_E = 1.442695;

float gather(float own, bool is_sum) {
    uint id = gl_LocalInvocationID.x;
    parts[id] = own;
    barrier();
    [[unroll]] for (uint step = 128; step > 0; step /= 2) {
        if (id < step) parts[id] = is_sum ? parts[id] + parts[id + step] : max(parts[id], parts[id + step]);
        barrier();
    }
    float whole = parts[0];
    barrier();
    return whole;
}

void main() {
    uint id = gl_LocalInvocationID.x, row = gl_WorkGroupID.x * width;
    float most = -3e38, sum = 0;
    [[dont_unroll]] for (uint i = id; i < width; i += 256) most = max(most, rows[row + i]);
    most = gather(most, false);
    [[dont_unroll]] for (uint i = id; i < width; i += 256) sum += exp2((rows[row + i] - most) * LOG2_E);
    sum = gather(sum, true);
    [[dont_unroll]] for (uint i = id; i < width; i += 256)
        results[row + i] = exp2((rows[row + i] - most) * LOG2_E) / sum;
}
