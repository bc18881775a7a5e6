#version 450
#include "globals.glsl"

layout(set = 0, binding = 1) readonly buffer Bones { mat4 bones[][32]; };

layout(location = 0) in vec3 inPosition;
layout(location = 1) in vec3 inNormal;
layout(location = 4) in uvec4 inBones;
layout(location = 5) in vec4 inWeights;

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 4) out vec3 tint;

void main() {
    mat4 skin = mat4(0.0);
    for (int i = 0; i < 4; i++) {
        skin += bones[gl_InstanceIndex][inBones[i]] * inWeights[i];
    }
    position = (skin * vec4(inPosition, 1.0)).xyz;
    normal = mat3(skin) * inNormal;
    tint = 0.6 + 0.4 * cos(float(gl_InstanceIndex) + vec3(0.0, 2.0, 4.0));
    gl_Position = globals.viewProjection * vec4(position, 1.0);
}
