// Floats at the edges of their range, where each result is exact and so must be the interpreter's.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 20) in;
layout(binding = 1) buffer Output { uint outputs[]; };

const uint BITS[20] = {
    0, 0x80000000, 0x7f800000, 0xff800000, 0x7fc00000,          // The zeros, the infinities and a NaN
    1, 0x00400000, 0x00800000, 0x3f800000, 0xbf800000,          // Two denormals, the least normal, 1 and -1
    0x43000000, 0xc3000000, 0xc3800000, 0x4f000000, 0xcf000000, // 128, -128, -256, and ±2³¹
    0x4f800000, 0xcf800000, 0x7f000000, 0x42800000, 0x41000000, // ±2³², 2¹²⁷, 64 and 8
};

uint at = 32 * gl_LocalInvocationIndex;
void put(uint value) { outputs[at++] = value; }
void put(float value) { put(isnan(value) ? 1 : floatBitsToUint(value)); }

void main() {
    float x = uintBitsToFloat(BITS[gl_LocalInvocationIndex]), y = uintBitsToFloat(BITS[(gl_LocalInvocationIndex + 1) % 20]);
    put(exp2(x)); put(log2(x));
    put(uint(abs(sin(x)) <= 1)); put(uint(abs(cos(x)) <= 1));
    put(abs(x) < 1e-30 ? sin(x) : 0); put(abs(x) < 1e-30 ? cos(x) : 0);
    put(min(x, y)); put(max(x, y)); put(min(y, x)); put(clamp(x, 0.25, 2.0)); put(float(max(double(y), double(x))));
    put(uint(x)); put(uint(int(x))); put(uint(double(x))); put(uint(int(double(x))));
    put(float(float16_t(x))); put(floor(x)); put(ceil(x));
}
