use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "smoke",
    about: "600 large textured puffs blended into an RGBA16F target, about 15 deep",
    check: Check::Image { mean: 1.5, block: 6.0 },
    steady: true,
    build,
};

const PUFFS: u32 = 600;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.shader(glsl!("smoke.vert")), &setup.shader(glsl!("smoke.frag"))];
    let show_shaders = &[&setup.fullscreen_shader(), &setup.shader(glsl!("show.frag"))];
    let (rng, size) = (&mut setup.rng, setup.size);
    let noise = rng.noise();
    let puff = Texture::mipmapped(vk::Format::R8G8B8A8_UNORM, 128, Vec4::ONE, |uv| {
        let density = noise.fractal(uv, 4, 4);
        Vec3::splat(0.4 + 0.6 * density).extend((1.0 - 2.0 * uv.distance(Vec2::splat(0.5))).max(0.0) * density)
    });
    let puffs: Vec<_> = (0..PUFFS).map(|_| [rng.vec3(-1.0, 1.0), rng.vec3(0.2, 1.2)].map(|v| v.extend(1.0))).collect();

    let gpu = setup.start()?;
    let (screen, hdr) = (gpu.screen(size), gpu.sampled_target(vk::Format::R16G16B16A16_SFLOAT, size));
    let pass = gpu.pass(&[Attachment::color(hdr, [0.05, 0.05, 0.1, 1.0]).then_sampled()]);
    let puffs = Binding::storage(gpu.upload(Usage::STORAGE_BUFFER, &puffs));
    let sets = [gpu.set(RASTER, &[puffs, Binding::texture(gpu.texture(&puff), gpu.trilinear())])];
    let state = Graphics { shaders, sets: &sets, push_size: 4, blend: Blend::ALPHA, ..Graphics::flat() };
    let pipeline = gpu.graphics(&pass, Graphics { topology: vk::PrimitiveTopology::TRIANGLE_STRIP, ..state });
    let show_pass = gpu.pass(&[Attachment::new(screen).then_shown()]);
    let show_sets = [gpu.set(Stages::FRAGMENT, &[Binding::texture(hdr, gpu.clamped(vk::Filter::NEAREST))])];
    let show = gpu.graphics(&show_pass, Graphics { shaders: show_shaders, sets: &show_sets, ..Graphics::flat() });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        cmd.pass(&pass, || {
            cmd.bind(pipeline, &sets);
            cmd.push(pipeline, &frame.time);
            cmd.draw(4, PUFFS);
        });
        cmd.fullscreen(&show_pass, show, &show_sets);
    }))
}
