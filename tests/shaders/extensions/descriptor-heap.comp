//! flags: --target-env=vulkan1.3
//! has: BuiltIn ResourceHeapEXT
//! has: BuiltIn SamplerHeapEXT
//! has: OpBufferPointerEXT
//! has: OpUntypedImageTexelPointerEXT
//! has: OpMemberDecorate ... Coherent
//! lacks: DescriptorSet
#version 460
#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap) uniform texture2D pictures[];
layout(descriptor_heap, r32ui) coherent uniform uimage2D counters[];
layout(descriptor_heap) buffer Out { uint index; vec4 colors[]; } outputs[];

void main() {
    uint index = outputs[0].index;
    outputs[1].colors[outputs[1].colors.length() - 1] = texture(sampler2D(pictures[index], samplers[2]), vec2(0.5));
    imageAtomicAdd(counters[index], ivec2(0), 1u);
}
