//! has -O0: %inner Binding 0
//! has -O0: %table Binding 2
//! has -O0: %pair_image Binding 6
// What is inside a `cbuffer` comes before it, and one with no constants takes no binding. Beside a
// struct of resources, an array takes as many as it is long.
cbuffer Outer { float4 tint; Texture2D inner; };
cbuffer Empty {};
Texture2D table[4];
struct Pair { Texture2D image; SamplerState filter; };
Pair pair;

float4 main() : SV_Target {
    return tint * inner.Load(0) * table[1].Load(0) * pair.image.Sample(pair.filter, 0);
}
