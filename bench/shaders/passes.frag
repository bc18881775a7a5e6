#version 450

layout(set = 0, binding = 0) uniform sampler2D before;
layout(push_constant) uniform Push { uint key; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

void main() {
    bool inSquare = all(lessThan((uvec2(gl_FragCoord.xy) + uvec2(key, key >> 6)) % 64u, uvec2(6u)));
    outColor = inSquare ? unpackUnorm4x8(key) : texture(before, uv).gbra;
}
