use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "blits",
    about: "mipmap generation for a 2048x2048 RGBA8, sRGB and RGBA16F image, and scaled blits between formats",
    check: Check::Image { mean: 1.5, block: 6.0 },
    steady: true,
    build,
};

const SIZE: UVec2 = UVec2::splat(2048);
const LEVELS: u32 = 12;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let seed = setup.rng.word() & 0xff_ffff;
    let pixels: Vec<_> = (0..SIZE.element_product()).map(|index| blocks(index, SIZE) ^ seed).collect();

    let (gpu, size) = (setup.start()?, setup.size);
    let screen = gpu.canvas(vk::Format::R8G8B8A8_UNORM, size, 1, ImageUsage::empty());
    let chains = [vk::Format::R8G8B8A8_UNORM, vk::Format::B8G8R8A8_SRGB, vk::Format::R16G16B16A16_SFLOAT]
        .map(|format| gpu.canvas(format, SIZE, LEVELS, ImageUsage::empty()));
    let pixels = gpu.upload(Usage::empty(), &pixels);
    gpu.run(|cmd| {
        chains.into_iter().for_each(|chain| cmd.reuse(chain));
        cmd.write_image(pixels, chains[0].level(0));
        chains[1..].iter().for_each(|chain| cmd.blit(chains[0].level(0), chain.level(0), vk::Filter::NEAREST));
    });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        cmd.reuse(screen);
        cmd.clear(screen, [frame.time, 0.2, 0.4, 1.0]);
        let panel = size / UVec2::new(3, 2) - 4;
        for (column, chain) in (0..).zip(chains) {
            (1..LEVELS).for_each(|level| cmd.blit(chain.level(level - 1), chain.level(level), vk::Filter::LINEAR));
            for (row, level) in [(0, 2), (1, 5)] {
                cmd.blit(
                    chain.level(level),
                    screen.part(UVec2::new(column, row) * (panel + 4), panel),
                    vk::Filter::LINEAR,
                );
            }
        }
        cmd.show(screen);
    }))
}
