// Lanes leave nested loops at different times, and use values afterwards that were the same for all inside.
//! count: 2
#version 450
layout(local_size_x = 96) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
uint search(uint value) {
    for (uint bit = 0; bit < 32; bit++) {
        if ((value >> bit & 7) == 5) return bit;
    }
    return 99;
}
void main() {
    uint id = gl_GlobalInvocationID.x, value = inputs[id], sum = 0, steps = 0, seen = 0;
    for (uint n = value % 27 + 1; n != 1 && steps < 40; steps++) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    uint outer;
    for (outer = 0; outer < 6; outer++) {
        seen = inputs[outer];
        if ((value >> outer & 3) == 0) continue;
        uint inner = 0;
        do {
            switch (value >> (inner + outer) & 3) {
            case 0: sum += seen;
            case 1: sum ^= inner; break;
            case 2: continue;
            default: if (sum % 5 == 0) inner += 2;
            }
            sum = sum * 3 + outer;
        } while (++inner < value % 7);
        if (sum % 4 == 1) break;
    }
    if (value % 11 == 0) return;
    outputs[4 * id] = sum;
    outputs[4 * id + 1] = steps;
    outputs[4 * id + 2] = outer + seen;
    outputs[4 * id + 3] = search(value);
}
