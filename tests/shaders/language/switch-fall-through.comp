//! buffer 0: i32 0 1 2 3 4 5 9 -1
//! expect 1: i32 12345 2345 45 5 6 67 345 8
#version 460
layout(binding = 0) buffer In { int keys[8]; };
layout(binding = 1) buffer Out { int trails[8]; };

int walk(int key) {
    int trail = 0;
    switch (key) {
    case 0: trail = 1;
    case 1:
        int ten = 10;
        trail = trail * ten + 2;
    default:
        ten = 10;
        trail = trail * ten + 3;
    case 2: trail = trail * 10 + 4;
    case 3: trail = trail * 10 + 5;
        break;
    case 4:
    case 5:
        trail = 6;
        if (key == 4) break;
    case 6: return trail * 10 + 7;
    case -1: trail = 8;
    }
    return trail;
}

void main() {
    for (int i = 0; i < 8; i++) trails[i] = walk(keys[i]);
}
