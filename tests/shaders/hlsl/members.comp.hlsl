//! expect 0: i32 6 9 14 5 1 0 24 3 12 7 21
RWStructuredBuffer<int> results : register(u0);

struct Limits { static const int SIX; static int count; };
const int Limits::SIX = 6;
int Limits::count = 9;

template <typename T, int N> struct Box {
    static const int SIZE;
    T value;
    T scaled();
};
static Box<int, 2> early = {7};
template <typename U, int M> U Box<U, M>::scaled() { return value * M; }
template <typename U, int M> const int Box<U, M>::SIZE = M;

template <typename A, typename B> static const bool is_same = false;
template <typename A> static const bool is_same<A, A> = true;
template <int N> static const int factorial = N * factorial<N - 1>;
template <> static const int factorial<0> = 1;

int chosen(int number) {
    int result = 0;
    switch (number) {
    case 0: {
        int step = 1;
        result += step;
    case 1:
        result += 2;
        break;
    }
    default:
        result = -1;
    }
    return result;
}
void twice(inout int value) { value *= 2; }
void both(inout int a, inout int b) { a = 5; b += 2; }

[numthreads(1, 1, 1)]
void main() {
    int zero = results[0];
    results[0] = Limits::SIX;
    results[1] = Limits::count;
    results[2] = early.scaled();
    results[3] = Box<float, 5>::SIZE;
    results[4] = is_same<int, int>;
    results[5] = is_same<int, uint>;
    results[6] = factorial<4>;
    results[7] = chosen(zero);
    int five = 5;
    twice(++five);
    results[8] = five;
    // As in DXC, both parameters are the variable itself.
    int one = 1;
    both(one, one);
    results[9] = one;
    int later(int);
    results[10] = later(7);
}

int later(int value) { return 3 * value; }
