//! buffer 0: i32 5
//! expect 1: i32 9 5 1 10 3 6
#version 460
layout(binding = 0) buffer In { int n; };
layout(binding = 1) buffer Out { int odd, tests, once, declared, skipped, fresh; };

bool counted(bool answer) { tests++; return answer; }

void main() {
    int i = 0;
    do {
        if (++i % 2 == 0) continue;
        odd += i;
    } while (counted(i < n));

    do once++; while (n < 0);

    i = 0;
    while (bool more = i < n) declared += more ? i++ : 100;

    for (int j = 0; j < n; j++) {
        switch (j & 1) { case 1: continue; }
        skipped++;
    }

    for (int j = 0; j < 3; j++) {
        int sum = 1;
        sum += j;
        fresh += sum;
    }
}
