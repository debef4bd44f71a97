struct Light {
    vec3 direction;
    vec3 colour;
};

// Both stages include this, and get one Rust type for it.
layout(set = 0, binding = 0) uniform Scene {
    mat4 to_clip;
    vec3 eye;
    float ambient;
    Light lights[2];
} scene;
