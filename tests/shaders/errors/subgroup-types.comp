//! flags: --target-env=vulkan1.2
#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
void main() {
    subgroupAdd(int16_t(1));
    subgroupAdd(float16_t(1)); //! error: GL_EXT_shader_subgroup_extended_types_float16
}
