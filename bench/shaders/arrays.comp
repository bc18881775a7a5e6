#version 450
#include "noise.glsl"

layout(local_size_x = 64) in;

layout(set = 0, binding = 0) buffer Result { uint result[]; };
layout(push_constant) uniform Push { uint seed; };

void main() {
    uint id = gl_GlobalInvocationID.x, key = hash(id ^ seed);
    uint values[24], counts[8] = uint[](0u, 0u, 0u, 0u, 0u, 0u, 0u, 0u);
    for (uint i = 0u; i < 24u; i++) {
        uint value = hash(key + i) >> 8, place = i;
        for (; place > 0u && values[place - 1u] > value; place--) {
            values[place] = values[place - 1u];
        }
        values[place] = value;
        counts[value % 8u]++;
    }
    result[id] = values[key % 24u] + counts[key >> 29];
}
