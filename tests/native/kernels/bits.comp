// Bit fields, extended arithmetic, packing, and dot products of integers.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_e5m2 : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer Input { uvec4 inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };

uint at = 64 * gl_LocalInvocationIndex;
void put(uint value) { outputs[at++] = value; }
void put(int value) { put(uint(value)); }
void put(uint64_t value) { put(uint(value) + 3 * uint(value >> 32)); }
void put(float value) { put(isnan(value) ? 1 : floatBitsToUint(value)); }

void main() {
    uvec4 random = inputs[gl_LocalInvocationIndex];
    uint x = gl_LocalInvocationIndex < 2 ? -gl_LocalInvocationIndex : random.x, y = random.y, high, low;
    int count = int(gl_LocalInvocationIndex % 33), offset = int(random.z % (33 - count)) % 32;
    put(bitfieldExtract(x, offset, count));
    put(bitfieldExtract(int(x), offset, count));
    put(bitfieldInsert(x, y, offset, count));
    put(bitfieldReverse(x) + bitCount(y));
    put(findLSB(x << offset) + 64 * findMSB(x >> offset) + 4096 * findMSB(int(x) >> offset));
    int64_t wide = int64_t(pack64(uvec2(y, x))) >> 2 * offset;
    put(int(findLSB(wide << 2 * offset) + 128 * findMSB(wide) + 16384 * findMSB(uint64_t(wide)) + 65536 * bitCount(wide)));
    put(uint64_t(abs(wide) + sign(wide) + abs(int8_t(x)) + sign(int16_t(y))));
    put(uaddCarry(x, y, high)); put(high);
    put(usubBorrow(x, y, high)); put(high);
    umulExtended(x, y, high, low); put(high); put(low);
    ivec2 product;
    imulExtended(int(x), int(y), product.x, product.y); put(product.x); put(product.y);

    vec4 unit = vec4(ivec4(random) >> 20) / 1024.0;
    put(packSnorm4x8(unit)); put(packUnorm4x8(unit)); put(packSnorm2x16(unit.xy)); put(packUnorm2x16(unit.zw));
    put(packUnorm4x8(unpackUnorm4x8(x))); put(packSnorm4x8(unpackSnorm4x8(x)));
    put(packUnorm2x16(unpackUnorm2x16(x))); put(packSnorm2x16(unpackSnorm2x16(x)));
    put(packHalf2x16(unit.xy * 777.7)); put(unpackHalf2x16(x).x); put(unpackHalf2x16(x).y);
    put(pack32(unpack8(x).wxzy)); put(pack64(unpack16(pack64(random.xy)).wzxy));
    // Just past a tie between two halves, which rounding through a float would miss.
    put(uint(float16BitsToUint16(float16_t(double(1024 + x % 1024) + 0.5lf + double(y % 3) * 1e-9lf - 1e-9lf))));
    put(float(bfloat16_t(unit.x * 777.7))); put(float(uintBitsToBFloat16EXT(uint16_t(x))));
    put(float(uintBitsToFloate4m3EXT(uint8_t(2 * gl_LocalInvocationIndex + y % 2))));
    put(float(uintBitsToFloate5m2EXT(uint8_t(2 * gl_LocalInvocationIndex + y % 2))));

    put(dotPacked4x8EXT(x, y) + 1); put(dotPacked4x8EXT(int(x), int(y))); put(dotPacked4x8EXT(int(x), y));
    put(dotEXT(unpack8(int(x)), unpack8(int(y)))); put(dotEXT(i16vec2(x, y) >> 1, i16vec2(random.zw)));
    put(dotPacked4x8AccSatEXT(x, y, ~(random.z >> 15)));
    put(dotPacked4x8AccSatEXT(int(x), int(y), int(0x80000000 + (int(random.z) >> 16))));
}
