//! buffer 1: f32 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
//! expect 0: f32 1 4 7 15 24 28 3
RWStructuredBuffer<float> results : register(u0);
ByteAddressBuffer bytes : register(t1);

// DXC puts the members where a structured buffer has them, but packs each one's own parts.
struct Point { float3 at; };
struct Mixed { float first; float3 close; float3 pair[2]; float3x2 skew; Point points[2]; float last; };

[numthreads(1, 1, 1)]
void main() {
    Mixed mixed = bytes.Load<Mixed>(0);
    results[0] = mixed.close.x;
    results[1] = mixed.pair[0].x;
    results[2] = mixed.pair[1].x;
    results[3] = mixed.skew[0][1];
    results[4] = mixed.points[1].at.x;
    results[5] = mixed.last;
    results[6] = bytes.Load<float3[2]>(0)[1].x;
}
