// The address of a reference that is made from a constant is a constant, which measures the block.
//! flags: --target-env=vulkan1.2
//! expect 0: u32 48 3
#version 460
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
layout(buffer_reference, buffer_reference_align = 16) buffer Vertex { vec4 position, normal; vec2 uv; };
layout(binding = 0) buffer Out { uint bytes, vectors; };
const uint64_t SIZE = uint64_t(Vertex(0ul) + 1);
void main() {
    vec4 copy[uint(SIZE) / 16];
    bytes = uint(SIZE);
    vectors = copy.length();
}
