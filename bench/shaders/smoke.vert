#version 450

struct Puff {
    vec3 place;
    vec3 color;
};

layout(set = 0, binding = 0) readonly buffer Puffs { Puff puffs[]; };
layout(push_constant) uniform Push { float time; };

layout(location = 0) out vec2 uv;
layout(location = 1) out vec3 color;

void main() {
    Puff puff = puffs[gl_InstanceIndex];
    uv = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    color = puff.color;
    float angle = puff.place.z * (3.0 + time);
    vec2 corner = mat2(cos(angle), sin(angle), -sin(angle), cos(angle)) * (uv - 0.5);
    gl_Position = vec4(puff.place.xy + corner * vec2(0.25, 0.44), 0.0, 1.0);
}
