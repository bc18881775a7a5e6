use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "passes",
    about: "300 render passes of 64x64 pixels, each reading the one before",
    check: Check::Image { mean: 1.0, block: 6.0 },
    steady: true,
    build,
};

const PASSES: usize = 300;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (vertex, seed) = (setup.fullscreen_shader(), setup.rng.word());
    let [step, show] = [glsl!("passes.frag"), glsl!("show.frag")].map(|source| setup.shader(source));

    let gpu = setup.start()?;
    let (screen, nearest) = (gpu.screen(UVec2::splat(256)), gpu.clamped(vk::Filter::NEAREST));
    let images = [(); 2].map(|()| gpu.sampled_target(vk::Format::R8G8B8A8_UNORM, UVec2::splat(64)));
    let passes = images.map(|image| gpu.pass(&[Attachment::color(image, [0.0; 4]).then_sampled()]));
    let sets = images.map(|image| [gpu.set(Stages::FRAGMENT, &[Binding::texture(image, nearest)])]);
    let show_pass = gpu.pass(&[Attachment::new(screen).then_shown()]);
    let [step, show] = [(&passes[0], &step), (&show_pass, &show)].map(|(pass, shader)| {
        gpu.graphics(pass, Graphics { shaders: &[&vertex, shader], sets: &sets[0], push_size: 4, ..Graphics::flat() })
    });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        cmd.pass(&passes[1], || {});
        for index in 0..PASSES {
            cmd.push(step, &hash(seed ^ hash(frame.index) ^ index as u32));
            cmd.fullscreen(&passes[index % 2], step, &sets[1 - index % 2]);
        }
        cmd.fullscreen(&show_pass, show, &sets[1 - PASSES % 2]);
    }))
}
