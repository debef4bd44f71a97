//! flags: --hlsl-flags=-enable-16bit-types
//! buffer 1: f32 1 2 3 4 i32 1 2 3 4 5 6
//! expect 0: i32 1 512 1 4 8 3 4 1 0x8000 2 33 1
RWStructuredBuffer<int> results : register(u0);
ByteAddressBuffer bytes : register(t1);

enum Kind : uint { PLAIN };
struct Signs { int a : 4; uint b : 4; };
struct Kinds { uint a : 4; Kind b : 4; };
struct Rows { row_major float2x2 value; };

[numthreads(1, 1, 1)]
void main() {
    int zero = results[0];
    double larger = max(0.1, 0.05);
    results[0] = larger == 0.1L;
    uint64_t shifted = (zero ? 1 : 2) << 40;
    results[1] = (int)(shifted >> 32);
    double tripled = (zero ? 0.2 : 0.1) * 3.0;
    results[2] = tripled == 0.1L * 3.0L;
    results[3] = sizeof(Signs);
    results[4] = lit(1, 2, 4 + zero).z;
    // A matrix at a byte address lies by columns, whatever it says.
    results[5] = bytes.Load<Rows>(0).value[0][1];
    results[6] = bytes.Load<int2x3>(16)[1][1];
    // An enumeration shares no word with a `uint`, so this is the low bits of the second word.
    results[7] = bytes.Load<Kinds>(16).b == 2;
    results[8] = reversebits((uint16_t)(zero + 1));
    results[9] = (int)(reversebits((uint64_t)(zero + 1) << 30) >> 32);
    results[10] = countbits((uint64_t)0x1ffffffff + zero);
    results[11] = reversebits((int16_t)(zero - 1)) == -1;
}
