// Operands that fold into their users: halves, bytes, shifts and many constants; and shared memory at every alignment.
//! count: 1
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 96) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
shared uint words[9 * 96 + 2000];
shared uvec2 pairs[3 * 96];
void main() {
    uint id = gl_LocalInvocationID.x, x = inputs[id], y = inputs[id + 96], s = inputs[500], t = inputs[501], at = 16 * id;
    vec2 halves = unpackHalf2x16(packHalf2x16(vec2(x & 63, y & 31))), more = unpackHalf2x16(0x40004200 ^ x & 0x80008000);
    outputs[at] = uint(int(halves.x * more.y - halves.y));
    outputs[at + 1] = uint(float(x >> 8 & 255) * 1000.0 + float(y >> 24) * float(x & 255) + 70000.0);
    outputs[at + 2] = (x << 3) + s + t;
    outputs[at + 3] = (x & 0x12345678 | 0x9abc0000) ^ s ^ y;
    outputs[at + 4] = (x + s << t % 8) * 17 + (s << 2) + t;
    outputs[at + 5] = clamp(int(x), -1000, 123456) + min(min(x, s), t) + (x > s ? 0x1234 : 0x5678);
    outputs[at + 6] = uint(clamp(-abs(float(x % 9)) * -0.25, 0.0, 1.0) * 8.0 + clamp(float(y % 99), 2.0, 77.0));
    vec2 signs = unpackHalf2x16(0x3c004400 ^ y & 0x80008000);
    outputs[at + 7] = uint(signs.x * float(x & 7) + 40.5) + uint(signs.y * 2.0 + 9.0);
    for (uint i = 0; i < 5; i++) words[9 * id + i] = x + i;
    for (uint i = 0; i < 4; i++) words[9 * id + 2000 + i] = y - i;
    for (uint i = 0; i < 3; i++) pairs[3 * id + i] = uvec2(x * i, y ^ i);
    barrier();
    uint other = (id + 37) % 96;
    for (uint i = 0; i < 4; i++) outputs[at + 8 + i] = words[9 * other + 1 + i] * 3 + words[9 * other + 2000 + i];
    for (uint i = 0; i < 2; i++) outputs[at + 12 + i] = pairs[3 * other + i].x - pairs[3 * other + i + 1].y;
}
