use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "copies",
    about: "clears, a buffer fill, and copies between buffers and images, whole and in 200 small parts",
    check: Check::Image { mean: 0.01, block: 0.01 },
    steady: true,
    build,
};

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let (rng, size) = (&mut setup.rng, setup.size);
    let pixels: Vec<_> = (0..size.element_product()).map(|index| blocks(index, size)).collect();
    let patch = size / 16;
    let mut spot = || (rng.vec2(0.0, 1.0) * (size - patch).as_vec2()).as_uvec2();
    let moves: Vec<_> = (0..200).map(|_| [spot(), spot()]).collect();

    let gpu = setup.start()?;
    let [picture, backdrop, screen] =
        [(); 3].map(|()| gpu.canvas(vk::Format::R8G8B8A8_UNORM, size, 1, ImageUsage::empty()));
    let (source, scratch) = (gpu.upload(Usage::empty(), &pixels), gpu.buffer(Usage::empty(), pixels.len() * 4));

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        [picture, backdrop, screen].into_iter().for_each(|image| cmd.reuse(image));
        cmd.wait();
        cmd.copy_buffer(source, scratch);
        cmd.wait();
        cmd.zero(scratch, pixels.len() & !3);
        cmd.write_image(scratch, picture.level(0));
        cmd.clear(backdrop, [(frame.time * 255.0).round() / 255.0, 0.2, 0.4, 1.0]);
        for &[from, to] in &moves {
            cmd.copy_image(picture.part(from, patch), backdrop.part(to, patch));
        }
        cmd.copy_image(backdrop.level(0), picture.level(0));
        cmd.read_image(picture.level(0), scratch);
        cmd.write_image(scratch, screen.level(0));
        cmd.show(screen);
    }))
}
