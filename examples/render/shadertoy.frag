// Shadertoy code, as it would be pasted there: a ball that bounces on a tiled floor.

float scene(vec3 p) {
    float height = 1. + abs(sin(iTime * 2.));
    return min(p.y, length(p - vec3(0, height, 0)) - 1.);
}

float march(vec3 from, vec3 along) {
    float t = .02;
    for (int i = 0; i < 96 && t < 40.; i++) t += scene(from + along * t);
    return t;
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 uv = (2. * fragCoord - iResolution.xy) / iResolution.y;
    vec3 eye = vec3(0, 1.8, 5), ray = normalize(vec3(uv.x, uv.y - .15, -2)), sun = normalize(vec3(3, 4, 2));
    vec3 sky = mix(vec3(.8, .8, .9), vec3(.2, .4, .9), clamp(ray.y * 2.5, 0., 1.));

    float t = min(march(eye, ray), 40.);
    vec3 p = eye + ray * t;
    vec2 e = vec2(.002, 0);
    vec3 normal = normalize(vec3(scene(p + e.xyy), scene(p + e.yxy), scene(p + e.yyx)) - scene(p));
    vec3 albedo = p.y < .01 ? vec3(.3 + .3 * mod(floor(p.x) + floor(p.z), 2.)) : vec3(.9, .2, .1);
    float light = max(dot(normal, sun), 0.) * step(40., march(p + normal * .01, sun));

    vec3 color = mix(albedo * (light + .2 + .1 * normal.y), sky, smoothstep(6., 30., t));
    fragColor = vec4(pow(color, vec3(.4545)), 1);
}
