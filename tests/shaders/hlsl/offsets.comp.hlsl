//! texture 1 4x1: f32 1 0 0 0 2 0 0 0 4 0 0 0 8 0 0 0
//! sampler 2
//! expect 0: f32 7 10 0
//! has: ConstOffset
RWStructuredBuffer<float> results : register(u0);
Texture2D row : register(t1);
SamplerState nearest : register(s2);

static const int steps[2] = {1, 3};
float tap(int step) { return row.SampleLevel(nearest, 0.125, results[2], int2(step, 0)).r; }

[numthreads(1, 1, 1)]
void main() {
    float sum = 0;
    [unroll] for (int i = 0; i < 3; i++) sum += tap(i);
    results[0] = sum;
    sum = 0;
    [unroll] for (int k = 0; k < 2; k++) sum += tap(steps[k]);
    results[1] = sum;
}
