//! flags: --target-env=vulkan1.2
//! has: RuntimeDescriptorArray
//! has: GroupNonUniformPartition
//! has: BuiltIn FrontFacing
//! has: ExecutionMode ... EarlyFragmentTests
Texture2D textures[] : register(t0);
StructuredBuffer<float> weights[] : register(t0, space1);
[[vk::ext_builtin_input(17)]] static const bool is_front;

float4 weighed(Texture2D images[], StructuredBuffer<float> buffers[], uint index) {
    return images[index].Load(0) * buffers[index][0];
}

[[vk::spvexecutionmode(9)]]
float4 main(uint index : INDEX) : SV_Target {
    return is_front * weighed(textures, weights, WaveMultiPrefixSum(index, WaveMatch(index)));
}
