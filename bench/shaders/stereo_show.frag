#version 450

layout(set = 0, binding = 0) uniform sampler2DArray eyes;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

void main() {
    outColor = texture(eyes, vec3(fract(2.0 * uv.x), uv.y, floor(2.0 * uv.x)));
}
