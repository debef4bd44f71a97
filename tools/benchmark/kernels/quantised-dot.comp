#version 450
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
// A matrix of 4-bit weights times a vector of halves. A block is 32 weights with a scale. A
// workgroup takes a row, and each invocation a word of eight weights at a time.
layout(local_size_x = 64) in;
struct Block { float16_t scale; uint weights[4]; };
layout(binding = 0) readonly restrict buffer Matrix { Block blocks[]; };
layout(binding = 1) readonly restrict buffer Vector { f16vec4 vector[]; };
layout(binding = 2) writeonly restrict buffer Results { float results[]; };
layout(push_constant) uniform Sizes { uint width; };
shared float parts[64];

void main() {
    uint id = gl_LocalInvocationID.x, row = gl_WorkGroupID.x * width;
    float sum = 0;
    [[dont_unroll]] for (uint start = 0; start < width; start += 16) {
        uint block = start + id / 4, word = blocks[row + block].weights[id % 4];
        f16vec4 low = vector[block * 8 + id % 4 * 2], high = vector[block * 8 + id % 4 * 2 + 1];
        float part = 0;
        [[unroll]] for (uint i = 0; i < 4; i++) {
            part = fma(float((word & 0x0f0f0f0f) >> 8 * i & 255) - 8, float(low[i]), part);
            part = fma(float((word >> 4 & 0x0f0f0f0f) >> 8 * i & 255) - 8, float(high[i]), part);
        }
        sum = fma(float(blocks[row + block].scale), part, sum);
    }
    parts[id] = sum;
    barrier();
    [[unroll]] for (uint step = 32; step > 0; step /= 2) {
        if (id < step) parts[id] += parts[id + step];
        barrier();
    }
    if (id == 0) results[gl_WorkGroupID.x] = parts[0];
}
