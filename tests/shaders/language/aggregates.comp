//! buffer 0: i32 1
//! expect 1: i32 1 0 1 6 2 3 5 4
#version 460
layout(binding = 0) buffer In { int one; };
layout(binding = 1) buffer Out { bool same, different, unequal; int picked, rows, columns, returned, implied; };

struct Cell { mat2 m; int counts[2]; bool flag; };
const int TABLE[][] = { { 1, 2, 3 }, { 4, 5, 6 } };
int[3] row(int which) { return TABLE[which]; }

void main() {
    Cell a = Cell(mat2(one), int[](one, 2), true), b = { mat2(1), { 1, 2 }, true };
    same = a == b;
    b.m[1][0] = 0.5;
    different = a == b;
    unequal = a != b;
    picked = TABLE[one][one + 1];
    rows = TABLE.length();
    columns = TABLE[0].length();
    returned = row(one)[one];

    int grows[];
    grows[3] = 4;
    implied = grows[3];
}
