//! flags: -DBASE=100 -DTWICE(x)=(2*(x)) -DGONE -UGONE
//! expect 0: i32 200 7 12 40 450 1
#version 450
#include "once.glsl"
#include "./once.glsl"
layout(binding = 0) buffer Results { int results[]; };

#define JOIN(a, b) a ## b
#define VECTOR(n) JOIN(ivec, n)
#define WIDTH 3
#if defined(GONE) || BASE != 100 || !defined GL_COMPUTE_SHADER
#error the options did not arrive
#endif

void main() {
    results[0] = TWICE(BASE);
    results[1] = seven();
    results[2] = VECTOR(WIDTH)(4).length() * JOIN(0x, 4);
#line 40
    results[3] = __LINE__;
    results[4] = __VERSION__;
    results[5] +\
= 1;
}
