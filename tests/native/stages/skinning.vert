// Attributes of several types, indexed uniforms, push constants, and every kind of export.
#version 460
layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 joints;
layout(location = 2) in mat2 turn;
layout(location = 5, component = 1) in vec2 weights;
layout(set = 1, binding = 2) uniform Skeleton { mat4 bones[4]; layout(row_major) mat3x4 view; };
layout(binding = 0) readonly buffer Instances { vec4 tints[]; };
layout(push_constant) uniform Push { float size; int rounds; };
layout(location = 0) out Varyings { vec2 uv; flat int id; };
layout(location = 7) out vec4 tint[2];
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; float gl_ClipDistance[3]; float gl_CullDistance[2]; };
void main() {
    vec4 place = view * position;
    for (int round = 0; round <= rounds + int(joints.x); round++) place = bones[joints[round & 1]] * place * weights.x;
    gl_Position = place;
    gl_PointSize = size * weights.y;
    for (int plane = 0; plane < 3; plane++) gl_ClipDistance[plane] = dot(place, bones[0][plane]);
    gl_CullDistance = float[](place.x - 1.0, place.y + 1.0);
    uv = turn * position.xy;
    id = gl_VertexIndex * 8 + gl_InstanceIndex;
    tint = vec4[](tints[gl_InstanceIndex], tints[gl_VertexIndex].wzyx);
}
