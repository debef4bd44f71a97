//! flags: --hlsl-flags=-fvk-use-dx-layout
//! spirv-val: --scalar-block-layout
//! uniform 1: f32 1 _ _ _ 2 _ _ _ 3 _ _ _ 4 5 _ _ 6 _ _ _ 7 8
//! buffer 2: f32 1 _ _ _ 2 3
//! expect 0: f32 2 3 4 5 7 8 2 3
RWStructuredBuffer<float> results : register(u0);

struct Nested { row_major float2x1 column; float after; };
cbuffer Spread : register(b1) { float first; float1x3 row; float last; Nested nested; };
struct One { float value; };
tbuffer Packed : register(t2) { float start; One one; float end; };

[numthreads(1, 1, 1)]
void main(uint zero : SV_GroupIndex) {
    results[0] = row._11;
    results[1] = row[0][zero + 1];
    results[2] = row._13;
    results[3] = last;
    results[4] = nested.column._21;
    results[5] = nested.after;
    results[6] = one.value;
    results[7] = end;
}
