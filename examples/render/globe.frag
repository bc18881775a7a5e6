#version 450
#include "light.glsl"

#ifndef BANDS
#define BANDS 6
#endif

layout(location = 0) in vec3 normal;
layout(location = 0) out vec4 color;

void main() {
    float band = step(0.5, fract(normal.y * BANDS / 2));
    color = vec4(lit(mix(vec3(0.1, 0.4, 0.9), vec3(1.0, 0.9, 0.7), band), normal), 1);
}
