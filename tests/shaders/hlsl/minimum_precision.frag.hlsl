//! has -O0: %dim RelaxedPrecision
//! lacks -O0: %bright RelaxedPrecision
//! has -O0: OpSource HLSL 660
float4 main(min16float dim : DIM, float bright : BRIGHT) : SV_Target {
    return dim * dim + bright;
}
