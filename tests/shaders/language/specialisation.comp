//! spec 0: u32 3
//! spec 1: i32 -4
//! spec 2: u32 2
//! expect 0: i32 7 -8 1 2 21
//! has: OpSpecConstantOp
#version 460
layout(constant_id = 0) const uint COUNT = 1;
layout(constant_id = 1) const int SCALE = 1;
layout(local_size_x_id = 2) in;
layout(binding = 0) buffer Out { int length, scaled; bool negative; uint width; int sum; };

const uint LENGTH = COUNT * 2u + 1;
const ivec2 PAIR = ivec2(SCALE, 2);

void main() {
    int values[LENGTH];
    int total = 0;
    for (int i = 0; i < values.length(); i++) values[i] = i;
    for (int i = 0; i < values.length(); i++) total += values[i];
    length = values.length();
    scaled = PAIR.x * PAIR.y;
    negative = SCALE < 0 ? true : false;
    width = gl_WorkGroupSize.x;
    sum = total;
}
