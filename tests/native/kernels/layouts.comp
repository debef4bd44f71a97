// Accesses that may be merged, split or moved, and some that look as if they may.
#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_null_initializer : require
layout(local_size_x = 40) in;
struct Packed { uint8_t tag; u8vec3 colour; uint16_t count; i8vec2 step; u16vec3 place; uint8_t bytes[6]; uvec3 ids; };
layout(binding = 0, scalar) readonly buffer Structs { Packed structs[]; };
layout(binding = 0) readonly buffer Words { uint inputs[]; };
layout(binding = 0) readonly buffer Bytes { uint8_t bytes[]; };
layout(binding = 0, row_major) readonly buffer Matrices { mat2x3 matrices[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
layout(binding = 1) buffer Alias { uvec4 quads[]; };
layout(binding = 1, scalar) buffer Copies { uint before[4096]; Packed copies[]; };
shared uint cleared[50] = {};
shared Packed passed[40];
const ivec3 TABLE[7] = { ivec3(1), ivec3(2, 3, 4), ivec3(-5), ivec3(0), ivec3(6, 7, 8), ivec3(9), ivec3(10, 11, 12) };
uint grown[20] = { 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20 };

void main() {
    uint id = gl_LocalInvocationIndex, at = 32 * id, random = inputs[id];
    passed[id] = structs[id];
    cleared[id + 10] += id;
    barrier();
    copies[id] = passed[39 - id];
    outputs[at] = cleared[49 - id] + cleared[id];
    // The index wraps before the constant is added.
    uint before = inputs[id + 100] % 2 - 1;
    outputs[at + 1] = inputs[before + 1] + inputs[4 * before + 5] + inputs[4 * before + 6] + cleared[before + 11];
    outputs[at + 2] = inputs[4 * id + 1] + 3 * inputs[4 * id + 2] + 5 * inputs[4 * id + 3] + 7 * inputs[4 * id + 4];
    outputs[at + 3] = pack32(u8vec4(bytes[4 * id + 3], bytes[4 * id], bytes[4 * id + 2], bytes[4 * id + 1]));
    outputs[at + 4] = pack32(u8vec4(bytes[3 * id], bytes[3 * id + 1], bytes[2 * id + 201], bytes[2 * id + 202]));
    // Each access here depends on the one before, through another name for the same memory.
    outputs[at + 8] = random;
    outputs[at + 9] = quads[8 * id + 2].x + 1;
    quads[8 * id + 2].z = outputs[at + 9] + 1;
    outputs[at + 11] = outputs[at + 10] + 1;
    outputs[at + 8] = 5;
    quads[8 * id + 3].xyz = floatBitsToUint(matrices[id][random % 2]);
    outputs[at + 15] = floatBitsToUint(matrices[id][1][random % 3]);
    grown[random % 20] += id;
    uvec2 small[3] = { uvec2(id), uvec2(1, 2), uvec2(random) };
    small[id % 3][random % 2] = 77;
    quads[8 * id + 4] = uvec4(TABLE[random % 7], grown[id % 20] + small[random % 3][id % 2]);
    uvec3 pieced[7], changed[7];
    for (int i = 0; i < 7; i++) { pieced[i].xy = uvec2(i, 2 * i); pieced[i].z = 3 * i; changed[i] = uvec3(i); }
    if (id % 2 == 0) changed[3].y = 9;
    quads[8 * id + 6].xyz = pieced[random % 7] + 100 * changed[id % 7];
    outputs[at + 20] = outputs.length() + 65536 * copies.length();
}
