#version 450

layout(local_size_x = 64) in;

struct Particle {
    vec3 position;
    vec3 velocity;
};

layout(push_constant) uniform Step { vec3 gravity; float seconds; } step;
layout(set = 0, binding = 0) buffer Particles { Particle particles[]; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= particles.length()) return;
    particles[index].velocity += step.gravity * step.seconds;
    particles[index].position += particles[index].velocity * step.seconds;
}
