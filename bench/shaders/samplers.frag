#version 450

layout(set = 0, binding = 1) uniform sampler2D anisotropic;
layout(set = 0, binding = 2) uniform samplerCube cube;
layout(set = 0, binding = 3) uniform sampler2DArray layers;
layout(set = 0, binding = 4) uniform sampler2D mirrored;
layout(set = 0, binding = 5) uniform sampler2D bordered;
layout(set = 0, binding = 6) uniform sampler2D compressed;

layout(location = 0) in vec3 position;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 outColor;

void main() {
    vec4 sum = texture(anisotropic, uv) + texture(cube, position + vec3(0.0, 2.0, 0.0));
    sum += texture(layers, vec3(uv, position.x * 0.3 + 3.0)) + texture(mirrored, uv * 0.7);
    sum += texture(bordered, position.xz * 0.1 + 0.5) + texture(compressed, uv * 1.3);
    sum += textureGather(mirrored, uv * 0.1, 1);
    outColor = vec4(sum.rgb * 0.3 - 0.5, 1.0);
}
