#version 450

layout(local_size_x = 64) in;

layout(set = 0, binding = 0, rgba8) readonly uniform image2D source;
layout(set = 0, binding = 1, rgba8) writeonly uniform image2D target;
layout(push_constant) uniform Push { float sharpness; };

const int RADIUS = 8;
shared vec4 line[64 + 2 * RADIUS];

ivec2 place(int along) {
    ivec2 at = ivec2(int(gl_WorkGroupID.x) * 64 + along, gl_WorkGroupID.y);
    return AXIS == 0 ? at : at.yx;
}

void main() {
    int own = int(gl_LocalInvocationID.x);
    for (int i = own; i < line.length(); i += 64) {
        line[i] = imageLoad(source, clamp(place(i - RADIUS), ivec2(0), imageSize(source) - 1));
    }
    barrier();
    vec4 sum = vec4(0.0);
    for (int i = -RADIUS; i <= RADIUS; i++) {
        sum += line[own + RADIUS + i] * exp(-sharpness * float(i * i));
    }
    if (all(lessThan(place(own), imageSize(target)))) imageStore(target, place(own), sum / sum.a);
}
