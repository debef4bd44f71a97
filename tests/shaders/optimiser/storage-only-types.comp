//! flags: --target-env=vulkan1.2
//! lacks: OpCapability Float16
//! lacks: OpCapability Int16
//! lacks: OpCapability Int8
//! buffer 0: u32 1 u16 0 0 0 0 u8 0 0 0 0
//! expect 0: u32 1 u16 0x3e00 0x4000 7 0 u8 9 0 0 0
#version 450
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer Data { uint flag; float16_t half_[2]; uint16_t small, unused; uint8_t tiny; };
void put(int at, float value) { half_[at] = float16_t(value); }
// Inlining and unrolling make every one of these a constant, which these types cannot be without arithmetic.
void main() {
    for (int i = 0; i < 2; i++) put(i, 1.5 + 0.5 * float(i));
    uint seven = 7u;
    if (flag == 1u) small = uint16_t(seven); else small = uint16_t(seven + 1u);
    tiny = uint8_t(seven + 2u);
}
