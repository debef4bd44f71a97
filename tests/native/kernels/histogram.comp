// Atomics on shared memory and then on a buffer, from a workgroup of three dimensions.
//! count: 1 2 2
#version 450
layout(local_size_x = 8, local_size_y = 5, local_size_z = 3) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
shared uint bins[64];
shared int lowest;
void main() {
    uint id = gl_LocalInvocationIndex, group = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y;
    if (id < 64) bins[id] = 0;
    if (id == 119) lowest = 0;
    barrier();
    for (uint at = group * 120 + id; at < inputs.length() / 4; at += 480) {
        atomicAdd(bins[inputs[at] >> 26], 1);
        atomicMin(lowest, int(inputs[at]));
    }
    barrier();
    if (id < 64) {
        atomicAdd(outputs[id], bins[id]);
        atomicMax(outputs[64 + id], bins[id]);
        atomicXor(outputs[128], bins[id] << (id % 24));
    }
    outputs[256 + group * 120 + id] = uint(lowest) + gl_LocalInvocationID.y * 7 + gl_GlobalInvocationID.z;
}
