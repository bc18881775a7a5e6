#version 450
#include "globals.glsl"

layout(location = 0) in vec4 tuft;
layout(location = 0) out vec2 uv;
layout(location = 1) out float shade;

void main() {
    uv = vec2(gl_VertexIndex & 1, (gl_VertexIndex >> 1) * 0.5);
    float sway = sin(tuft.x + globals.time * 6.0) * uv.y * uv.y * 0.15;
    vec2 ground = tuft.xy + vec2(cos(tuft.z), sin(tuft.z)) * (uv.x - 0.5) * 0.8 + sway;
    shade = tuft.w * 1.6;
    gl_Position = globals.viewProjection * vec4(ground.x, uv.y * tuft.w, ground.y, 1.0);
}
