use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "doubles",
    about: "the Mandelbrot set in 64-bit floats, hashed with 64-bit integers",
    check: Check::Exact,
    steady: true,
    build: |setup| {
        Workload::digests(setup, glsl!("doubles.comp"), &[Feature::Float64, Feature::Int64], 1 << 17, digest)
    },
};

fn digest(id: u32, seed: u32) -> u32 {
    let c = [f64::from(id % 512) / 256.0 - 1.5, f64::from(id / 512) / 256.0 - 0.5 + f64::from(seed % 64) / 4096.0];
    let ([mut x, mut y], mut mixed) = (c, u64::from(seed));
    for _ in 0..48 {
        if x * x + y * y > 4.0 {
            break;
        }
        [x, y] = [x * x - y * y + c[0], 2.0 * x * y + c[1]];
        mixed = (mixed ^ mixed >> 29 ^ x.to_bits()).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    (mixed >> 32) as u32
}
