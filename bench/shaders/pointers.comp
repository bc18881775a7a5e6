#version 450
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_shader_atomic_int64 : require
#include "noise.glsl"

layout(local_size_x = 64) in;

layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 8) readonly buffer Node { Node children[2]; uint key, value; };
layout(set = 0, binding = 0) buffer Result { uint64_t largest[]; };
layout(push_constant) uniform Push { Node root; uint seed; };

void main() {
    uint id = gl_GlobalInvocationID.x, key = hash(id ^ seed), sum = 0u;
    for (Node node = root; uint64_t(node) != 0ul; node = node.children[uint((key ^ node.value) > node.key)]) {
        sum += node.value;
    }
    atomicMax(largest[key % 4096u], uint64_t(sum) << 32 | id);
}
