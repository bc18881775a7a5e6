#version 450

layout(push_constant) uniform Push { float time; };

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inVelocity;

layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec3 position;
layout(location = 1, xfb_buffer = 0, xfb_offset = 12) out vec3 velocity;

void main() {
    velocity = inVelocity - normalize(inPosition) * time / dot(inPosition, inPosition);
    position = inPosition + velocity * time;
    gl_PointSize = 1.0;
}
