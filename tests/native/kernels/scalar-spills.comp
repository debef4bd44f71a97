// More values that are the same for all lanes live across a loop than a wave has registers for.
//! count: 2
#version 450
layout(local_size_x = 72) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
#define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define ALL(F) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4) TEN(F, 5) TEN(F, 6) TEN(F, 7)
#define LOAD(n) uvec2 s##n = inputs[gl_WorkGroupID.x + n] * uvec2(1, 3);
#define MIX(n) s##n += carry; carry ^= s##n.yx;
#define SUM(n) sum = sum * 3 + s##n.x + s##n.y;
void main() {
    uvec2 carry = uvec2(1, 2);
    uint sum = inputs[gl_GlobalInvocationID.x];
    ALL(LOAD)
    for (uint round = inputs[0] % 2 + 2; round > 0; round--) {
        ALL(MIX)
        if (sum % 3 == 0) {
            ALL(SUM)
        }
    }
    ALL(SUM)
    outputs[gl_GlobalInvocationID.x] = sum;
}
