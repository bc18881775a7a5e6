#version 450
// Blows each triangle up into a part of the unit sphere.

layout(triangles) in;
layout(push_constant) uniform Camera { mat4 mvp; } camera;
layout(location = 0) in vec3 corners[];
layout(location = 0) out vec3 normal;

void main() {
    normal = normalize(mat3(corners[0], corners[1], corners[2]) * gl_TessCoord);
    gl_Position = camera.mvp * vec4(normal, 1);
}
