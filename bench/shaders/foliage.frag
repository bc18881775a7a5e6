#version 450

layout(set = 0, binding = 1) uniform sampler2D blades;

layout(location = 0) in vec2 uv;
layout(location = 1) in float shade;
layout(location = 0) out vec4 outColor;

void main() {
    vec4 texel = texture(blades, uv * vec2(1.0, 0.9) + vec2(0.0, 0.05));
    if (texel.a < 0.5) discard;
    outColor = vec4(texel.rgb * shade, 1.0);
}
