#version 450
#include "globals.glsl"

layout(triangles) in;
layout(triangle_strip, max_vertices = 6) out;

layout(location = 0) in vec3 inPosition[];
layout(location = 1) in vec3 inNormal[];
layout(location = 4) in vec3 inTint[];

layout(location = 0) out vec3 position;
layout(location = 1) out vec3 normal;
layout(location = 4) out vec3 tint;

void emit(int corner, float lift) {
    position = inPosition[corner] + inNormal[corner] * lift;
    normal = inNormal[corner];
    tint = inTint[corner] * (1.0 + 4.0 * lift);
    gl_Position = globals.viewProjection * vec4(position, 1.0);
    EmitVertex();
}

void main() {
    for (int corner = 0; corner < 3; corner++) emit(corner, 0.0);
    EndPrimitive();
    emit(0, 0.0);
    emit(1, 0.0);
    emit(2, 0.15);
}
