//! flags: --target-env=vulkan1.3
//! has: OpConstant %float 6
//! has: OpConstant %float 0.25
//! has: OpConstant %float -1.984375
//! has: OpConstant %float 1.125
//! has: OpBitcastExtractEXT
//! has: SaturatedToLargestFloat8NormalConversionEXT
#version 460
#extension GL_EXT_float_e2m1 : require
#extension GL_EXT_float_e2m3 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_float_ue8m0 : require
#extension GL_EXT_float_mxint8 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(binding = 0) buffer Data { float values[5]; uint8_t byte; floate4m3_t narrow; };

void main() {
    values[0] = floate2m1_t(100.0);
    values[1] = float(floatue8m0_t(0.3));
    values[2] = float(floatmxint8_t(-5.0));
    values[3] = 1.1fe2m3;
    saturatedConvertEXT(narrow, values[4]);
    values[4] = bitcastExtractfe2m1EXT(byte, 4u);
}
