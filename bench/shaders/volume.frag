#version 450
#include "globals.glsl"

layout(set = 0, binding = 1) uniform sampler3D cloud;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 outColor;

void main() {
    vec3 ray = normalize(unproject(uv, 0.5) - globals.eye);
    vec3 near = (-sign(ray) - globals.eye) / ray, far = (sign(ray) - globals.eye) / ray;
    float end = min(far.x, min(far.y, far.z));
    vec4 sum = vec4(0.0);
    for (float t = max(near.x, max(near.y, near.z)); t < end && sum.a < 0.99; t += 0.05) {
        vec3 at = (globals.eye + ray * t) * 0.5 + 0.5;
        float density = textureLod(cloud, at, 0.0).r;
        sum += vec4(mix(at, vec3(1.0), density), 1.0) * density * 0.5 * (1.0 - sum.a);
    }
    outColor = vec4(sum.rgb + vec3(0.05, 0.06, 0.1) * (1.0 - sum.a), 1.0);
}
