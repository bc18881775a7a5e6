#version 450
#include "noise.glsl"

layout(push_constant) uniform Push { float time; int seed; };

layout(location = 0) out vec3 color;

void main() {
    vec2 at = vec2(random(ivec2(gl_VertexIndex, seed)), random(ivec2(gl_VertexIndex, seed + 100)));
    if (KIND == 1) {
        at.x = float(gl_VertexIndex) / 1000.0;
        at.y = float(gl_InstanceIndex) / 200.0 + 0.1 * valueNoise(vec2(at.x * 20.0 + time, gl_InstanceIndex * 0.1));
    }
    color = 0.3 + 0.2 * float(KIND) + 0.2 * vec3(at, time);
    gl_Position = vec4(at * 2.0 - 1.0 + time * 0.01, 0.0, 1.0);
    gl_PointSize = float(1 + gl_VertexIndex % 3);
}
