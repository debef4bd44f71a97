//! buffer 1: u32 5 5 5 5
//! expect 0: i32 5 5 -1 7 3 12 0
//! expect 1: i32 5 -1 9 5
RWStructuredBuffer<int> results : register(u0);
RWByteAddressBuffer bytes : register(u1);
groupshared int tally;
groupshared uint mask;

[numthreads(1, 1, 1)]
void main() {
    int minus_one = results[0] - 1;
    uint old;
    // At a byte address, the operand's type says whether the word has a sign.
    bytes.InterlockedMin(0, (uint)minus_one, old);
    results[0] = old;
    bytes.InterlockedMin(4, minus_one);
    bytes.InterlockedCompareExchange(8, 5, 9, old);
    results[1] = old;
    bytes.InterlockedCompareStore(12, 4, 9);
    tally = 3;
    InterlockedMin(tally, minus_one);
    InterlockedExchange(tally, 7, results[2]);
    results[3] = tally;
    mask = 3;
    InterlockedXor(mask, 15, results[4]);
    results[5] = mask;
    InterlockedAnd(mask, 3);
    results[6] = mask;
}
