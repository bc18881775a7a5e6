#version 450
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

struct Light { vec3 position; float radius; vec3 color; };
struct Particle { vec3 position; vec2 speed; };

layout(buffer_reference) buffer Node;
layout(buffer_reference, scalar) buffer Node { float mass; vec3 centre; Node next; };

layout(set = 1, binding = 2) uniform Scene {
    mat4 view;
    float time;
    vec3 sunDirection;
    mat3 normal;
    Light lights[2];
    float weights[2];
    uint count;
} scene;

layout(binding = 0) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Push { layout(offset = 8) Node root; layout(row_major) mat3x2 turn; int type; } push;

void main() { particles[0].speed.x = push.root.next.mass; }
