#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Values { uint values[]; };
layout(binding = 3) buffer Total { uint total; };
shared uint partial;
void main() {
    if (gl_LocalInvocationIndex == 0) partial = 0;
    barrier();
    for (uint at = gl_GlobalInvocationID.x; at < values.length(); at += 64 * gl_NumWorkGroups.x) {
        atomicAdd(partial, values[at]);
    }
    barrier();
    if (gl_LocalInvocationIndex == 0) atomicAdd(total, partial);
}
