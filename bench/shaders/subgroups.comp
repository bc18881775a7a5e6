#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#include "noise.glsl"

layout(local_size_x = 64) in;

layout(set = 0, binding = 0) buffer Result { uint result[]; };
layout(push_constant) uniform Push { uint seed; };

shared uvec2 totals[16];

// The result is the same for every subgroup size from four on.
void main() {
    uint id = gl_GlobalInvocationID.x, digest = 0u;
    for (uint round = 0u; round < 4u; round++) {
        uint value = hash(id ^ seed ^ round << 24) >> 8;
        uvec4 odd = subgroupBallot(value % 2u == 1u);
        uvec2 scanned = uvec2(subgroupInclusiveAdd(value), subgroupBallotInclusiveBitCount(odd));
        uvec2 total = uvec2(subgroupAdd(value), subgroupBallotBitCount(odd));
        if (subgroupElect()) totals[gl_SubgroupID] = total;
        barrier();
        for (uint earlier = 0u; earlier < gl_SubgroupID; earlier++) scanned += totals[earlier];
        barrier();
        uint pair = max(value, subgroupQuadSwapHorizontal(value));
        digest += scanned.x ^ scanned.y << 24 ^ subgroupShuffleXor(value, 3u) ^ max(pair, subgroupQuadSwapVertical(pair));
    }
    result[id] = digest;
}
