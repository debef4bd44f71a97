//! flags: --target-env=vulkan1.2
//! buffer 0: i8 -2 u8 254 i16 -2 i32 -2
//! expect 1: i64 -2 254 -2 4294967294 f64 4294967294 i32 254 -2 65534 4 f32 254
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer In { int8_t i8; uint8_t u8; int16_t i16; int i32; };
layout(binding = 1) buffer Out { uint64_t a; int64_t b; uint64_t c; int64_t d; double e; int f, g, h, wrapped; float i; };

void main() {
    a = i8;
    b = u8;
    c = i32;
    d = uint(i32);
    e = uint(i32);
    f = int(uint8_t(i32));
    g = int8_t(u8);
    h = uint16_t(i16);
    wrapped = u8 * u8;
    i = u8;
}
