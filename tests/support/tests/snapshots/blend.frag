#version 450
layout(constant_id = 2) const float GAIN = 1.5;
layout(binding = 0) uniform Settings { float weights[2]; vec3 tint; };
layout(binding = 1) uniform sampler2D picture;
layout(set = 1, binding = 0) uniform sampler2DShadow shadow;
layout(location = 0) in vec3 place;
layout(location = 1) flat in int which;
layout(location = 0) out vec4 colour;
void main() {
    vec4 texel = texture(picture, place.xy);
    if (texel.a < 0.5) discard;
    colour = vec4(texel.rgb * tint * weights[which] * texture(shadow, place), GAIN);
}
