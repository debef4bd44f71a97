float2 project(float2x3 view, float3 at) { return mul(view, at); }
