// An address that a branch keeps in range must stay under that branch.
//! buffer 0: i32 0 0
//! expect 0: i32 0 7
#version 450
layout(constant_id = 0) const int COUNT = 2;
layout(binding = 0) buffer Data { int wants_more, total; };
shared int sized[COUNT], fixed_size[2];
void main() {
    sized[0] = 7;
    if (wants_more != 0) {
        sized[3] = 1;
        fixed_size[COUNT] = 2;
        barrier();
        total = sized[3] + fixed_size[COUNT];
    }
    total += sized[0];
}
