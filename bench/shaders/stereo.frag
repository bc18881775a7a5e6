#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(set = 0, binding = 2) uniform sampler2D textures[64];

layout(location = 0) in vec2 uv;
layout(location = 1) flat in int material;
layout(location = 0) out vec4 outColor;

void main() {
    outColor = texture(textures[nonuniformEXT(material)], uv);
}
