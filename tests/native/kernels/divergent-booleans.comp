// Booleans and 64-bit values cross divergent merges, and a loop's variables trade places in each iteration.
//! count: 2
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 72) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
void main() {
    uint id = gl_GlobalInvocationID.x, value = inputs[id], a = 1, b = value, c = inputs[0], count = inputs[1] % 5 + 3;
    bool odd = false, seen = count > 4, same = true, other = false;
    uint64_t wide = uint64_t(value) << 20;
    for (uint i = 0; i < count; i++) {
        bool earlier = same;
        same = other;
        other = earlier;
        uint first = a;
        a = b;
        b = c;
        c = first + i;
        if (inputs[i + 2] % 7 == 0) break;
        if ((value >> i & 3) == 1) {
            outputs[1024 + 8 * id + i] = a;
            odd = !odd;
            continue;
        }
        if (inputs[i] % 3 == 0) continue;
        switch (uint(wide >> 21) % 5 + (seen ? 1 : 0)) {
        case 0:
        case 3:
            seen = odd;
            if (b % 2 == 0) break;
            wide += wide >> 3;
            continue;
        case 4:
            if (a % 8 == 0) return;
            break;
        default:
            wide -= uint64_t(b) << 9;
        }
        if (same && (value & 64) != 0) break;
        seen = seen != (c % 3 == 0);
    }
    outputs[4 * id] = uint(odd) | uint(seen) << 1 | uint(same) << 2 | uint(other) << 3;
    outputs[4 * id + 1] = a ^ b * 3 ^ c * 5;
    outputs[4 * id + 2] = uint(wide);
    outputs[4 * id + 3] = uint(wide >> 32);
}
