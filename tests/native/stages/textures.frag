// Each shape of image, and each operand of a lookup.
#version 460
#extension GL_EXT_nonuniform_qualifier : require
layout(location = 0) in vec4 at;
layout(location = 1) flat in ivec4 texel;
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform sampler2D plane;
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCube cube;
layout(binding = 4) uniform sampler2DArray layers;
layout(binding = 5) uniform sampler2DShadow shadow;
layout(binding = 6) uniform samplerCubeArrayShadow shadows;
layout(binding = 7) uniform usampler2DMS samples;
layout(binding = 8) uniform sampler1DArray lines;
layout(set = 2, binding = 1) uniform texture2D many[4];
layout(set = 2, binding = 4) uniform sampler filters[2];
layout(set = 2, binding = 5, rgba32f) readonly uniform image2D storage;
layout(location = 0) out vec4 results[8];
void main() {
    results[0] = texture(line, at.x) + texture(volume, at.xyz, at.w) + texture(layers, 3.0 * at.xyz);
    results[1] = texture(cube, at.xyz - 0.5) + textureLod(cube, at.wzy, 0.0) + textureLod(lines, 2.0 * at.xy, at.z);
    results[2] = textureProj(plane, at + 2.0) + textureGradOffset(plane, at.xy, at.zw, at.wx, ivec2(-3, 2));
    results[3].x = textureOffset(shadow, at.xyz, ivec2(1, -1), 0.5);
    results[3].y = textureProjLod(shadow, at + 2.0, at.x);
    results[3].z = texture(shadows, vec4(at.xyz, 2.0 * at.w), at.x);
    results[3].w = textureGrad(volume, at.xyz, at.yzw, at.zwx).y;
    results[4] = textureGather(plane, at.xy, 2) + textureGatherOffset(shadow, at.xy, at.z, texel.xy);
    results[5] = texelFetchOffset(layers, texel.xyz, texel.w, ivec2(1, 2)) + vec4(texelFetch(samples, texel.xy, texel.z));
    results[6] = texture(nonuniformEXT(sampler2D(many[texel.x], filters[1])), at.xy) + imageLoad(storage, texel.zw);
    results[7] = vec4(textureSize(shadows, texel.x), textureQueryLevels(plane));
    results[7] += vec4(textureQueryLod(plane, at.xy), textureSize(lines, 1));
}
