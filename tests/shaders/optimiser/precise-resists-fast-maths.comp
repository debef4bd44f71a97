//! flags: -ffast-math
//! has: NoContraction
//! buffer 0: f32 0.5
//! expect 0: f32 0
#version 450
layout(binding = 0) buffer Data { float x; };
float shifted(float value) { return value + 16777216.0; }
void main() {
    precise float rounded = shifted(x) + -16777216.0;
    x = rounded;
}
