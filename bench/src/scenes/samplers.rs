use crate::prelude::*;

pub const SCENE: Scene = Scene {
    name: "samplers",
    about: "a floor with anisotropic, cube, array, mirrored, bordered, gathered and BC1 lookups",
    check: Check::Image { mean: 2.5, block: 10.0 },
    steady: true,
    build,
};

const SIDE: u32 = 256;

/// BC1 blocks of one colour each, from the corner texels of the blocks of `texture`.
fn compress(texture: &Texture) -> Texture {
    let level = |(level, texels): (usize, &Vec<u8>)| {
        let side = SIDE as usize >> level;
        let corners = (0..side).step_by(4).flat_map(|y| (0..side).step_by(4).map(move |x| (y * side + x) * 4));
        let block = |at: usize| {
            let [r, g, b] = [0, 1, 2].map(|channel| u64::from(texels[at + channel]));
            ((r >> 3 << 11 | g >> 2 << 5 | b >> 3) * 0x1_0001).to_le_bytes()
        };
        corners.flat_map(block).collect()
    };
    let levels = texture.levels.iter().enumerate().map(level).collect();
    Texture { format: vk::Format::BC1_RGB_UNORM_BLOCK, size: SIDE, levels }
}

/// An image whose layers are `textures`.
fn layered(gpu: &Gpu, textures: &[Texture], view_type: vk::ImageViewType) -> Image {
    let levels: Vec<Vec<u8>> = (0..=SIDE.ilog2() as usize)
        .map(|level| textures.iter().flat_map(|texture| &texture.levels[level]).copied().collect())
        .collect();
    let info = Gpu::image_info(textures[0].format, UVec2::splat(SIDE), ImageUsage::SAMPLED | ImageUsage::TRANSFER_DST);
    let info = info.mip_levels(levels.len() as u32).array_layers(textures.len() as u32);
    let image = gpu.image(&info.flags(vk::ImageCreateFlags::CUBE_COMPATIBLE), view_type);
    gpu.fill_image(image, &levels);
    image
}

fn build(setup: &mut Setup) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.object_shader(), &setup.shader(glsl!("samplers.frag"))];
    let textures = [(); 6].map(|()| {
        let noises = [(); 3].map(|()| setup.rng.noise());
        let texel = |uv| Vec3::from(noises.map(|noise| noise.fractal(uv, 4, 3))).extend(1.0);
        Texture::mipmapped(vk::Format::R8G8B8A8_UNORM, SIDE, Vec4::ONE, texel)
    });
    let (compressed, plane) = (compress(&textures[1]), Mesh::plane());

    let gpu = setup.start_with(&[Feature::Anisotropy, Feature::Bc])?;
    let (screen, size) = (gpu.screen(setup.size), setup.size);
    let pass = gpu.pass(&[Attachment::color(screen, [0.1, 0.1, 0.12, 1.0]).then_shown()]);
    let (plane, globals, flat) = (plane.upload(&gpu), gpu.uniform::<Globals>(), gpu.texture(&textures[0]));
    type Address = vk::SamplerAddressMode;
    let info = |address| {
        Gpu::sampler_info(vk::Filter::LINEAR, address).mipmap_mode(vk::SamplerMipmapMode::LINEAR).max_lod(16.0)
    };
    let inputs = [
        Binding::uniform(globals.buffer),
        Binding::texture(flat, gpu.sampler(&info(Address::REPEAT).anisotropy_enable(true).max_anisotropy(8.0))),
        Binding::texture(layered(&gpu, &textures, vk::ImageViewType::CUBE), gpu.trilinear()),
        Binding::texture(layered(&gpu, &textures, vk::ImageViewType::TYPE_2D_ARRAY), gpu.trilinear()),
        Binding::texture(flat, gpu.sampler(&info(Address::MIRRORED_REPEAT))),
        Binding::texture(flat, gpu.sampler(&info(Address::CLAMP_TO_BORDER))),
        Binding::texture(gpu.texture(&compressed), gpu.trilinear()),
    ];
    let sets = [gpu.set(RASTER, &inputs)];
    let state = Graphics { shaders, sets: &sets, push_size: size_of::<Object>(), ..Graphics::solid() };
    let pipeline = gpu.graphics(&pass, Graphics { depth: Default::default(), ..state });

    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        globals.write(&[Globals::orbit(vec3(0.0, 5.0, 8.0), size, frame)]);
        cmd.pass(&pass, || {
            cmd.bind(pipeline, &sets);
            cmd.push(pipeline, &Object { uv_scale: 24.0, ..Object::new(Vec3::ZERO, Quat::IDENTITY, 50.0) });
            plane.draw(cmd, 1);
        });
    }))
}
