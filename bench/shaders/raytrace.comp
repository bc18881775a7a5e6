#version 450
#include "globals.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

struct Box {
    vec3 low;
    vec3 high;
};

layout(set = 0, binding = 1) readonly buffer Tree { Box nodes[]; };
layout(set = 0, binding = 2, rgba8) writeonly uniform image2D screen;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(screen)))) return;
    vec3 ray = normalize(unproject((vec2(pixel) + 0.5) / globals.resolution, 0.5) - globals.eye);
    vec3 slope = 1.0 / ray, color = vec3(0.05, 0.06, 0.1);
    float nearest = 1e9;
    uint stack[16], count = 1u;
    stack[0] = 1u;
    while (count > 0u) {
        uint node = stack[--count];
        Box box = nodes[node];
        vec3 a = (box.low - globals.eye) * slope, b = (box.high - globals.eye) * slope;
        vec3 enter = min(a, b), leave = max(a, b);
        if (max(enter.x, max(enter.y, enter.z)) > min(min(leave.x, leave.y), min(leave.z, nearest))) continue;
        if (node < SPHERES) {
            stack[count++] = 2u * node;
            stack[count++] = 2u * node + 1u;
            continue;
        }
        vec3 centre = (box.low + box.high) * 0.5, toCentre = centre - globals.eye;
        float radius = box.high.x - centre.x, along = dot(toCentre, ray);
        vec3 miss = ray * along - toCentre;
        float inside = radius * radius - dot(miss, miss);
        if (inside > 0.0 && along - sqrt(inside) < nearest) {
            nearest = along - sqrt(inside);
            color = (centre / 10.0 + 0.6) * (0.55 + 0.45 * (ray * nearest - toCentre).y / radius);
        }
    }
    imageStore(screen, pixel, vec4(color, 1.0));
}
