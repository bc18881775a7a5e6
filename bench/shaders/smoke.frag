#version 450

layout(set = 0, binding = 1) uniform sampler2D puff;

layout(location = 0) in vec2 uv;
layout(location = 1) in vec3 color;
layout(location = 0) out vec4 outColor;

void main() {
    outColor = texture(puff, uv) * vec4(color, 1.0);
}
