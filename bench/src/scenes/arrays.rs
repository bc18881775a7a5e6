use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "arrays",
    about: "an insertion sort and a histogram in dynamically indexed local arrays",
    check: Check::Exact,
    steady: true,
    build,
};

const INVOCATIONS: u32 = 65_536;

fn digest(key: u32) -> u32 {
    let mut values: [u32; 24] = std::array::from_fn(|index| hash(key.wrapping_add(index as u32)) >> 8);
    values.sort_unstable();
    let mut counts = [0; 8];
    values.iter().for_each(|value| counts[*value as usize % 8] += 1);
    values[key as usize % 24] + counts[key as usize >> 29]
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (shader, seed) = (setup.shader(glsl!("arrays.comp")), setup.rng.word());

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
