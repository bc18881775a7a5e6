// A sun above and to the left, and a little light from the sky.
vec3 lit(vec3 albedo, vec3 normal) {
    return albedo * (0.15 + 0.85 * max(dot(normalize(normal), normalize(vec3(-1, 3, 3))), 0));
}
