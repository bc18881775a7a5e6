use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "quantized",
    about: "a matrix of 8-bit weights with half-float scales, times a vector of halves",
    check: Check::Floats { tolerance: 1e-3 },
    steady: true,
    build,
};

const ROWS: usize = 2048;
const COLUMNS: usize = 4096;
/// The weights that share a scale.
const BLOCK: usize = 32;

/// The bits of the half `2^-power`.
fn half(power: u32) -> u16 {
    (15 - power as u16) << 10
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (shader, rng) = (setup.shader(glsl!("quantized.comp")), &mut setup.rng);
    let weights = Vec::from_iter((0..ROWS * COLUMNS).map(|_| rng.word() as i8));
    let [scales, vector] =
        [ROWS * COLUMNS / BLOCK, COLUMNS].map(|count| Vec::from_iter((0..count).map(|_| rng.below(5))));

    let gpu = setup.start_with(&[Feature::Float16, Feature::Int8, Feature::Storage16, Feature::Storage8])?;
    let halves = |powers: &[u32]| gpu.upload(Usage::STORAGE_BUFFER, &Vec::from_iter(powers.iter().copied().map(half)));
    let result = gpu.buffer(Usage::STORAGE_BUFFER, ROWS * 4);
    let buffers = [gpu.upload(Usage::STORAGE_BUFFER, &weights), halves(&scales), halves(&vector), result];
    let sets = [gpu.set(Stages::COMPUTE, &buffers.map(Binding::storage))];
    let pipeline = gpu.compute(&shader, &sets, 4);

    let record = move |cmd: &Commands, frame: Frame| {
        cmd.bind(pipeline, &sets);
        cmd.push(pipeline, &frame.time);
        cmd.dispatch(ROWS as u32, 1);
    };
    Ok(Workload::buffer(gpu, result, record, move |frame| {
        let term = |at: usize| f64::from(weights[at]) / f64::from(1 << (scales[at / BLOCK] + vector[at % COLUMNS]));
        (0..ROWS).map(|row| (row * COLUMNS..).take(COLUMNS).map(term).sum::<f64>() as f32 + frame.time).collect()
    }))
}
