//! combined 1 2x1: f32 1 2 3 4 5 6 7 8
//! expect 0: f32 5 2 3
//! lacks: OpTypeSampler
RWStructuredBuffer<float> results : register(u0);
[[vk::combinedImageSampler]] Texture2D colours : register(t1);
[[vk::combinedImageSampler]] SamplerState nearest : register(s1);

float4 at(Texture2D image, SamplerState filter, float x) { return image.SampleLevel(filter, x, 0); }

[numthreads(1, 1, 1)]
void main() {
    results[0] = colours.SampleLevel(nearest, 0.75, 0).r;
    results[1] = at(colours, nearest, 0.25).g;
    results[2] = colours[uint2(0, 0)].b;
}
