//! has: OpImageSampleProjDrefImplicitLod
//! has: OpImageSampleDrefExplicitLod ... Grad|ConstOffset
//! has: OpImageDrefGather ... ConstOffsets
//! has: OpImageSparseFetch ... Sample
//! has: OpImageSampleImplicitLod ... Bias|MinLod
//! has: OpImageQueryLod
#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) uniform sampler2DShadow shadow;
layout(binding = 1) uniform sampler2DArrayShadow layers;
layout(binding = 2) uniform samplerCubeArrayShadow cubes;
layout(binding = 3) uniform isampler2DMS samples;
layout(binding = 4) uniform texture3D volume;
layout(binding = 5) uniform sampler linear;
layout(binding = 6) uniform samplerBuffer texels;
layout(location = 0) in vec4 p;
layout(location = 0) out vec4 color;

void main() {
    color.x = textureProj(shadow, p) + textureGradOffset(layers, p, p.xy, p.zw, ivec2(1)) + texture(cubes, p, 0.5);
    color += textureGatherOffsets(shadow, p.xy, p.z, ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3)));
    ivec4 texel;
    if (sparseTexelsResidentARB(sparseTexelFetchARB(samples, ivec2(p), 1, texel))) color += texel;
    color += textureClampARB(sampler3D(volume, linear), p.xyz, 1.0, 0.5) + texelFetch(texels, 3);
    color.xy += textureQueryLod(cubes, p.xyz);
}
