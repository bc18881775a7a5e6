use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "subgroups",
    about: "scans, ballots, reductions and shuffles, combined over each workgroup",
    check: Check::Exact,
    steady: true,
    build: |setup| Workload::digests(setup, glsl!("subgroups.comp"), &[], 1 << 18, digest),
};

fn digest(id: u32, seed: u32) -> u32 {
    let round = |round: u32| {
        let value = |id: u32| hash(id ^ seed ^ round << 24) >> 8;
        let (first, quad) = (id / 64 * 64, id / 4 * 4);
        let sum = (first..=id).map(value).fold(0, u32::wrapping_add);
        let odd = (first..=id).filter(|&id| value(id) % 2 == 1).count() as u32;
        sum ^ odd << 24 ^ value(id ^ 3) ^ (quad..quad + 4).map(value).fold(0, u32::max)
    };
    (0..4).map(round).fold(0, u32::wrapping_add)
}
