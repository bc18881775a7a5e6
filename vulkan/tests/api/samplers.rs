use ash::vk::{
    self, DescriptorType as Type, Format, ImageAspectFlags as Aspects, ImageLayout, ImageUsageFlags as Usage,
};

use crate::harness::{Gpu, image_2d, own};

fn linear(mode: vk::SamplerAddressMode) -> vk::SamplerCreateInfo<'static> {
    let info = vk::SamplerCreateInfo::default().mag_filter(vk::Filter::LINEAR).min_filter(vk::Filter::LINEAR);
    info.address_mode_u(mode).address_mode_v(mode).address_mode_w(mode)
}

/// The colours at some points, with eight bits a channel. The sampler is immutable, as a conversion needs.
fn sample<const N: usize>(
    gpu: &Gpu,
    view: vk::ImageView,
    info: vk::SamplerCreateInfo,
    points: [[f32; 2]; N],
) -> [[u8; 4]; N] {
    let samplers = [own!(gpu, create_sampler, destroy_sampler, info)];
    let binding = vk::DescriptorSetLayoutBinding::default().stage_flags(vk::ShaderStageFlags::COMPUTE);
    let bindings = [
        binding.descriptor_type(Type::COMBINED_IMAGE_SAMPLER).immutable_samplers(&samplers),
        binding.binding(1).descriptor_type(Type::STORAGE_BUFFER).descriptor_count(1),
    ];
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let layouts = [own!(gpu, create_descriptor_set_layout, destroy_descriptor_set_layout, info)];
    let sizes = bindings.map(|it| vk::DescriptorPoolSize { ty: it.descriptor_type, descriptor_count: 3 });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
    let pool = own!(gpu, create_descriptor_pool, destroy_descriptor_pool, info);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    let set = unsafe { gpu.allocate_descriptor_sets(&info) }.unwrap()[0];

    let (image, colors) =
        ([vk::DescriptorImageInfo::default().image_view(view).image_layout(ImageLayout::GENERAL)], gpu.buffer(&[0; N]));
    gpu.write(set, 0, Type::COMBINED_IMAGE_SAMPLER, vk::WriteDescriptorSet::default().image_info(&image));
    gpu.write(set, 1, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&colors.info()));
    let lookups = points
        .iter()
        .enumerate()
        .map(|(i, [s, t])| format!("colors[{i}] = packUnorm4x8(textureLod(picture, vec2({s:?}, {t:?}), 0));"));
    let text = format!(
        "layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer Colors {{ uint colors[]; }};
        void main() {{ {} }}",
        String::from_iter(lookups)
    );
    gpu.run(|cmd| gpu.dispatch(cmd, (layouts[0], set), &[], &text));
    std::array::from_fn(|index| colors.read()[index].to_le_bytes())
}

/// An image in the general layout, without a view.
fn bare_image(gpu: &Gpu, info: vk::ImageCreateInfo) -> vk::Image {
    let image = own!(gpu, create_image, destroy_image, info);
    unsafe { gpu.bind_image_memory(image, gpu.memory(gpu.get_image_memory_requirements(image)), 0) }.unwrap();
    let barrier = vk::ImageMemoryBarrier2::default().image(image).subresource_range(whole());
    let barriers = [barrier.new_layout(ImageLayout::GENERAL).dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
    gpu.run(|cmd| unsafe {
        gpu.cmd_pipeline_barrier2(cmd, &vk::DependencyInfo::default().image_memory_barriers(&barriers))
    });
    image
}

fn whole() -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default().aspect_mask(Aspects::COLOR).level_count(1).layer_count(1)
}

fn view_of<'a>(image: vk::Image, format: Format) -> vk::ImageViewCreateInfo<'a> {
    vk::ImageViewCreateInfo::default()
        .image(image)
        .view_type(vk::ImageViewType::TYPE_2D)
        .format(format)
        .subresource_range(whole())
}

#[test]
fn a_border_can_have_any_colour() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_2d(Format::R8G8B8A8_UNORM, 1, 1), &[0x0102_0304]);
    let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default()
        .custom_border_color(vk::ClearColorValue { float32: [0.2, 0.4, 0.6, 0.8] });
    let info = linear(vk::SamplerAddressMode::CLAMP_TO_BORDER).border_color(vk::BorderColor::FLOAT_CUSTOM_EXT);
    assert_eq!(
        sample(&gpu, image.view, info.push_next(&mut custom), [[0.5, 0.5], [2.0, 0.5]]),
        [[4, 3, 2, 1], [51, 102, 153, 204]]
    );
}

#[test]
fn reductions_leave_out_texels_without_weight() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_2d(Format::R32_SFLOAT, 2, 2), &[0.4, 0.6, 0.2, 0.8].map(f32::to_bits));
    for (mode, expected) in
        [(vk::SamplerReductionMode::MIN, [51, 102, 153]), (vk::SamplerReductionMode::MAX, [204, 153, 153])]
    {
        let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode);
        let info = linear(vk::SamplerAddressMode::REPEAT).push_next(&mut reduction);
        assert_eq!(
            sample(&gpu, image.view, info, [[0.4, 0.4], [0.4, 0.25], [0.75, 0.25]]).map(|color| color[0]),
            expected
        );
    }
}

#[test]
fn every_arrangement_of_ycbcr_gives_the_same_colours() {
    // In narrow-range BT.709: the left half is red and the right half blue, and the last texel of each row is darker.
    let (luma, cb, cr) = ([63, 63, 32, 22], [102, 240], [240, 118]);
    let (pairs, row) = ([cb[0], cr[0], cb[1], cr[1]], [luma[0], cb[0], luma[1], cr[0], luma[2], cb[1], luma[3], cr[1]]);
    let plane = |aspect, width, height, row: &[u8]| (aspect, vk::Extent3D { width, height, depth: 1 }, row.repeat(4));
    let y = plane(Aspects::PLANE_0, 4, 2, &luma);
    let cases = [
        (
            Format::G8_B8_R8_3PLANE_420_UNORM,
            vec![y.clone(), plane(Aspects::PLANE_1, 2, 1, &cb), plane(Aspects::PLANE_2, 2, 1, &cr)],
        ),
        (Format::G8_B8R8_2PLANE_420_UNORM, vec![y.clone(), plane(Aspects::PLANE_1, 2, 1, &pairs)]),
        (Format::G8_B8R8_2PLANE_422_UNORM, vec![y, plane(Aspects::PLANE_1, 2, 2, &pairs)]),
        (Format::G8B8G8R8_422_UNORM, vec![plane(Aspects::COLOR, 4, 2, &row)]),
    ];
    let gpu = Gpu::new();
    for (format, planes) in cases {
        let image = bare_image(&gpu, image_2d(format, 4, 2).usage(Usage::SAMPLED | Usage::TRANSFER_DST));
        for (aspect, extent, bytes) in planes {
            let words = gpu.buffer(&Vec::from_iter(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))));
            let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1);
            let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent);
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_buffer_to_image(cmd, words.handle, image, ImageLayout::GENERAL, &[region])
            });
        }
        let info = vk::SamplerYcbcrConversionCreateInfo::default()
            .format(format)
            .ycbcr_model(vk::SamplerYcbcrModelConversion::YCBCR_709)
            .ycbcr_range(vk::SamplerYcbcrRange::ITU_NARROW)
            .x_chroma_offset(vk::ChromaLocation::COSITED_EVEN)
            .chroma_filter(vk::Filter::LINEAR);
        let conversion = own!(gpu, create_sampler_ycbcr_conversion, destroy_sampler_ycbcr_conversion, info);
        let [mut first, mut second] = [vk::SamplerYcbcrConversionInfo::default().conversion(conversion); 2];
        let view = own!(gpu, create_image_view, destroy_image_view, view_of(image, format).push_next(&mut first));
        let info = linear(vk::SamplerAddressMode::CLAMP_TO_EDGE).push_next(&mut second);
        let colors = sample(&gpu, view, info, [0.125, 0.375, 0.625, 0.875].map(|s| [s, 0.25]));
        // The second texel lies half-way between the two chroma samples.
        assert_eq!(colors, [[255, 1, 0, 255], [146, 18, 146, 255], [1, 0, 255, 255], [0, 0, 244, 255]], "{format:?}");
    }
}

#[test]
fn blocks_that_a_shader_writes_can_be_sampled() {
    let gpu = Gpu::new();
    let flags = vk::ImageCreateFlags::MUTABLE_FORMAT
        | vk::ImageCreateFlags::BLOCK_TEXEL_VIEW_COMPATIBLE
        | vk::ImageCreateFlags::EXTENDED_USAGE;
    let image = bare_image(
        &gpu,
        image_2d(Format::BC1_RGB_UNORM_BLOCK, 8, 4).flags(flags).usage(Usage::SAMPLED | Usage::STORAGE),
    );
    let [texels, blocks] = [(Format::BC1_RGB_UNORM_BLOCK, Usage::SAMPLED), (Format::R32G32_UINT, Usage::STORAGE)].map(
        |(format, usage)| {
            let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
            own!(gpu, create_image_view, destroy_image_view, view_of(image, format).push_next(&mut usage))
        },
    );
    let set = gpu.set(&[(Type::STORAGE_IMAGE, 1)], Default::default());
    let blocks = [vk::DescriptorImageInfo::default().image_view(blocks).image_layout(ImageLayout::GENERAL)];
    gpu.write(set.1, 0, Type::STORAGE_IMAGE, vk::WriteDescriptorSet::default().image_info(&blocks));
    let text = "layout(binding = 0, rg32ui) uniform writeonly uimage2D blocks;
        void main() { imageStore(blocks, ivec2(0), uvec4(0xf800, 0, 0, 0)); imageStore(blocks, ivec2(1, 0), uvec4(0x1f, 0, 0, 0)); }";
    gpu.run(|cmd| gpu.dispatch(cmd, set, &[], text));
    let colors = sample(&gpu, texels, Default::default(), [[0.25, 0.5], [0.75, 0.5]]);
    assert_eq!(colors, [[255, 0, 0, 255], [0, 0, 255, 255]]);
}

/// Vulkan leaves this undefined, but it must not read outside the buffer.
#[test]
fn a_texel_buffer_is_zeros_to_a_sampler() {
    let gpu = Gpu::new();
    let (texels, result) = (gpu.buffer(&[u32::MAX; 4]), gpu.buffer(&[7]));
    let info = vk::BufferViewCreateInfo::default().buffer(texels.handle).format(Format::R8G8B8A8_UNORM);
    let views = [own!(gpu, create_buffer_view, destroy_buffer_view, info.range(vk::WHOLE_SIZE))];
    let set = gpu.set(&[(Type::UNIFORM_TEXEL_BUFFER, 1), (Type::STORAGE_BUFFER, 1)], Default::default());
    gpu.write(set.1, 0, Type::UNIFORM_TEXEL_BUFFER, vk::WriteDescriptorSet::default().texel_buffer_view(&views));
    gpu.write(set.1, 1, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&result.info()));
    let text = "layout(binding = 0) uniform sampler2D picture;
        layout(binding = 1) buffer Out { uint color; };
        void main() { color = packUnorm4x8(textureLod(picture, vec2(0.5), 0) + textureGather(picture, vec2(0.5))); }";
    gpu.run(|cmd| gpu.dispatch(cmd, set, &[], text));
    assert_eq!(result.read(), [0]);
}
