//! expect 0: u32 28 7 255 1 i32 -7 u32 8
#version 460
layout(local_size_x = 8) in;
layout(binding = 0) buffer Out { uint sum, most, bits, winners; int least; uint arrived; };
shared uint flag, count;

void main() {
    uint id = gl_LocalInvocationIndex;
    if (id == 0) flag = count = 0;
    barrier();
    atomicAdd(sum, id);
    atomicMax(most, id);
    atomicOr(bits, 1u << id);
    atomicMin(least, -int(id));
    if (atomicCompSwap(flag, 0u, id + 1) == 0) atomicAdd(winners, 1);
    atomicAdd(count, 1);
    barrier();
    if (id == 0) arrived = count;
}
