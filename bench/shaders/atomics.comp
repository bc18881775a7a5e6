#version 450
#include "noise.glsl"

layout(local_size_x = 64) in;

layout(set = 0, binding = 0) buffer Result { uint result[]; };
layout(push_constant) uniform Push { uint seed; };

void main() {
    uint id = gl_GlobalInvocationID.x, key = hash(id ^ seed);
    uint few = key % 16u, many = key >> 18;
    if (key % 3u == 0u) atomicAdd(result[0], 1u);
    atomicMax(result[1], key);
    atomicXor(result[16u + few], key);
    atomicOr(result[16384u + many], 1u << key % 32u);
    uint seen = 0u, old;
    do {
        old = seen;
        seen = atomicCompSwap(result[32768u + many], old, old + key);
    } while (seen != old);
}
