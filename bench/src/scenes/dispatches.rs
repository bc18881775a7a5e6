use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "dispatches",
    about: "2,000 dispatches of one workgroup, each waiting for the last",
    check: Check::Exact,
    steady: true,
    build,
};

const STEPS: u32 = 2000;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    chain(setup, 1, STEPS)
}

/// Each of `steps` dispatches in each submission stirs 64 words.
pub(super) fn chain(setup: &mut Setup, submissions: u32, steps: u32) -> Result<Workload, Unsupported> {
    let (shader, seed) = (setup.shader(glsl!("stir.comp")), setup.rng.word());
    let key = move |frame: Frame, step: u32| seed ^ hash(frame.index) ^ step;

    let gpu = setup.start()?;
    let result = gpu.buffer(Usage::STORAGE_BUFFER, 64 * 4);
    let sets = [gpu.set(Stages::COMPUTE, &[Binding::storage(result)])];
    let pipeline = gpu.compute(&shader, &sets, 4);

    let record = move |cmd: &Commands, frame: Frame| {
        if frame.submission == 0 {
            cmd.zero(result, 64 * 4);
        }
        cmd.bind(pipeline, &sets);
        for step in 0..steps {
            cmd.push(pipeline, &key(frame, frame.submission * steps + step));
            cmd.dispatch(1, 1);
        }
    };
    let reference = move |frame| {
        let stir = |id: u32| (0..submissions * steps).fold(0, |word, step| hash(word ^ key(frame, step)) ^ id);
        (0..64).map(stir).collect()
    };
    Ok(Workload::buffer(gpu, result, record, reference).in_submissions(submissions))
}
