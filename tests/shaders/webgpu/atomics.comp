// Memory that is reached both atomically and plainly.
//! buffer 0: u32 5 0 0 0 i32 0 0 -3 0 u32 0 0 0 0
//! expect 0: u32 9 7 0 4 i32 0 3 -3 0 u32 6 16 0 0
#version 450
layout(local_size_x = 4) in;
struct Pair { uint plain, counted; };
layout(binding = 0) buffer Data { uint total, swapped; Pair pair; ivec4 extremes; uint sums[]; };
shared uint partial;
void main() {
    uint id = gl_LocalInvocationIndex;
    if (id == 0) partial = 0;
    memoryBarrierShared();
    barrier();
    atomicAdd(total, 1);
    atomicAdd(pair.counted, 1);
    atomicAdd(partial, id);
    atomicMax(extremes.y, int(id));
    atomicCompSwap(swapped, 0, 7);
    memoryBarrierBuffer();
    barrier();
    if (id == 0) sums[0] = partial, sums[1] = pair.counted * uint(sums.length());
}
