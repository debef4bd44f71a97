#version 450
#extension GL_EXT_control_flow_attributes : require
// The sum of each row. A workgroup takes a row, whose length in vectors is a multiple of 512.
layout(local_size_x = 256) in;
layout(binding = 0) readonly restrict buffer Rows { vec4 rows[]; };
layout(binding = 1) writeonly restrict buffer Sums { float sums[]; };
layout(push_constant) uniform Sizes { uint width; };
shared float parts[256];

void main() {
    uint id = gl_LocalInvocationID.x, row = gl_WorkGroupID.x * width;
    vec4 sum = vec4(0);
    [[dont_unroll]] for (uint start = 0; start < width; start += 512)
        sum += rows[row + start + id] + rows[row + start + id + 256];
    parts[id] = (sum.x + sum.y) + (sum.z + sum.w);
    barrier();
    [[unroll]] for (uint step = 128; step > 0; step /= 2) {
        if (id < step) parts[id] += parts[id + step];
        barrier();
    }
    if (id == 0) sums[gl_WorkGroupID.x] = parts[0];
}
