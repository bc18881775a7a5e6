#version 450
#include "noise.glsl"

layout(local_size_x = 64) in;

layout(set = 0, binding = 0) buffer Result { uint result[]; };
layout(push_constant) uniform Push { uint seed; };

void main() {
    uint id = gl_GlobalInvocationID.x, key = hash(id ^ seed);
    uint value = key % 50000u + 1u, steps = 0u;
    for (; value != 1u; steps++) {
        if (value % 2u == 0u) {
            value /= 2u;
        } else {
            value = 3u * value + 1u;
        }
    }
    uint a = key, b = hash(key) >> 8;
    while (b != 0u) {
        uint rest = a % b;
        a = b;
        b = rest;
    }
    result[id] = a ^ steps << 16;
}
