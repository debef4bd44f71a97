// More values live across a divergent loop than a lane has registers.
//! count: 2
#version 450
layout(local_size_x = 80) in;
layout(binding = 0) readonly buffer Input { uint inputs[]; };
layout(binding = 1) buffer Output { uint outputs[]; };
#define TEN(F, n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define ALL(F) TEN(F, 1) TEN(F, 2) TEN(F, 3) TEN(F, 4) TEN(F, 5) TEN(F, 6) TEN(F, 7) TEN(F, 8)
#define LOAD(n) uvec4 v##n = inputs[id + n] * uvec4(1, 3, 5, 7);
#define MIX(n) v##n += carry; carry ^= v##n.yzwx;
#define SUM(n) carry = carry * 3 + v##n;
void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 carry = uvec4(id);
    ALL(LOAD)
    for (uint round = inputs[id] % 3; round > 0; round--) {
        ALL(MIX)
    }
    ALL(SUM)
    for (int part = 0; part < 4; part++) outputs[4 * id + part] = carry[part];
}
