//! has: PerVertexKHR
//! has: InterpolateAtCentroid
//! has: InterpolateAtOffset
struct Input {
    nointerpolation float3 corner : CORNER;
    float2 at : AT;
};

float spread(nointerpolation float3 corner, uint vertex) {
    return GetAttributeAtVertex(corner.y, vertex) - corner.y;
}

float4 main(Input input, uint vertex : VERTEX) : SV_Target {
    float2 moved = EvaluateAttributeSnapped(input.at, int2(-8, 7));
    return float4(spread(input.corner, vertex), EvaluateAttributeCentroid(input.at.y), moved);
}
