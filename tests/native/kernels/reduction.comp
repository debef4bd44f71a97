// A tree in shared memory, then one atomic for each workgroup.
//! count: 3
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
shared uint partial[256];
void main() {
    uint id = gl_LocalInvocationIndex;
    partial[id] = inputs[2 * gl_GlobalInvocationID.x] + inputs[2 * gl_GlobalInvocationID.x + 1];
    for (uint step = 128; step > 0; step /= 2) {
        barrier();
        if (id < step) partial[id] += partial[id + step];
    }
    if (id == 0) {
        outputs[1 + gl_WorkGroupID.x] = partial[0];
        atomicAdd(outputs[0], partial[0]);
    }
}
