#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_explicit_arithmetic_types_int8 : require
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 32) in;

layout(set = 0, binding = 0) readonly buffer Weights { i8vec4 weights[]; };
layout(set = 0, binding = 1) readonly buffer Scales { float16_t scales[]; };
layout(set = 0, binding = 2) readonly buffer Vector { f16vec4 vector[]; };
layout(set = 0, binding = 3) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Push { float bias; };

const uint QUADS = 4096u / 4u;
shared float sums[32];

void main() {
    float sum = 0.0;
    for (uint column = gl_LocalInvocationIndex; column < QUADS; column += 32u) {
        uint at = gl_WorkGroupID.x * QUADS + column;
        sum += dot(vec4(f16vec4(weights[at]) * scales[at / 8u]), vec4(vector[column]));
    }
    sum = subgroupAdd(sum);
    if (subgroupElect()) sums[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0u) {
        for (uint other = 1u; other < gl_NumSubgroups; other++) sum += sums[other];
        result[gl_WorkGroupID.x] = sum + bias;
    }
}
