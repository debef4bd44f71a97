#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(binding = 0) uniform Settings { float weights[3]; mat2 turn; };
layout(binding = 1) readonly buffer Source { vec4 source[]; };
layout(binding = 2) writeonly buffer Result { vec4 result; };
layout(binding = 3) uniform sampler2D layers[3];
layout(binding = 4) uniform sampler2DArrayShadow shadows;
layout(binding = 5) uniform usampler2D counts;
layout(binding = 6) uniform samplerCube unused;
layout(set = 2, binding = 0) uniform textureCubeArray skies;
layout(set = 2, binding = 1) uniform sampler linear;
layout(set = 2, binding = 2) uniform texture2DMS samples;
layout(set = 2, binding = 3) uniform itexture3D volume;
layout(set = 2, binding = 4, rgba16f) writeonly uniform image2DArray written;
layout(set = 2, binding = 5, r32ui) uniform uimage2D updated;
layout(set = 2, binding = 6, rgba8_snorm) readonly uniform image1D line;
layout(push_constant) uniform Push { vec3 where; };

void main() {
    int index = int(gl_WorkGroupID.x);
    vec4 sum = source[index] * weights[index] + textureLod(layers[index], turn * where.xy, 0.0);
    sum += textureGrad(shadows, sum, vec2(0), vec2(0)) + vec4(textureGather(counts, where.xy));
    sum += textureLod(samplerCubeArray(skies, linear), sum, 1.0) + texelFetch(samples, ivec2(0), 1);
    sum += vec4(texelFetch(volume, ivec3(0), 0)) + imageLoad(line, index);
    imageStore(written, ivec3(0), sum);
    imageStore(updated, ivec2(0), imageLoad(updated, ivec2(1)));
    result = sum;
}
