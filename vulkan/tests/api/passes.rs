use ash::vk::{
    self, AttachmentLoadOp as Load, DescriptorType as Type, ImageAspectFlags as Aspects, ImageLayout,
    SampleCountFlags as Samples,
};

use crate::harness::{Gpu, Graphics, Image, RGBA8, area, image_2d, own, usage};

const GENERAL: ImageLayout = ImageLayout::GENERAL;
const RED: [u32; 4] = [1f32.to_bits(), 0, 0, 0];
const VIEW_NUMBER: &str = "layout(location = 0) out vec4 color;
    void main() { color = unpackUnorm4x8(1 + gl_ViewIndex); }";

fn attachment(load_op: Load) -> vk::AttachmentDescription2<'static> {
    let plain = vk::AttachmentDescription2::default().format(RGBA8).samples(Samples::TYPE_1).load_op(load_op);
    plain.initial_layout(GENERAL).final_layout(GENERAL)
}

fn reference(index: u32) -> [vk::AttachmentReference2<'static>; 1] {
    [vk::AttachmentReference2::default().attachment(index).layout(GENERAL).aspect_mask(Aspects::COLOR)]
}

/// Makes a pass whose second subpass reads what the first wrote, and begins it with every attachment cleared to red.
fn begin(gpu: &Gpu, cmd: vk::CommandBuffer, info: vk::RenderPassCreateInfo2, images: &[Image]) -> vk::RenderPass {
    let dependencies = [vk::SubpassDependency2::default()
        .dst_subpass(1)
        .src_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
        .dst_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
        .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)];
    let pass = own!(gpu, create_render_pass2, destroy_render_pass, info.dependencies(&dependencies));
    let (views, extent): (Vec<_>, _) = (images.iter().map(|image| image.view).collect(), images[0].extent);
    let described = vk::FramebufferAttachmentImageInfo::default().usage(usage(RGBA8)).view_formats(&[RGBA8]);
    let described = vec![
        described.width(extent.width).height(extent.height).layer_count(images[0].range.layer_count);
        images.len()
    ];
    let mut described = vk::FramebufferAttachmentsCreateInfo::default().attachment_image_infos(&described);
    let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachment_count(images.len() as u32);
    let info = info.flags(vk::FramebufferCreateFlags::IMAGELESS).push_next(&mut described);
    let framebuffer =
        own!(gpu, create_framebuffer, destroy_framebuffer, info.width(extent.width).height(extent.height).layers(1));
    let mut views = vk::RenderPassAttachmentBeginInfo::default().attachments(&views);
    let clears = vec![vk::ClearValue { color: vk::ClearColorValue { uint32: RED } }; images.len()];
    let info = vk::RenderPassBeginInfo::default()
        .render_pass(pass)
        .framebuffer(framebuffer)
        .clear_values(&clears)
        .push_next(&mut views);
    unsafe {
        gpu.cmd_begin_render_pass(
            cmd,
            &info.render_area(area(0, 0, extent.width, extent.height)),
            vk::SubpassContents::INLINE,
        )
    };
    pass
}

#[test]
fn each_view_reads_its_layer_of_an_attachment_that_is_not_stored() {
    let gpu = Gpu::new();
    let images = [(); 2].map(|()| gpu.image(image_2d(RGBA8, 3, 1).array_layers(2)));
    let (first, second) = (reference(0), reference(1));
    let attachments = [attachment(Load::CLEAR).store_op(vk::AttachmentStoreOp::DONT_CARE), attachment(Load::DONT_CARE)];
    let subpass = vk::SubpassDescription2::default().view_mask(0b11);
    let subpasses = [subpass.color_attachments(&first), subpass.input_attachments(&first).color_attachments(&second)];
    let (set_layout, set) = gpu.set(&[(Type::INPUT_ATTACHMENT, 1)], Default::default());
    let input = [vk::DescriptorImageInfo::default().image_view(images[0].view).image_layout(GENERAL)];
    gpu.write(set, 0, Type::INPUT_ATTACHMENT, vk::WriteDescriptorSet::default().image_info(&input));
    let fragment = "layout(binding = 0, input_attachment_index = 0) uniform subpassInput before;
        layout(location = 0) out vec4 color;
        void main() { color = subpassLoad(before).grba; }";
    gpu.run(|cmd| unsafe {
        let pass = begin(
            &gpu,
            cmd,
            vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses),
            &images,
        );
        gpu.bind_graphics(
            cmd,
            &images[0],
            Graphics { fragment: VIEW_NUMBER, subpass: (pass, 0), ..Default::default() },
        );
        gpu.paint(cmd, 1, 0);
        gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE);
        gpu.bind_graphics(
            cmd,
            &images[1],
            Graphics { fragment, sets: &[set_layout], subpass: (pass, 1), ..Default::default() },
        );
        gpu.cmd_bind_descriptor_sets(cmd, vk::PipelineBindPoint::GRAPHICS, gpu.layout(&[set_layout]), 0, &[set], &[]);
        gpu.cmd_draw(cmd, 3, 1, 0, 0);
        gpu.cmd_end_render_pass(cmd);
    });
    assert_eq!(gpu.texels(&images[1]), [0xff00, 0x0100, 0xff00, 0xff00, 0x0200, 0xff00]);
}

#[test]
fn each_view_is_cleared_by_the_first_subpass_that_has_it() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_2d(RGBA8, 3, 1).array_layers(4), &[9; 12]);
    let (attachments, color) = ([attachment(Load::CLEAR)], reference(0));
    let subpasses =
        [0b0011, 0b1010].map(|mask| vk::SubpassDescription2::default().color_attachments(&color).view_mask(mask));
    let fragment = VIEW_NUMBER;
    gpu.run(|cmd| unsafe {
        let pass = begin(
            &gpu,
            cmd,
            vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses),
            &[image],
        );
        gpu.bind_graphics(cmd, &image, Graphics { fragment, subpass: (pass, 0), ..Default::default() });
        gpu.paint(cmd, 0, 0);
        gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE);
        gpu.bind_graphics(cmd, &image, Graphics { fragment, subpass: (pass, 1), ..Default::default() });
        gpu.paint(cmd, 1, 0);
        gpu.cmd_end_render_pass(cmd);
    });
    assert_eq!(gpu.texels(&image), [1, 255, 255, 2, 2, 255, 9, 9, 9, 255, 4, 255]);
}

#[test]
fn a_resumed_pass_neither_clears_again_nor_forgets_and_keeps_to_its_area() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_2d(RGBA8, 5, 1), &[9; 5]);
    let colors = [image.attachment(Some(RED))];
    let info = vk::RenderingInfo::default().render_area(area(1, 0, 3, 1)).layer_count(1).color_attachments(&colors);
    gpu.run(|cmd| unsafe {
        gpu.bind_graphics(cmd, &image, Graphics::default());
        for (x, flags) in [(1, vk::RenderingFlags::SUSPENDING), (2, vk::RenderingFlags::RESUMING)] {
            gpu.cmd_begin_rendering(cmd, &info.flags(flags));
            gpu.paint(cmd, x, x as u32);
            gpu.cmd_end_rendering(cmd);
        }
    });
    assert_eq!(gpu.texels(&image), [9, 1, 2, 255, 9]);
}

#[test]
fn a_clear_in_a_pass_falls_between_its_draws() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 4, 1));
    let clear =
        vk::ClearAttachment::default().aspect_mask(Aspects::COLOR).clear_value(image.attachment(Some(RED)).clear_value);
    gpu.run(|cmd| {
        gpu.render(cmd, &image, Default::default(), || {
            gpu.bind_graphics(cmd, &image, Graphics::default());
            (0..3).for_each(|x| gpu.paint(cmd, x, 1));
            unsafe {
                gpu.cmd_clear_attachments(
                    cmd,
                    &[clear],
                    &[vk::ClearRect::default().rect(area(1, 0, 2, 1)).layer_count(1)],
                )
            };
            gpu.paint(cmd, 2, 2);
        });
    });
    assert_eq!(gpu.texels(&image), [1, 255, 2, 0]);
}

#[test]
fn both_kinds_of_resolve_average_colours_and_take_the_first_depth() {
    const DEPTH: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
    let gpu = Gpu::new();
    let [color, depth] = [RGBA8, DEPTH].map(|format| gpu.image(image_2d(format, 2, 1).samples(Samples::TYPE_4)));
    let [in_pass, by_command, flat_depth] = [RGBA8, RGBA8, DEPTH].map(|format| gpu.image(image_2d(format, 2, 1)));
    let resolved = |from: &Image, clear, mode, to: &Image| {
        from.attachment(Some(clear)).resolve_mode(mode).resolve_image_view(to.view).resolve_image_layout(GENERAL)
    };
    let colors = [resolved(&color, RED, vk::ResolveModeFlags::AVERAGE, &in_pass)];
    let both = resolved(&depth, [0.5f32.to_bits(), 7, 0, 0], vk::ResolveModeFlags::SAMPLE_ZERO, &flat_depth);
    let info = vk::RenderingInfo::default().render_area(area(0, 0, 2, 1)).layer_count(1).color_attachments(&colors);
    let fragment = "layout(location = 0) out vec4 color; void main() { color = unpackUnorm4x8(40 * gl_SampleID); }";
    let region = vk::ImageResolve::default().src_subresource(color.layers(0)).dst_subresource(color.layers(0));
    gpu.run(|cmd| unsafe {
        gpu.cmd_begin_rendering(cmd, &info.depth_attachment(&both).stencil_attachment(&both));
        gpu.bind_graphics(
            cmd,
            &color,
            Graphics { fragment, samples: Samples::TYPE_4, depth_stencil: DEPTH, ..Default::default() },
        );
        gpu.paint(cmd, 1, 0);
        gpu.cmd_end_rendering(cmd);
        gpu.barrier(cmd);
        gpu.cmd_resolve_image(cmd, color.handle, GENERAL, by_command.handle, GENERAL, &[region.extent(color.extent)]);
    });
    assert_eq!([gpu.texels(&in_pass), gpu.texels(&by_command)], [[255, 60]; 2]);
    assert_eq!(gpu.download(&flat_depth, flat_depth.layers(0).aspect_mask(Aspects::DEPTH)), [0.5f32.to_bits(); 2]);
    assert_eq!(gpu.download(&flat_depth, flat_depth.layers(0).aspect_mask(Aspects::STENCIL))[0], 0x0707);
}

#[test]
fn queries_count_the_samples_of_their_own_draws_in_secondary_buffers_too() {
    let gpu = Gpu::new();
    let (image, copied) = (gpu.image(image_2d(RGBA8, 70, 3)), gpu.buffer(&[9; 6]));
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(3);
    let pool = own!(gpu, create_query_pool, destroy_query_pool, info);
    let rendering = vk::CommandBufferInheritanceRenderingInfo::default().color_attachment_formats(&[RGBA8]);
    let mut rendering = rendering.rasterization_samples(Samples::TYPE_1);
    let secondary =
        gpu.record(Some(&vk::CommandBufferInheritanceInfo::default().push_next(&mut rendering)), |cmd| unsafe {
            gpu.bind_graphics(cmd, &image, Graphics::default());
            for (query, instances) in [(0, 2), (1, 1)] {
                gpu.cmd_set_scissor_with_count(cmd, &[area(0, 0, 70, 3)]);
                gpu.cmd_begin_query(cmd, pool, query, vk::QueryControlFlags::PRECISE);
                gpu.cmd_draw(cmd, 3, instances, 0, 1);
                gpu.cmd_end_query(cmd, pool, query);
                gpu.paint(cmd, 0, 1);
            }
        });
    unsafe { gpu.reset_query_pool(pool, 0, 3) };
    gpu.run(|cmd| unsafe {
        let info = vk::RenderingInfo::default().flags(vk::RenderingFlags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        gpu.render(cmd, &image, info, || gpu.cmd_execute_commands(cmd, &[secondary]));
        let flags = vk::QueryResultFlags::WITH_AVAILABILITY | vk::QueryResultFlags::WAIT;
        gpu.cmd_copy_query_pool_results(cmd, pool, 0, 2, copied.handle, 4, 8, flags);
    });
    assert_eq!(copied.read(), [9, 420, 1, 210, 1, 9]);
    let mut results = [9u64; 3];
    let status = unsafe { gpu.get_query_pool_results(pool, 0, &mut results, vk::QueryResultFlags::TYPE_64) };
    assert_eq!((status, results), (Err(vk::Result::NOT_READY), [420, 210, 9]));
}

#[test]
fn a_vertex_shader_picks_the_layer_and_the_viewport() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_2d(RGBA8, 3, 1).array_layers(4), &[9; 12]);
    let vertex = "void main() {
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);
            gl_Layer = gl_InstanceIndex >> 1;
            gl_ViewportIndex = gl_InstanceIndex & 1;
        }";
    let fragment = "layout(location = 0) out vec4 color;
        void main() { color = unpackUnorm4x8(10 * gl_Layer + gl_ViewportIndex); }";
    let colors = [image.attachment(Some(RED))];
    let viewport = vk::Viewport::default().width(1.0).height(1.0).max_depth(1.0);
    let clear = vk::ClearAttachment::default().aspect_mask(Aspects::COLOR);
    gpu.run(|cmd| unsafe {
        gpu.cmd_begin_rendering(
            cmd,
            &vk::RenderingInfo::default().render_area(area(0, 0, 3, 1)).layer_count(3).color_attachments(&colors),
        );
        gpu.bind_graphics(cmd, &image, Graphics { vertex, fragment, ..Default::default() });
        gpu.cmd_set_viewport_with_count(cmd, &[viewport, viewport.width(3.0)]);
        gpu.cmd_set_scissor_with_count(cmd, &[area(0, 0, 3, 1), area(2, 0, 1, 1)]);
        gpu.cmd_draw(cmd, 3, 4, 0, 1);
        gpu.cmd_clear_attachments(
            cmd,
            &[clear],
            &[vk::ClearRect { rect: area(1, 0, 1, 1), base_array_layer: 1, layer_count: 2 }],
        );
        gpu.cmd_end_rendering(cmd);
    });
    assert_eq!(gpu.texels(&image), [255, 255, 1, 10, 0, 11, 20, 0, 255, 9, 9, 9]);
}

#[test]
fn a_target_of_one_layer_ignores_the_layer() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 1, 1));
    let vertex = "layout(location = 0) flat out int instance;
        void main() {
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);
            gl_Layer = instance = gl_InstanceIndex;
        }";
    gpu.run(|cmd| {
        gpu.bind_graphics(cmd, &image, Graphics { vertex, ..Default::default() });
        gpu.render(cmd, &image, Default::default(), || gpu.paint(cmd, 0, 3));
    });
    assert_eq!(gpu.texels(&image), [3]);
}

#[test]
fn every_sample_count_has_the_standard_locations() {
    let gpu = Gpu::new();
    // In sixteenths of a pixel.
    let patterns: [&[[u32; 2]]; 3] = [
        &[[12, 12], [4, 4]],
        &[[6, 2], [14, 6], [2, 10], [10, 14]],
        &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
    ];
    // A rectangle in pixel (x, y) of 16x16 covers the first x + 1/2 and y + 1/2 sixteenths of it.
    let vertex = "void main() {
            vec2 pixel = vec2(gl_InstanceIndex & 15, gl_InstanceIndex >> 4);
            int corner = int[](0, 1, 2, 2, 1, 3)[gl_VertexIndex];
            gl_Position = vec4((pixel + vec2(corner & 1, corner >> 1) * (pixel + 0.5) / 16.0) / 8.0 - 1.0, 0.0, 1.0);
        }";
    let fragment =
        "layout(location = 0) out vec4 color; void main() { color = unpackUnorm4x8(8 * (1 + gl_SampleID)); }";
    for pattern in patterns {
        let (count, samples) = (pattern.len() as u32, Samples::from_raw(pattern.len() as u32));
        let [color, flat] =
            [samples, Samples::TYPE_1].map(|samples| gpu.image(image_2d(RGBA8, 16, 16).samples(samples)));
        let attachment = color.attachment(Some([0; 4])).resolve_mode(vk::ResolveModeFlags::AVERAGE);
        let colors = [attachment.resolve_image_view(flat.view).resolve_image_layout(GENERAL)];
        gpu.run(|cmd| unsafe {
            gpu.cmd_begin_rendering(
                cmd,
                &vk::RenderingInfo::default().render_area(area(0, 0, 16, 16)).layer_count(1).color_attachments(&colors),
            );
            gpu.bind_graphics(cmd, &color, Graphics { vertex, fragment, samples, ..Default::default() });
            gpu.cmd_draw(cmd, 6, 256, 0, 0);
            gpu.cmd_end_rendering(cmd);
        });
        let mean = |pixel: u32| {
            let covered = (1..).zip(pattern).filter(|&(_, &[x, y])| x <= pixel % 16 && y <= pixel / 16);
            covered.map(|(number, _)| 8 * number / count).sum()
        };
        assert_eq!(gpu.texels(&flat), (0..256).map(mean).collect::<Vec<u32>>(), "{count} samples");
    }
}

#[test]
fn statistics_come_in_the_order_of_their_bits() {
    use vk::QueryPipelineStatisticFlags as Counters;

    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 8, 4));
    let counters = Counters::INPUT_ASSEMBLY_VERTICES
        | Counters::INPUT_ASSEMBLY_PRIMITIVES
        | Counters::CLIPPING_INVOCATIONS
        | Counters::FRAGMENT_SHADER_INVOCATIONS
        | Counters::COMPUTE_SHADER_INVOCATIONS;
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::PIPELINE_STATISTICS).query_count(1);
    let pool = own!(gpu, create_query_pool, destroy_query_pool, info.pipeline_statistics(counters));
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 1);
        gpu.cmd_begin_query(cmd, pool, 0, Default::default());
        gpu.bind_graphics(cmd, &image, Graphics::default());
        gpu.render(cmd, &image, Default::default(), || gpu.cmd_draw(cmd, 3, 1, 0, 0));
        let pipeline = gpu.compute(gpu.layout(&[]), "layout(local_size_x = 5) in; void main() {}");
        gpu.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, pipeline);
        gpu.cmd_dispatch(cmd, 2, 3, 1);
        gpu.cmd_end_query(cmd, pool, 0);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    let mut results = [[0u32; 6]];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut results, vk::QueryResultFlags::WITH_AVAILABILITY) }.unwrap();
    assert_eq!(results, [[3, 1, 1, 32, 30, 1]]);
}

#[test]
fn the_aspect_that_a_resolve_leaves_out_is_still_cleared() {
    use vk::ResolveModeFlags as Mode;

    const DEPTH: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;
    let gpu = Gpu::new();
    let counts = [Samples::TYPE_4, Samples::TYPE_1];
    let attachments =
        counts.map(|count| attachment(Load::CLEAR).format(DEPTH).samples(count).stencil_load_op(Load::CLEAR));
    let clears = [(0.5, 7), (0.25, 3)]
        .map(|(depth, stencil)| vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } });
    let ([source], [target]) = (reference(0), reference(1));
    for (modes, expected) in [
        ([Mode::SAMPLE_ZERO, Mode::NONE], [0.5f32.to_bits(), 3]),
        ([Mode::NONE, Mode::SAMPLE_ZERO], [0.25f32.to_bits(), 7]),
    ] {
        let images = counts.map(|count| gpu.image(image_2d(DEPTH, 1, 1).samples(count)));
        let resolve = vk::SubpassDescriptionDepthStencilResolve::default().depth_stencil_resolve_attachment(&target);
        let mut resolve = resolve.depth_resolve_mode(modes[0]).stencil_resolve_mode(modes[1]);
        let subpasses = [vk::SubpassDescription2::default().depth_stencil_attachment(&source).push_next(&mut resolve)];
        let info = vk::RenderPassCreateInfo2::default().attachments(&attachments).subpasses(&subpasses);
        let (pass, views) = (own!(gpu, create_render_pass2, destroy_render_pass, info), images.map(|image| image.view));
        let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
        let framebuffer = own!(gpu, create_framebuffer, destroy_framebuffer, info.width(1).height(1).layers(1));
        let info = vk::RenderPassBeginInfo::default().render_pass(pass).framebuffer(framebuffer).clear_values(&clears);
        gpu.run(|cmd| unsafe {
            gpu.cmd_begin_render_pass(cmd, &info.render_area(area(0, 0, 1, 1)), vk::SubpassContents::INLINE);
            gpu.cmd_end_render_pass(cmd);
        });
        let read = |aspect| gpu.download(&images[1], images[1].layers(0).aspect_mask(aspect))[0];
        assert_eq!([Aspects::DEPTH, Aspects::STENCIL].map(read), expected);
    }
}
