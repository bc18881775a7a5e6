use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "stereo",
    about: "two views of 3,000 indirect draws in one call, whose textures come from an array of 64",
    check: Check::Image { mean: 2.0, block: 8.0 },
    steady: true,
    build,
};

const DRAWS: u32 = 3000;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.shader(glsl!("stereo.vert")), &setup.shader(glsl!("stereo.frag"))];
    let showing = &[&setup.fullscreen_shader(), &setup.shader(glsl!("stereo_show.frag"))];
    let textures = [(); 64].map(|()| {
        let (noise, color) = (setup.rng.noise(), setup.rng.vec3(0.3, 1.0));
        Texture::albedo(64, |uv| (color * noise.at(uv, 4)).extend(1.0))
    });
    let (cube, objects) = (Mesh::cube(), Vec::from_iter((0..DRAWS).map(|_| Object::in_view(&mut setup.rng, 0.02))));
    let draws = Vec::from_iter((0..DRAWS).map(|instance| [cube.indices.len() as u32, 1, 0, 0, instance]));

    let gpu = setup.start_with(&[
        Feature::FirstInstance,
        Feature::MultiDraw,
        Feature::Multiview,
        Feature::NonUniformTextures,
    ])?;
    let (screen, size) = (gpu.screen(setup.size), setup.size);
    let layers = |format, usage| {
        gpu.image(
            &Gpu::image_info(format, size / UVec2::new(2, 1), usage).array_layers(2),
            vk::ImageViewType::TYPE_2D_ARRAY,
        )
    };
    let eyes = layers(screen.format, ImageUsage::COLOR_ATTACHMENT | ImageUsage::SAMPLED);
    let depth = layers(vk::Format::D32_SFLOAT, ImageUsage::DEPTH_STENCIL_ATTACHMENT);
    let pass = gpu.pass(&[Attachment::color(eyes, [0.1, 0.12, 0.16, 1.0]).then_sampled(), Attachment::depth(depth)]);
    let (cube, globals, sampler) = (cube.upload(&gpu), gpu.uniform::<Globals>(), gpu.trilinear());
    let (objects, draws) = (gpu.upload(Usage::STORAGE_BUFFER, &objects), gpu.upload(Usage::INDIRECT_BUFFER, &draws));
    let textures = textures.each_ref().map(|texture| Binding::texture(gpu.texture(texture), sampler));
    let sets =
        [gpu.set_of_arrays(RASTER, &[&[Binding::uniform(globals.buffer)], &[Binding::storage(objects)], &textures])];
    let pipeline = gpu.graphics(&pass, Graphics { shaders, sets: &sets, ..Graphics::solid() });

    let last_pass = gpu.pass(&[Attachment::new(screen).then_shown()]);
    let last_sets = [gpu.set(RASTER, &[Binding::texture(eyes, gpu.clamped(vk::Filter::NEAREST))])];
    let show = gpu.graphics(&last_pass, Graphics { shaders: showing, sets: &last_sets, ..Graphics::flat() });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(Vec3::Z * 10.0, size, frame)]);
        cmd.pass(&pass, || {
            cmd.bind(pipeline, &sets);
            cube.bind(cmd);
            unsafe { cmd.device.cmd_draw_indexed_indirect(cmd.handle, draws.handle, 0, DRAWS, 20) };
        });
        cmd.fullscreen(&last_pass, show, &last_sets);
    }))
}
