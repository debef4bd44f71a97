//! texture 1 2x1: f32 1 2 3 4 5 6 7 8
//! sampler 2
//! image 3 1x1: f32 0 0 0 0
//! expect 0: f32 5 2 7 2 1 5
//! expect 3: f32 5 6 7 8
RWStructuredBuffer<float> results : register(u0);
Texture2D colours : register(t1);
SamplerState nearest : register(s2);
RWTexture2D<float4> copy : register(u3);

float4 at(Texture2D image, float x) { return image.SampleLevel(nearest, float2(x, 0.5), 0); }

[numthreads(1, 1, 1)]
void main(uint2 id : SV_DispatchThreadID) {
    results[0] = at(colours, 0.75).r;
    results[1] = colours.Load(int3(0, 0, 0)).g;
    results[2] = colours.Load(int3(0, 0, 0), int2(1, 0)).b;
    colours.GetDimensions(results[3], results[4]);
    results[5] = colours.SampleLevel(nearest, 0.25, 0, int2(1, 0)).r;
    copy[id] = colours[uint2(1, 0)];
}
