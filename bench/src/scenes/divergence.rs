use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "divergence",
    about: "Collatz sequences and greatest common divisors: integer loops whose lanes end at different times",
    check: Check::Exact,
    steady: true,
    build,
};

const INVOCATIONS: u32 = 262_144;

fn digest(key: u32) -> u32 {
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

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (shader, seed) = (setup.shader(glsl!("divergence.comp")), setup.rng.word());

    let gpu = setup.start()?;
    let result = gpu.buffer(Usage::STORAGE_BUFFER, INVOCATIONS as usize * 4);
    let sets = [gpu.set(Stages::COMPUTE, &[Binding::storage(result)])];
    let pipeline = gpu.compute(&shader, &sets, 4);

    let record = move |cmd: &Commands, frame: Frame| {
        cmd.bind(pipeline, &sets);
        cmd.push(pipeline, &(seed ^ hash(frame.index)));
        cmd.dispatch(INVOCATIONS / 64, 1);
    };
    Ok(Workload::buffer(gpu, result, record, move |frame| {
        (0..INVOCATIONS).map(|id| digest(hash(id ^ seed ^ hash(frame.index)))).collect()
    }))
}
