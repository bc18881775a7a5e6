#version 450
#extension GL_EXT_multiview : require
#include "globals.glsl"

struct Object { mat4 model; vec3 tint; float uvScale; };
layout(set = 0, binding = 1) readonly buffer Objects { Object objects[]; };

layout(location = 0) in vec3 inPosition;
layout(location = 2) in vec2 inUv;

layout(location = 0) out vec2 uv;
layout(location = 1) flat out int material;

void main() {
    vec4 world = objects[gl_InstanceIndex].model * vec4(inPosition, 1.0);
    world.x += 0.4 * float(gl_ViewIndex) - 0.2;
    uv = inUv;
    material = gl_InstanceIndex % 64;
    gl_Position = globals.viewProjection * world;
}
