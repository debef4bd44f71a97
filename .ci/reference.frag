// A typical lit surface. .ci/budgets counts the instructions that compiling it takes, so editing it moves that budget.
#version 450
#define LIGHTS 4
#define SATURATE(x) clamp((x), 0.0, 1.0)
const float PI = 3.14159265;

struct Light { vec4 place; vec3 colour; float reach; mat4 to_shadow; };
struct Surface { vec3 albedo; vec3 normal; float roughness; float metal; };

layout(binding = 0) uniform Scene { Light lights[LIGHTS]; vec3 eye; int light_count; float exposure; } scene;
layout(binding = 1) uniform sampler2D albedo_map;
layout(binding = 2) uniform sampler2D normal_map;
layout(binding = 3) uniform sampler2DArrayShadow shadow_maps;
layout(location = 0) in Vertex { vec3 place; vec3 normal; vec4 tangent; vec2 uv; } vertex;
layout(location = 0) out vec4 pixel;

float shadow(int index) {
    vec4 clip = scene.lights[index].to_shadow * vec4(vertex.place, 1.0);
    vec3 at = clip.xyz / clip.w;
    if (any(greaterThan(abs(at.xy), vec2(1.0)))) return 1.0;
    vec2 texel = 1.0 / vec2(textureSize(shadow_maps, 0).xy);
    float sum = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) sum += texture(shadow_maps, vec4(at.xy * 0.5 + 0.5 + vec2(x, y) * texel, index, at.z));
    return sum / 9.0;
}

vec3 reflected(Surface surface, vec3 to_light, vec3 to_eye) {
    vec3 halfway = normalize(to_light + to_eye);
    float facing = SATURATE(dot(surface.normal, to_light)), peak = SATURATE(dot(surface.normal, halfway));
    float spread = pow(surface.roughness, 4.0), lobe = peak * peak * (spread - 1.0) + 1.0;
    vec3 base = mix(vec3(0.04), surface.albedo, surface.metal);
    vec3 fresnel = base + (1.0 - base) * pow(1.0 - SATURATE(dot(halfway, to_eye)), 5.0);
    return facing * (surface.albedo * (1.0 - surface.metal) / PI + fresnel * spread / (4.0 * PI * lobe * lobe));
}

void main() {
    vec4 colour = texture(albedo_map, vertex.uv), detail = texture(normal_map, vertex.uv);
    if (colour.a < 0.5) discard;
    mat3 frame = mat3(vertex.tangent.xyz, cross(vertex.normal, vertex.tangent.xyz) * vertex.tangent.w, vertex.normal);
    Surface surface = Surface(colour.rgb, normalize(frame * vec3(detail.xy * 2.0 - 1.0, 1.0)), detail.z, detail.w);
    vec3 total = 0.03 * surface.albedo;
    for (int i = 0; i < min(scene.light_count, LIGHTS); i++) {
        Light light = scene.lights[i];
        vec3 offset = light.place.xyz - vertex.place * light.place.w;
        float fade = light.place.w == 0.0 ? 1.0 : 1.0 - smoothstep(0.0, light.reach, length(offset));
        if (fade <= 0.0) continue;
        total += light.colour * fade * shadow(i) * reflected(surface, normalize(offset), normalize(scene.eye - vertex.place));
    }
    pixel = vec4(1.0 - exp(-total * scene.exposure), 1.0);
}
