Texture2D image;
SamplerState nearest;
float4 main(float2 at : AT, int2 step : STEP) : SV_Target {
    return image.Sample(nearest, at, step); //! error: offset of this lookup is not a constant
}
