// Two passes over one buffer: find the largest value, then divide by it.

@group(0) @binding(0) var<storage, read_write> values: array<f32>;
@group(0) @binding(1) var<storage, read_write> largest: atomic<u32>;

@compute @workgroup_size(64)
fn measure(@builtin(global_invocation_id) id: vec3u) {
    // Floats that are not negative are ordered as their bits are.
    if id.x < arrayLength(&values) { atomicMax(&largest, bitcast<u32>(abs(values[id.x]))); }
}

@compute @workgroup_size(64)
fn divide(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&values) { values[id.x] /= bitcast<f32>(atomicLoad(&largest)); }
}
