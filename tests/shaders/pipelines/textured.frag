#version 450
layout(constant_id = 7) const float BIAS = 0.0;
layout(binding = 0) uniform Tone { float gain; };
layout(binding = 1) uniform texture2D picture;
layout(binding = 2) uniform sampler nearest;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 pixel;
layout(location = 1) out uvec4 place;

void main() {
    pixel = texture(sampler2D(picture, nearest), uv) * gain + BIAS;
    place = uvec4(gl_FragCoord);
    if (all(greaterThan(uv, vec2(0.5)))) discard;
}
