use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "volume",
    about: "rays through a 128x128x128 density texture, which end when they are opaque",
    check: Check::Image { mean: 1.0, block: 6.0 },
    steady: true,
    build,
};

const SIDE: u32 = 128;

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.fullscreen_shader(), &setup.shader(glsl!("volume.frag"))];
    let noise = setup.rng.noise();
    let density = |index: u32| {
        let at = (glam::uvec3(index % SIDE, index / SIDE % SIDE, index / SIDE / SIDE).as_vec3() + 0.5) / SIDE as f32;
        let swirl = noise.at(vec2(at.x, at.y), 8) + noise.at(vec2(at.y, at.z), 8) + noise.at(vec2(at.z, at.x), 16);
        ((swirl / 3.0 - at.distance(Vec3::splat(0.5))) * 700.0) as u8
    };
    let voxels: Vec<_> = (0..SIDE.pow(3)).map(density).collect();

    let (gpu, size) = (setup.start()?, setup.size);
    let screen = gpu.screen(size);
    let mut info =
        Gpu::image_info(vk::Format::R8_UNORM, UVec2::splat(SIDE), ImageUsage::SAMPLED | ImageUsage::TRANSFER_DST);
    (info.image_type, info.extent.depth) = (vk::ImageType::TYPE_3D, SIDE);
    let cloud = gpu.image(&info, vk::ImageViewType::TYPE_3D);
    gpu.fill_image(cloud, &[voxels]);
    let (pass, globals) = (gpu.pass(&[Attachment::new(screen).then_shown()]), gpu.uniform::<Globals>());
    let inputs = [Binding::uniform(globals.buffer), Binding::texture(cloud, gpu.clamped(vk::Filter::LINEAR))];
    let sets = [gpu.set(Stages::FRAGMENT, &inputs)];
    let pipeline = gpu.graphics(&pass, Graphics { shaders, sets: &sets, ..Graphics::flat() });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(vec3(1.0, 0.8, 1.9), size, frame)]);
        cmd.fullscreen(&pass, pipeline, &sets);
    }))
}
