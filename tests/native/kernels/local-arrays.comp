// Each lane sorts an array of its own that is too long for registers, and looks values up in a constant table.
//! count: 2
#version 450
layout(local_size_x = 70) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
const uint primes[12] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
void main() {
    uint id = gl_GlobalInvocationID.x, count = 4 + inputs[id] % 8, sorted[1200];
    for (uint next = 0; next < count; next++) {
        uint value = inputs[id * 12 + next], at = next;
        for (; at > 0 && sorted[100 * (at - 1)] > value; at--) sorted[100 * at] = sorted[100 * (at - 1)];
        sorted[100 * at] = value;
    }
    for (uint at = 0; at < count; at++) outputs[id * 12 + at] = sorted[100 * at] * primes[(at + id) % 12];
}
