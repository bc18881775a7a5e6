#version 450

layout(location = 0) in vec3 position;
layout(location = 0) out vec3 corner;

void main() {
    corner = position;
}
