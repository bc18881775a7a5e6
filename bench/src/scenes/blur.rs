use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "blur",
    about: "a 17-tap separable filter between storage images, through shared memory",
    check: Check::Image { mean: 1.0, block: 3.0 },
    steady: true,
    build,
};

const GROUP: u32 = 64;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = [0, 1].map(|axis| setup.shader_with(glsl!("blur.comp"), &[("AXIS", axis)]));
    let size = setup.size;
    let pixels: Vec<_> =
        (0..size.element_product()).map(|index| blocks(index, size) ^ setup.rng.word() & 0x3f3f3f).collect();

    let gpu = setup.start()?;
    let [source, across, screen] =
        [(); 3].map(|()| gpu.canvas(vk::Format::R8G8B8A8_UNORM, size, 1, ImageUsage::STORAGE));
    let pixels = gpu.upload(Usage::empty(), &pixels);
    gpu.run(|cmd| {
        cmd.reuse(source);
        cmd.write_image(pixels, source.level(0));
    });
    let sets =
        [[source, across], [across, screen]].map(|ends| [gpu.set(Stages::COMPUTE, &ends.map(Binding::storage_image))]);
    let pipelines = [0, 1].map(|axis| gpu.compute(&shaders[axis], &sets[axis], 4));

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        cmd.wait();
        [across, screen].into_iter().for_each(|image| cmd.reuse(image));
        for axis in 0..2 {
            cmd.bind(pipelines[axis], &sets[axis]);
            cmd.push(pipelines[axis], &(0.02 + 0.1 * frame.time));
            cmd.dispatch(size[axis].div_ceil(GROUP), size[1 - axis]);
        }
        cmd.show(screen);
    }))
}
