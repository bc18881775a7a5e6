#version 450
#extension GL_ARB_gpu_shader_int64 : require

layout(local_size_x = 64) in;

layout(set = 0, binding = 0) buffer Result { uint result[]; };
layout(push_constant) uniform Push { uint seed; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    precise dvec2 c = dvec2(id % 512u, id / 512u) / 256.0lf - dvec2(1.5, 0.5) + dvec2(0.0, seed % 64u) / 4096.0lf;
    precise dvec2 z = c;
    uint64_t mixed = seed;
    for (int i = 0; i < 48; i++) {
        precise double squared = z.x * z.x + z.y * z.y;
        if (squared > 4.0lf) break;
        z = dvec2(z.x * z.x - z.y * z.y + c.x, 2.0lf * z.x * z.y + c.y);
        mixed = (mixed ^ mixed >> 29 ^ doubleBitsToUint64(z.x)) * 0x9e3779b97f4a7c15ul;
    }
    result[id] = uint(mixed >> 32);
}
