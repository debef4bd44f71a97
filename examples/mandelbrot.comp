#version 450

layout(local_size_x = 8, local_size_y = 8) in;

layout(constant_id = 0) const int ITERATIONS = 400;

layout(push_constant) uniform Window {
    uvec2 size;
    vec2 centre;
    float width;
} window;

layout(set = 0, binding = 0) writeonly buffer Picture { uint pixels[]; } picture;

vec3 shade(vec2 c) {
    vec2 z = vec2(0.0);
    for (int step = 0; step < ITERATIONS; step++) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        if (dot(z, z) > 1024.0) {
            // How far past the bound it landed gives a fraction of a step, which smooths the bands away.
            float steps = max(float(step) + 4.0 - log2(log2(dot(z, z))), 0.0);
            vec3 hue = 0.5 + 0.5 * cos(0.9 * sqrt(steps) + vec3(2.0, 2.6, 3.3));
            return hue * min(steps / 6.0, 1.0);
        }
    }
    return vec3(0.0);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, window.size))) return;

    vec3 sum = vec3(0.0);
    for (int corner = 0; corner < 4; corner++) {
        vec2 place = vec2(pixel) + 0.25 + 0.5 * vec2(corner & 1, corner >> 1) - 0.5 * vec2(window.size);
        sum += shade(window.centre + place * window.width / float(window.size.x));
    }
    picture.pixels[pixel.y * window.size.x + pixel.x] = packUnorm4x8(vec4(sum / 4.0, 1.0));
}
