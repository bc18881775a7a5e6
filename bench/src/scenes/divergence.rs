use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "divergence",
    about: "Collatz sequences and greatest common divisors: integer loops whose lanes end at different times",
    check: Check::Exact,
    steady: true,
    build: |setup| Workload::digests(setup, glsl!("divergence.comp"), &[], 262_144, digest),
};

fn digest(id: u32, seed: u32) -> u32 {
    let key = hash(id ^ seed);
    let (mut value, mut steps) = (key % 50_000 + 1, 0);
    while value != 1 {
        value = if value % 2 == 0 { value / 2 } else { 3 * value + 1 };
        steps += 1;
    }
    let (mut a, mut b) = (key, hash(key) >> 8);
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a ^ steps << 16
}
