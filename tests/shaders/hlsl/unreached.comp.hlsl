// The entry point calls none of these. Only a mistake matters in them: not the stage, nor a feature
// that is missing.
Texture2D image;
SamplerState nearest;
float4 other_stage(float2 at) { discard; return image.Sample(nearest, at); }
uint2 unsupported() { return AddUint64(1, 2); }
float3 mistaken() { return float2(1, 2); } //! error: cannot convert `float2` to `float3`

[numthreads(1, 1, 1)]
void main() {}
