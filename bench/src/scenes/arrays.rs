use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "arrays",
    about: "an insertion sort and a histogram in dynamically indexed local arrays",
    check: Check::Exact,
    steady: true,
    build: |setup| Workload::digests(setup, glsl!("arrays.comp"), &[], 65_536, digest),
};

fn digest(id: u32, seed: u32) -> u32 {
    let key = hash(id ^ seed);
    let mut values: [u32; 24] = std::array::from_fn(|index| hash(key.wrapping_add(index as u32)) >> 8);
    values.sort_unstable();
    let mut counts = [0; 8];
    values.iter().for_each(|value| counts[*value as usize % 8] += 1);
    values[key as usize % 24] + counts[key as usize >> 29]
}
