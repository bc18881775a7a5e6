#version 450

layout(constant_id = 0) const float LEVEL = 16;
layout(vertices = 3) out;
layout(location = 0) in vec3 corners[];
layout(location = 0) out vec3 kept[];

void main() {
    kept[gl_InvocationID] = corners[gl_InvocationID];
    gl_TessLevelOuter[gl_InvocationID] = gl_TessLevelInner[0] = LEVEL;
}
