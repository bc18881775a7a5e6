#version 450
#include "noise.glsl"

layout(local_size_x = 64) in;

layout(set = 0, binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint key; };

void main() {
    uint id = gl_LocalInvocationID.x;
    words[id] = hash(words[id] ^ key) ^ id;
}
