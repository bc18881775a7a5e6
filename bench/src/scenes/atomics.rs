use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "atomics",
    about: "buffer atomics of five kinds: on one word, on a few, and scattered",
    check: Check::Exact,
    steady: true,
    build,
};

const INVOCATIONS: u32 = 524_288;
const WORDS: u32 = 65_536;

fn expected(seed: u32) -> Vec<u32> {
    let mut words = vec![0u32; WORDS as usize];
    for key in (0..INVOCATIONS).map(|id| hash(id ^ seed)) {
        let (few, many) = (key as usize % 16, key as usize >> 18);
        words[0] += u32::from(key % 3 == 0);
        words[1] = words[1].max(key);
        words[16 + few] ^= key;
        words[16_384 + many] |= 1 << (key % 32);
        words[32_768 + many] = words[32_768 + many].wrapping_add(key);
    }
    words
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (shader, seed) = (setup.shader(glsl!("atomics.comp")), setup.rng.word());

    let gpu = setup.start()?;
    let result = gpu.buffer(Usage::STORAGE_BUFFER, WORDS as usize * 4);
    let sets = [gpu.set(Stages::COMPUTE, &[Binding::storage(result)])];
    let pipeline = gpu.compute(&shader, &sets, 4);

    let record = move |cmd: &Commands, frame: Frame| {
        cmd.zero(result, WORDS as usize * 4);
        cmd.bind(pipeline, &sets);
        cmd.push(pipeline, &(seed ^ hash(frame.index)));
        cmd.dispatch(INVOCATIONS / 64, 1);
    };
    Ok(Workload::buffer(gpu, result, record, move |frame| expected(seed ^ hash(frame.index))))
}
