float scale;
template <typename T> T larger(T a, T b) { return max(a, b); }
[[vk::offset(32)]] float loose; //! error: `vk::offset` is for members
template <int N> struct Endless { static const int value = Endless<N + 1>::value; }; //! error: limit of 256

[numthreads(1, 1, 1)]
void main() {
    float length = 1;
    lenght += 1; //! error: `lenght` ... did you mean `length`
    scale = 2; //! error: read-only
    float3 longer = float2(1, 2); //! error: cannot convert `float2` to `float3`
    longer.x = 1;
    float3 few = {1, 2}; //! error: takes 3 values, but there are 2
    int2 chosen = bool2(1, 0) ? 1 : 2; //! error: use `select`
    AddUint64(1, 2); //! error: `AddUint64` is not supported
    int mixed = larger(1u, scale); //! error: no `larger` takes (uint, float)
    int never = Endless<0>::value;
}
