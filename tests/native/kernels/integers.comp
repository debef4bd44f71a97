// Integer arithmetic at every width, on random values of every length and on the extremes.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer Input { uint64_t inputs[]; };
layout(binding = 1) buffer Output { uint64_t outputs[]; };

uint at = 16 * gl_LocalInvocationIndex;
uint64_t hash = 0;
#define NOTE(value) hash = hash * 0x9e3779b97f4a7c15ul + uint64_t(value)
#define BY(T, x, divisor) NOTE(x / T(divisor)); NOTE(x % T(divisor))
#define TRY(T, BITS) { \
    T x = T(wide(0, BITS)), y = T(wide(1, BITS)), by = y == T(0) || y == T(-1) ? T(5) : y; \
    uint count = uint(inputs[at & ~15] % BITS); \
    NOTE(x + y); NOTE(x - y); NOTE(x * y); NOTE(-x); NOTE(~x); NOTE(x & y); NOTE(x | y); NOTE(x ^ y); \
    NOTE(x << count); NOTE(x >> count); NOTE(min(x, y)); NOTE(max(x, y)); NOTE(clamp(x, T(3), T(100))); \
    NOTE(x < y); NOTE(x <= y); NOTE(x > y); NOTE(x >= y); NOTE(x == y); NOTE(x != y); \
    NOTE(int8_t(x)); NOTE(uint16_t(x)); NOTE(int(x)); NOTE(floatBitsToUint(float(x))); NOTE(doubleBitsToUint64(double(x))); \
    NOTE(float16BitsToUint16(float16_t(x))); NOTE(T(float(x / T(2)))); NOTE(T(double(x / T(2)) * 0.75)); \
    outputs[at++] = hash; \
    BY(T, x, by); BY(T, x, 2); BY(T, x, 3); BY(T, x, 7); BY(T, x, 10); BY(T, x, 64); BY(T, x, 127); BY(T, x, -7); \
    BY(T, x, -64); BY(T, x, 641); BY(T, x, 0x7ffffff3); BY(T, x, 1ul << (BITS - 1)); BY(T, x, 0x123456789abcdeful); \
    outputs[at++] = hash; \
}

uint64_t wide(uint which, uint bits) {
    uint64_t random = inputs[at ^ which], top = 1ul << (bits - 1);
    uint64_t extremes[5] = { 0, 1, ~0ul, top, top - 1 };
    uint pick = which == 0 ? gl_LocalInvocationIndex % 16 : gl_LocalInvocationIndex / 16;
    return pick < 5 ? extremes[pick] : pick < 9 ? random : uint64_t(int64_t(random) >> (random % 64));
}

void main() {
    TRY(int8_t, 8) TRY(uint8_t, 8) TRY(int16_t, 16) TRY(uint16_t, 16)
    TRY(int, 32) TRY(uint, 32) TRY(int64_t, 64) TRY(uint64_t, 64)
}
