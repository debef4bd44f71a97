//! buffer 1: i32 10
//! buffer 2: i32 20
//! expect 0: i32 10 20 20 10
RWStructuredBuffer<int> results : register(u0);
StructuredBuffer<int> first : register(t1);
StructuredBuffer<int> second : register(t2);

int head(StructuredBuffer<int> buffer) { return buffer[0]; }
void redirect(inout StructuredBuffer<int> buffer) { buffer = second; }
int redirected(StructuredBuffer<int> buffer) { redirect(buffer); return buffer[0]; }
int replaced(StructuredBuffer<int> buffer) { buffer = first; return buffer[0]; }

[numthreads(1, 1, 1)]
void main() {
    results[0] = head(first);
    results[1] = head(second);
    results[2] = redirected(first);
    results[3] = replaced(second);
}
