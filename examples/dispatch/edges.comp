#version 450
// The edges of a picture.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D photo;
layout(binding = 1, rgba8) uniform writeonly image2D edges;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID);
    if (any(greaterThanEqual(pixel, imageSize(edges)))) return;
    vec2 size = imageSize(edges), uv = (pixel + 0.5) / size;
    vec3 across = texture(photo, uv + vec2(1, 0) / size).rgb - texture(photo, uv - vec2(1, 0) / size).rgb;
    vec3 down = texture(photo, uv + vec2(0, 1) / size).rgb - texture(photo, uv - vec2(0, 1) / size).rgb;
    imageStore(edges, pixel, vec4(3 * sqrt(across * across + down * down), 1));
}
