//! expect 0: i32 2 -4 2 16 5
#include "library.hlsli"
RWStructuredBuffer<int> results : register(u0);

[numthreads(1, 1, 1)]
void main(uint zero : SV_GroupIndex) {
    results[0] = lessened(1);
    results[1] = negated(4);
    results[2] = CORNERS[zero + 1].y;
    results[3] = sizeof(CORNERS);
    results[4] = NAMED.y;
}
