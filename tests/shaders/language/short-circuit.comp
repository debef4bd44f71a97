//! buffer 0: u32 0 1
//! expect 1: u32 0 1 1 1 0 1 13567
#version 460
layout(binding = 0) buffer In { bool no, yes; };
layout(binding = 1) buffer Out { bool results[6]; uint trail; };

bool mark(uint digit, bool answer) { trail = trail * 10 + digit; return answer; }

void main() {
    results[0] = mark(1, no) && mark(2, yes);
    results[1] = mark(3, yes) || mark(4, yes);
    results[2] = mark(5, yes) ^^ mark(6, no);
    results[3] = yes ? mark(7, yes) : mark(8, no);
    results[4] = no && yes;
    results[5] = !no || no;
}
