// A vertex and a fragment entry point in one module, with uniforms and an override.

struct Params {
    tint: vec3f,
    time: f32,
}

@group(0) @binding(0) var<uniform> params: Params;
override RINGS: f32 = 4.0;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) place: vec2f,
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Corner {
    let place = vec2f(f32(index & 1), f32(index >> 1)) * 4.0 - 1.0;
    return Corner(vec4f(place, 0, 1), place);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    let wave = 0.5 + 0.5 * cos(6.2832 * (length(corner.place) * RINGS - params.time));
    return vec4f(params.tint * wave * (0.6 + 0.4 * corner.place.y), 1);
}
