//! flags: --target-env=vulkan1.3
//! has: OpTensorReadARM %float ... NontemporalARM|OutOfBoundsValueARM %float_0_5
//! has: OpTensorWriteARM
//! has: OpTensorQuerySizeARM %uint ... %uint_1
//! has: NonWritable
#version 460
#extension GL_ARM_tensors : require
layout(binding = 0) uniform readonly tensorARM<float, 2> sources[2];
layout(binding = 1) uniform writeonly tensorARM<float, 1> sums;

float at(readonly tensorARM<float, 2> tensor, uint row) {
    float value;
    const uint how = gl_TensorOperandsNonTemporalARM | gl_TensorOperandsOutOfBoundsValueARM;
    tensorReadARM(tensor, uint[](row, tensorSizeARM(tensor, 1)), value, how, 0.5);
    return value;
}

void main() {
    uint row = gl_GlobalInvocationID.x;
    tensorWriteARM(sums, uint[](2 * row), float[](at(sources[0], row), at(sources[1], row)));
}
