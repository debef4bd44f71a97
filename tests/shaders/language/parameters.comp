//! buffer 0: i32 3
//! expect 1: i32 3 13 f32 3 i32 1 2 8 3 2
#version 460
layout(binding = 0) buffer In { int three; };
layout(binding = 1) buffer Out { int seen, after; float widened; int exact, nearest, changed, kept, index; };

int shared_value;
int peek(inout int x) { x += 10; return shared_value; }
void produce(out int x, int value) { x = value; }
int which(int) { return 1; }
int which(double) { return 3; }
int which(float) { return 2; }
int scribble(int values[2]) { values[0] += 5; return values[0]; }

void main() {
    shared_value = three;
    seen = peek(shared_value);
    after = shared_value;

    // An `out int` converts on its way to a float, whose place is found before the call.
    float slots[3];
    int i = 1;
    produce(slots[i++], three);
    widened = slots[1];
    index = i;

    exact = which(three);
    nearest = which(uint(three));
    int values[] = { three, 0 };
    changed = scribble(values);
    kept = values[0];
}
