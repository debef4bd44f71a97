//! flags: --target-env=vulkan1.1
//! no-interpreter
//! expect 0: u32 10 3 6 2 4 3 1 2 4 1 1 0 10 3 4 1
// Vulkan's smallest subgroup that has quads is these four invocations.
RWStructuredBuffer<uint> results : register(u0);

[numthreads(4, 1, 1)]
void main(uint lane : SV_GroupIndex) {
    uint own = lane + 1;
    uint found[16] = {
        WaveActiveSum(own), WavePrefixSum(own), WaveActiveProduct(own) / 4, WavePrefixProduct(own),
        QuadReadAcrossX(own), QuadReadAcrossX(QuadReadAcrossX(own)), QuadReadAcrossY(own), QuadReadAcrossDiagonal(own),
        QuadReadLaneAt(own, 3), WaveReadLaneFirst(own), WavePrefixCountBits(own > 1), WaveActiveAllEqual(own),
        WaveActiveBallot(own % 2 == 0).x, -WaveActiveMin(-(int)lane), WaveActiveBitXor(own), WaveReadLaneAt(own, lane - 2 & 3),
    };
    if (lane == 2) {
        for (int i = 0; i < 16; i++) results[i] = found[i];
    }
}
