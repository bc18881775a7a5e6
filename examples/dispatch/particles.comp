#version 450
// One step of a fall.

struct Particle {
    vec3 position;
    float mass;
    vec3 velocity;
};

layout(local_size_x = 64) in;
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Params { vec3 gravity; float step; } params;

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= particles.length()) return;
    particles[i].velocity += params.gravity * params.step;
    particles[i].position += particles[i].velocity * params.step;
}
