//! A picture that is uploaded and shown once in each frame, which is the worst case for decoding at upload.

use ash::Device;

use crate::prelude::*;

const SIZE: UVec2 = UVec2::new(1024, 512);

pub const BC7: Scene = Scene {
    name: "bc7",
    about: "a BC7 texture, uploaded and shown in each frame",
    check: Check::Image { mean: 2.0, block: 8.0 },
    steady: true,
    // The lowest set bit of a block is its mode.
    build: |setup| build(setup, Feature::Bc, vk::Format::BC7_UNORM_BLOCK, |bits| (bits | 1) << (bits >> 125)),
};

pub const ETC2: Scene = Scene {
    name: "etc2",
    about: "an ETC2 texture, uploaded and shown in each frame",
    build: |setup| build(setup, Feature::Etc2, vk::Format::ETC2_R8G8B8A8_UNORM_BLOCK, |bits| bits),
    ..BC7
};

pub const ASTC: Scene = Scene {
    name: "astc",
    about: "an ASTC texture, uploaded and shown in each frame",
    // Random blocks are mostly invalid. These have 4x4 weights of two bits, and one pair of RGB endpoints.
    build: |setup| build(setup, Feature::Astc, vk::Format::ASTC_4X4_UNORM_BLOCK, |bits| bits << 17 | 8 << 13 | 0x42),
    ..BC7
};

pub const VIDEO: Scene = Scene {
    name: "video",
    about: "a 4:2:0 picture in two planes, uploaded, converted and shown in each frame",
    // Luma and chroma stay within the narrow range.
    build: |setup| build(setup, Feature::Ycbcr, NV12, |bits| (bits & (BYTES * 0x7f)) + BYTES * 0x40),
    ..BC7
};

const NV12: vk::Format = vk::Format::G8_B8R8_2PLANE_420_UNORM;
const BYTES: u128 = u128::MAX / 0xff;

/// `block` makes sixteen valid bytes of random ones.
fn build(
    setup: &mut Setup,
    feature: Feature,
    format: vk::Format,
    block: fn(u128) -> u128,
) -> Result<Workload, Unsupported> {
    let shaders = &[&setup.fullscreen_shader(), &setup.shader(glsl!("show.frag"))];
    let blocks = Vec::from_iter(
        (0..SIZE.element_product() / 8).map(|_| block(bytemuck::cast([(); 4].map(|()| setup.rng.word())))),
    );

    let gpu = setup.start_with(&[feature])?;
    let (screen, bytes) = (gpu.screen(setup.size), gpu.upload(Usage::empty(), &blocks));
    let (picture, binding) = picture(&gpu, format);
    let (pass, sets) = (gpu.pass(&[Attachment::new(screen).then_shown()]), [gpu.set(RASTER, &[binding])]);
    let pipeline = gpu.graphics(&pass, Graphics { shaders, sets: &sets, ..Graphics::flat() });

    let part = |aspect, size: UVec2, offset: u32| {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layers).buffer_offset(offset.into());
        region.image_extent(vk::Extent3D { width: size.x, height: size.y, depth: 1 })
    };
    let regions = match format {
        NV12 => vec![
            part(vk::ImageAspectFlags::PLANE_0, SIZE, 0),
            part(vk::ImageAspectFlags::PLANE_1, SIZE / 2, SIZE.element_product()),
        ],
        _ => vec![part(vk::ImageAspectFlags::COLOR, SIZE, 0)],
    };
    Ok(Workload::image(gpu, screen, move |cmd, frame| {
        let shift = u64::from(hash(frame.index) % 1024 * 16);
        let regions = Vec::from_iter(regions.iter().map(|it| it.buffer_offset(it.buffer_offset + shift)));
        cmd.reuse(picture);
        unsafe {
            cmd.device.cmd_copy_buffer_to_image(
                cmd.handle,
                bytes.handle,
                picture.handle,
                vk::ImageLayout::GENERAL,
                &regions,
            )
        };
        cmd.wait();
        cmd.fullscreen(&pass, pipeline, &sets);
    }))
}

fn picture(gpu: &Gpu, format: vk::Format) -> (Image, Binding) {
    let info = Gpu::image_info(format, SIZE, ImageUsage::SAMPLED | ImageUsage::TRANSFER_DST);
    let view = vk::ImageViewCreateInfo::default().view_type(vk::ImageViewType::TYPE_2D);
    let sampler = Gpu::sampler_info(vk::Filter::LINEAR, vk::SamplerAddressMode::CLAMP_TO_EDGE);
    let describe = |image: Image, sampler: vk::SamplerCreateInfo| vk::DescriptorImageInfo {
        sampler: gpu.sampler(&sampler),
        image_view: image.view,
        image_layout: vk::ImageLayout::GENERAL,
    };
    if format != NV12 {
        let image = gpu.image_with_view(&info, view);
        return (image, Binding::Image(vk::DescriptorType::COMBINED_IMAGE_SAMPLER, describe(image, sampler)));
    }
    let conversion = vk::SamplerYcbcrConversionCreateInfo::default()
        .format(format)
        .ycbcr_model(vk::SamplerYcbcrModelConversion::YCBCR_709)
        .ycbcr_range(vk::SamplerYcbcrRange::ITU_NARROW)
        .x_chroma_offset(vk::ChromaLocation::MIDPOINT)
        .y_chroma_offset(vk::ChromaLocation::MIDPOINT)
        .chroma_filter(vk::Filter::LINEAR);
    let conversion = unsafe { gpu.device.create_sampler_ycbcr_conversion(&conversion, None) };
    let conversion = gpu.own(conversion, Device::destroy_sampler_ycbcr_conversion);
    let [mut for_view, mut for_sampler] = [vk::SamplerYcbcrConversionInfo::default().conversion(conversion); 2];
    let image = gpu.image_with_view(&info, view.push_next(&mut for_view));
    (image, Binding::Converted(describe(image, sampler.push_next(&mut for_sampler))))
}
