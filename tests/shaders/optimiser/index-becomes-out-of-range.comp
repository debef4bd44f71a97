// An index that only the optimiser finds to be out of range is undefined where it runs, but must compile.
//! buffer 0: i32 0 5
//! expect 0: i32 0 6
#version 450
layout(binding = 0) buffer Data { int strays, total; };
void main() {
    ivec3 lanes = ivec3(total);
    int before = -1, after = 3;
    if (strays != 0) {
        lanes[before] = lanes[after];
        mat2 cells = mat2(total);
        cells[1][after] = 1.0;
        int row[2] = int[](total, strays);
        row[after] = int(cells[before][0]);
        lanes.x += row[before] + int(cells[1][before]) + ivec2(1, 2)[after] + int[](1, 2)[before];
    }
    total = lanes.x + 1;
}
