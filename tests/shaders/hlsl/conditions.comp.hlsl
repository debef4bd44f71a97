//! expect 0: i32 1 2 3 4 5
// `#if` is C++'s, and not GLSL's.
RWStructuredBuffer<int> results : register(u0);

#define ENABLED true

[numthreads(1, 1, 1)]
void main() {
#if ENABLED && !false && true + true == 2
    results[0] = 1;
#endif
#if 2147483647 + 1 > 0 && 1 << 32 == 0x100000000 && 0xffffffff > -1
    results[1] = 2;
#endif
#if ~0u == 0xffffffffffffffff && -1 > 0u && 0xffffffffffffffff / 2 > 0 && -8 >> 1 == -4
    results[2] = 3;
#endif
#if (0 ? 1 / 0 : 1 ? 7 : 8) == 7
    results[3] = 4;
#endif
#if (1 ? -1 : 0u) > 0
    results[4] = 5;
#endif
}
