//! flags: --target-env=vulkan1.2
//! buffer 0: u8 200 0 u16 0x3e00
//! expect 0: u8 100 7 u16 0x4200 f32 200
//! lacks: OpCapability Float16
//! lacks: OpCapability Int8
#version 460
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
layout(binding = 0) buffer Data { uint8_t byte, seven; float16_t narrow; float wide; };

void main() {
    wide = float(byte);
    byte = uint8_t(wide / 2.0);
    seven = uint8_t(7);
    narrow = float16_t(float(narrow) * 2.0);
}
