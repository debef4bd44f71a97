#version 450

layout(local_size_x = 8, local_size_y = 8) in;

layout(push_constant) uniform Tile { vec3 colour; uint first_column; uint row_length; } tile;
layout(set = 0, binding = 0) writeonly buffer Sheet { uint pixels[]; } sheet;

float disc(vec2 p) { return length(p); }
float square(vec2 p) { return max(abs(p.x), abs(p.y)); }
float diamond(vec2 p) { return abs(p.x) + abs(p.y); }

bool covers(vec2 p) {
#ifdef HOLLOW
    if (DISTANCE(p) < 14.0) return false;
#endif
    return DISTANCE(p) < 26.0;
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    float coverage = 0.0;
    for (int y = 0; y < SAMPLES; y++) {
        for (int x = 0; x < SAMPLES; x++) {
            coverage += float(covers(vec2(pixel) + (vec2(x, y) + 0.5) / SAMPLES - 32.0)) / (SAMPLES * SAMPLES);
        }
    }
    sheet.pixels[pixel.y * tile.row_length + tile.first_column + pixel.x] = packUnorm4x8(vec4(tile.colour, coverage));
}
