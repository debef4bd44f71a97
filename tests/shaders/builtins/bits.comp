//! flags: --target-env=vulkan1.2
//! buffer 0: u64 0x100000000000 0 i64 -5 i16 -1 0 u32 0xfffffffe
//! expect 1: i32 44 44 1 -1 -1 2 63 16 u32 1 1 0xfffffffc 0 0xfffffffe 0xf f32 0.75 i32 3 f32 -0.5 -2 u32 0x8000 i32 -1
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer In { uint64_t high, none; int64_t negative; int16_t ones; uint big; };
layout(binding = 1) buffer Out {
    int lsb, msb, count, no_lsb, no_msb, signed_msb, signed_count, narrow_count;
    uint carry, upper, lower, borrow, difference, field;
    float significand; int exponent; float fraction, whole;
    uint reversed; int narrow_field;
};

void main() {
    lsb = findLSB(high);
    msb = findMSB(high);
    count = bitCount(high);
    no_lsb = findLSB(none);
    no_msb = findMSB(none);
    signed_msb = findMSB(negative);
    signed_count = bitCount(negative);
    narrow_count = bitCount(ones);
    uaddCarry(big, 2u, carry);
    umulExtended(big, 2u, upper, lower);
    difference = usubBorrow(big, 0u, borrow);
    field = bitfieldExtract(big, 4, 4);
    significand = frexp(float(count) * 6.0, exponent);
    fraction = modf(float(count) * -2.5, whole);
    reversed = bitfieldReverse(uint16_t(count));
    narrow_field = bitfieldExtract(ones, 12, 4);
}
