// WGSL refuses these operations on constants even where they never run, and has no literal for an infinity.
//! buffer 0: i32 0 7
//! expect 0: i32 0 7 -2147483648 1 f32 inf 3.4028235e38
#version 450
layout(constant_id = 3) const int ZERO = 0;
layout(binding = 0) buffer Data { int never, seven, lowest, tested; float infinite, largest; };
void main() {
    if (never != 0) {
        seven = seven / ZERO + seven / 0 + (seven << 40) + clamp(seven, 9, 1) + bitfieldExtract(seven, 30, 9);
        infinite = smoothstep(1.0, 1.0, largest) + ldexp(largest, 500);
    }
    lowest = -2147483647 - 1 + ZERO;
    infinite = uintBitsToFloat(0x7f800000u);
    largest = 3.4028235e38;
    tested = int(isinf(infinite) && !isnan(infinite));
}
