use ash::ext;
use ash::vk::{self, CompareOp, DynamicState as Dynamic, StencilOp};

use crate::harness::{Gpu, Graphics, RGBA8, area, image_2d, own};

#[test]
fn depth_stencil_and_culling_change_between_the_draws_of_one_pipeline() {
    const BOTH: vk::StencilFaceFlags = vk::StencilFaceFlags::FRONT_AND_BACK;
    let gpu = Gpu::new();
    let depth_stencil = vk::Format::D32_SFLOAT_S8_UINT;
    let [color, depth] = [RGBA8, depth_stencil].map(|format| gpu.image(image_2d(format, 7, 1)));
    let both = depth.attachment(Some([0.45f32.to_bits(), 0, 0, 0]));
    let dynamic = &[
        Dynamic::DEPTH_TEST_ENABLE,
        Dynamic::DEPTH_WRITE_ENABLE,
        Dynamic::DEPTH_COMPARE_OP,
        Dynamic::STENCIL_TEST_ENABLE,
        Dynamic::STENCIL_OP,
        Dynamic::CULL_MODE,
        Dynamic::FRONT_FACE,
        Dynamic::RASTERIZER_DISCARD_ENABLE,
    ];
    let draws = |cmd| unsafe {
        // State that is set before a pipeline is bound lasts, if the pipeline leaves it dynamic.
        gpu.cmd_set_depth_test_enable(cmd, true);
        gpu.cmd_set_depth_write_enable(cmd, false);
        gpu.cmd_set_depth_compare_op(cmd, CompareOp::LESS);
        gpu.cmd_set_stencil_test_enable(cmd, false);
        gpu.cmd_set_stencil_op(cmd, BOTH, StencilOp::KEEP, StencilOp::KEEP, StencilOp::KEEP, CompareOp::NEVER);
        gpu.cmd_set_cull_mode(cmd, vk::CullModeFlags::NONE);
        gpu.cmd_set_front_face(cmd, vk::FrontFace::COUNTER_CLOCKWISE);
        gpu.cmd_set_rasterizer_discard_enable(cmd, false);
        gpu.bind_graphics(cmd, &color, Graphics { dynamic, depth_stencil, ..Default::default() });
        let three = |x| [2, 3, 6].into_iter().for_each(|instance| gpu.paint(cmd, x, instance));
        three(0);
        gpu.cmd_set_depth_write_enable(cmd, true);
        three(1);
        gpu.cmd_set_depth_test_enable(cmd, false);
        three(2);
        gpu.cmd_set_cull_mode(cmd, vk::CullModeFlags::BACK);
        three(3);
        gpu.cmd_set_front_face(cmd, vk::FrontFace::CLOCKWISE);
        three(4);
        gpu.cmd_set_rasterizer_discard_enable(cmd, true);
        three(5);
        gpu.cmd_set_rasterizer_discard_enable(cmd, false);
        gpu.cmd_set_stencil_test_enable(cmd, true);
        three(6);
    };
    let info = vk::RenderingInfo::default().depth_attachment(&both).stencil_attachment(&both);
    gpu.run(|cmd| gpu.render(cmd, &color, info, || draws(cmd)));
    assert_eq!(gpu.texels(&color), [3, 2, 6, 0, 6, 0, 0]);
}

#[test]
fn strides_topologies_and_logic_operations_are_dynamic() {
    let gpu = Gpu::new();
    let extended = ext::extended_dynamic_state2::Device::new(&gpu.instance, &gpu);
    let (image, words) = (gpu.image(image_2d(RGBA8, 4, 1)), gpu.buffer(&[1, 2, 4, 8, 16, 32, 64, 128]));
    let vertex = "layout(location = 0) in int word;
        layout(location = 0) flat out int bits;
        void main() {
            bits = word;
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1 & 1) * 2.0 - 1.0, 0.0, 1.0);
        }";
    let bindings = [vk::VertexInputBindingDescription::default().input_rate(vk::VertexInputRate::INSTANCE)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32_SINT)];
    let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
    let input = input.vertex_attribute_descriptions(&attributes);
    let dynamic = &[Dynamic::VERTEX_INPUT_BINDING_STRIDE, Dynamic::PRIMITIVE_TOPOLOGY, Dynamic::LOGIC_OP_EXT];
    let draws = |cmd| unsafe {
        gpu.bind_graphics(cmd, &image, Graphics { vertex, input, dynamic, logic_op: true, ..Default::default() });
        let (list, strip) = (vk::PrimitiveTopology::TRIANGLE_LIST, vk::PrimitiveTopology::TRIANGLE_STRIP);
        for (topology, op, offset, stride) in [(strip, vk::LogicOp::OR, 0, 4), (list, vk::LogicOp::XOR, 4, 12)] {
            gpu.cmd_set_primitive_topology(cmd, topology);
            extended.cmd_set_logic_op(cmd, op);
            gpu.cmd_bind_vertex_buffers2(cmd, 0, &[words.handle], &[offset], None, Some(&[stride]));
            gpu.cmd_draw(cmd, 4, 3, 0, 0);
        }
    };
    gpu.run(|cmd| gpu.render(cmd, &image, Default::default(), || draws(cmd)));
    assert_eq!(gpu.texels(&image), [7 ^ 146, 7 ^ 146, 7, 7]);
}

#[test]
fn indirect_draws_stop_at_the_lower_of_their_two_counts() {
    let gpu = Gpu::new();
    let (image, counts, indices) = (gpu.image(image_2d(RGBA8, 3, 1)), gpu.buffer(&[2, 100]), gpu.buffer(&[9, 1, 2, 3]));
    let plain = gpu.buffer(&[1, 2, 3, 4].map(|instance| [3, 1, 0, instance, 0]).concat());
    let indexed = gpu.buffer(&[5, 6].map(|instance| [3, 1, 1, -1i32 as u32, instance]).concat());
    let draws = |cmd| unsafe {
        gpu.bind_graphics(cmd, &image, Graphics::default());
        gpu.cmd_draw_indirect_count(cmd, plain.handle, 0, counts.handle, 0, 4, 20);
        gpu.cmd_set_scissor_with_count(cmd, &[area(1, 0, 2, 1)]);
        gpu.cmd_draw_indirect_count(cmd, plain.handle, 0, counts.handle, 4, 3, 20);
        gpu.cmd_set_scissor_with_count(cmd, &[area(2, 0, 1, 1)]);
        gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT32);
        gpu.cmd_draw_indexed_indirect(cmd, indexed.handle, 0, 2, 20);
    };
    gpu.run(|cmd| gpu.render(cmd, &image, Default::default(), || draws(cmd)));
    assert_eq!(gpu.texels(&image), [2, 3, 6]);
}

#[test]
fn a_pass_may_have_more_draws_than_one_batch_holds() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 3, 1));
    let draws = |cmd| {
        gpu.bind_graphics(cmd, &image, Graphics::default());
        gpu.paint(cmd, 0, 1);
        (0..70_000).for_each(|number| gpu.paint(cmd, 1, number % 7));
    };
    gpu.run(|cmd| gpu.render(cmd, &image, Default::default(), || draws(cmd)));
    assert_eq!(gpu.texels(&image), [1, 6, 0]);
}

#[test]
fn alpha_to_one_replaces_only_alpha() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 2, 1));
    let draw = |cmd, alpha_to_one| {
        gpu.bind_graphics(cmd, &image, Graphics { alpha_to_one, ..Default::default() });
        gpu.paint(cmd, alpha_to_one.into(), 5);
    };
    gpu.run(|cmd| {
        gpu.render(cmd, &image, Default::default(), || [false, true].into_iter().for_each(|on| draw(cmd, on)))
    });
    assert_eq!(gpu.texels(&image), [5, 0xff00_0005]);
}

#[test]
fn without_attachments_each_pipeline_has_its_own_sample_count() {
    let gpu = Gpu::new();
    let size = gpu.image(image_2d(RGBA8, 5, 2));
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::OCCLUSION).query_count(4);
    let pool = own!(gpu, create_query_pool, destroy_query_pool, info);
    let unused = [vk::RenderingAttachmentInfo::default()];
    let info = vk::RenderingInfo::default().render_area(area(0, 0, 5, 2)).layer_count(1).color_attachments(&unused);
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 4);
        gpu.cmd_begin_rendering(cmd, &info);
        for (query, samples) in (0..).zip([4, 1, 8, 2].map(vk::SampleCountFlags::from_raw)) {
            let (fragment, colors) = ("void main() {}", &[vk::Format::UNDEFINED]);
            gpu.bind_graphics(cmd, &size, Graphics { fragment, colors, samples, ..Default::default() });
            gpu.cmd_begin_query(cmd, pool, query, vk::QueryControlFlags::PRECISE);
            gpu.cmd_draw(cmd, 3, 1, 0, 0);
            gpu.cmd_end_query(cmd, pool, query);
        }
        gpu.cmd_end_rendering(cmd);
    });
    let mut counts = [0u32; 4];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut counts, Default::default()) }.unwrap();
    assert_eq!(counts, [40, 10, 80, 20]);
}

#[test]
fn the_4444_formats_have_alpha_on_top() {
    let gpu = Gpu::new();
    let fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(1, 2, 3, 4) / 15.0; }";
    for (format, bits) in [(vk::Format::A4R4G4B4_UNORM_PACK16, 0x4123), (vk::Format::A4B4G4R4_UNORM_PACK16, 0x4321)] {
        let [packed, wide] = [format, RGBA8].map(|format| gpu.image(image_2d(format, 1, 1)));
        let corners = [Default::default(), vk::Offset3D { x: 1, y: 1, z: 1 }];
        let blit = vk::ImageBlit::default().src_subresource(packed.layers(0)).dst_subresource(wide.layers(0));
        let (blits, general) = ([blit.src_offsets(corners).dst_offsets(corners)], vk::ImageLayout::GENERAL);
        gpu.run(|cmd| unsafe {
            gpu.bind_graphics(cmd, &packed, Graphics { fragment, colors: &[format], ..Default::default() });
            gpu.render(cmd, &packed, Default::default(), || gpu.paint(cmd, 0, 0));
            gpu.barrier(cmd);
            gpu.cmd_blit_image(cmd, packed.handle, general, wide.handle, general, &blits, vk::Filter::NEAREST);
        });
        assert_eq!([gpu.texels(&packed), gpu.texels(&wide)], [[bits], [0x4433_2211]]);
    }
}

#[test]
fn a_viewport_can_cover_the_largest_image_or_hang_over_either_end() {
    let gpu = Gpu::new();
    let limits = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.limits;
    let size = limits.max_image_dimension2_d;
    assert!(limits.max_viewport_dimensions.iter().all(|&limit| limit >= size));
    for [width, height] in [[size, 1], [1, size]] {
        let image = gpu.image(image_2d(RGBA8, width, height));
        let whole = vk::Viewport::default().width(size as f32).height(size as f32).max_depth(1.0);
        let draws = |cmd| unsafe {
            gpu.bind_graphics(cmd, &image, Graphics::default());
            for (instance, shift) in (1..).zip([0.0, 1.0 - size as f32, size as f32 - 1.0]) {
                gpu.cmd_set_viewport_with_count(cmd, &[if width > 1 { whole.x(shift) } else { whole.y(shift) }]);
                gpu.cmd_draw(cmd, 3, 1, 0, instance);
            }
        };
        gpu.run(|cmd| gpu.render(cmd, &image, Default::default(), || draws(cmd)));
        assert!(gpu.texels(&image) == [&[2][..], &vec![1; size as usize - 2], &[3]].concat(), "{width}x{height}");
    }
}

#[test]
fn a_point_stops_at_the_largest_size_and_at_the_viewport() {
    let gpu = Gpu::new();
    let largest = unsafe { gpu.instance.get_physical_device_properties(gpu.physical) }.limits.point_size_range[1];
    let image = gpu.image(image_2d(RGBA8, 2 * largest as u32, 1));
    let vertex = "void main() { gl_Position = vec4(0.0, 0.0, 0.0, 1.0); gl_PointSize = 1e6; }";
    let fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(1.0); }";
    for (width, expected) in [(2.0 * largest, largest as usize), (10.0, 10)] {
        let draw = |cmd| unsafe {
            let topology = vk::PrimitiveTopology::POINT_LIST;
            gpu.bind_graphics(cmd, &image, Graphics { vertex, fragment, topology, ..Default::default() });
            gpu.cmd_set_viewport_with_count(cmd, &[vk::Viewport::default().width(width).height(1.0)]);
            gpu.cmd_draw(cmd, 1, 1, 0, 0);
        };
        gpu.run(|cmd| gpu.render(cmd, &image, Default::default(), || draw(cmd)));
        assert_eq!(gpu.texels(&image).iter().filter(|&&texel| texel != 0).count(), expected);
    }
}

#[test]
fn a_condition_skips_draws_and_clears() {
    let gpu = Gpu::new();
    let functions = ext::conditional_rendering::Device::new(&gpu.instance, &gpu).fp().clone();
    let (image, words) = (gpu.image(image_2d(RGBA8, 8, 1)), gpu.buffer(&[0, 256]));
    let draws = |cmd| unsafe {
        for case in 0..4 {
            let flags = vk::ConditionalRenderingFlagsEXT::from_raw(case / 2);
            let info = vk::ConditionalRenderingBeginInfoEXT::default().buffer(words.handle).flags(flags);
            (functions.cmd_begin_conditional_rendering_ext)(cmd, &info.offset(u64::from(case % 2 * 4)));
            gpu.paint(cmd, case as i32, 1);
            let clear_value = vk::ClearValue { color: vk::ClearColorValue { float32: [1.0, 0.0, 0.0, 0.0] } };
            let clear =
                vk::ClearAttachment { aspect_mask: vk::ImageAspectFlags::COLOR, color_attachment: 0, clear_value };
            gpu.cmd_clear_attachments(
                cmd,
                &[clear],
                &[vk::ClearRect::default().rect(area(4 + case as i32, 0, 1, 1)).layer_count(1)],
            );
            (functions.cmd_end_conditional_rendering_ext)(cmd);
        }
    };
    gpu.run(|cmd| {
        gpu.bind_graphics(cmd, &image, Graphics::default());
        gpu.render(cmd, &image, Default::default(), || draws(cmd));
    });
    assert_eq!(gpu.texels(&image), [0, 1, 1, 0, 0, 255, 255, 0]);
}

#[test]
fn instances_share_attributes_by_their_divisor() {
    let gpu = Gpu::new();
    let (image, words) = (gpu.image(image_2d(RGBA8, 6, 1)), gpu.buffer(&[1, 2, 3, 4, 5, 6, 7, 8]));
    let vertex = "layout(location = 0) in int word;
        layout(location = 0) flat out int bits;
        void main() { bits = word; gl_PointSize = 1; gl_Position = vec4((gl_InstanceIndex - 3.5) / 3, 0, 0, 1); }";
    let bindings = [vk::VertexInputBindingDescription::default().stride(4).input_rate(vk::VertexInputRate::INSTANCE)];
    let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32_SINT)];
    for (divisor, expected) in [(0, [2; 6]), (4, [2, 2, 2, 2, 3, 3])] {
        let divisors = [vk::VertexInputBindingDivisorDescriptionKHR { binding: 0, divisor }];
        let mut divisors =
            vk::PipelineVertexInputDivisorStateCreateInfoKHR::default().vertex_binding_divisors(&divisors);
        let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
        let input = input.vertex_attribute_descriptions(&attributes).push_next(&mut divisors);
        let graphics = Graphics { vertex, input, topology: vk::PrimitiveTopology::POINT_LIST, ..Default::default() };
        gpu.run(|cmd| unsafe {
            gpu.bind_graphics(cmd, &image, graphics);
            gpu.cmd_bind_vertex_buffers(cmd, 0, &[words.handle], &[0]);
            gpu.render(cmd, &image, Default::default(), || gpu.cmd_draw(cmd, 1, 6, 0, 1));
        });
        assert_eq!(gpu.texels(&image), expected);
    }
}

#[test]
fn opengl_conventions_hold_in_whole_and_in_linked_pipelines() {
    let gpu = Gpu::new();
    let image = gpu.image(image_2d(RGBA8, 4, 1));
    // z is -1.5, -0.5, 0.5 and 1.5 at the four pixels.
    let vertex = "layout(location = 0) flat out int number;
        void main() {
            number = gl_VertexIndex + 1;
            gl_Position.xy = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0;
            gl_Position.zw = vec2(2 * gl_Position.x, 1);
        }";
    for linked in [false, true] {
        let plain = || Graphics { vertex, linked, ..Default::default() };
        let cases = [
            (plain(), [0, 0, 1, 0]),
            (Graphics { symmetric_depth: true, ..plain() }, [0, 1, 1, 0]),
            (Graphics { depth_clip: false, ..plain() }, [1; 4]),
            (Graphics { provoking: vk::ProvokingVertexModeEXT::LAST_VERTEX, ..plain() }, [0, 0, 3, 0]),
        ];
        for (graphics, expected) in cases {
            gpu.run(|cmd| {
                gpu.bind_graphics(cmd, &image, graphics);
                gpu.render(cmd, &image, Default::default(), || unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) });
            });
            assert_eq!(gpu.texels(&image), expected, "linked: {linked}");
        }
    }
}

#[test]
fn many_draws_count_themselves_and_colours_can_be_switched_off() {
    let gpu = Gpu::new();
    let many = ext::multi_draw::Device::new(&gpu.instance, &gpu).fp().clone();
    let writes = ext::color_write_enable::Device::new(&gpu.instance, &gpu).fp().clone();
    let image = gpu.image(image_2d(RGBA8, 4, 1));
    let vertex = "layout(location = 0) flat out int number;
        void main() { number = 1 + gl_DrawID; gl_PointSize = 1; gl_Position = vec4((gl_VertexIndex - 1.5) / 2, 0, 0, 1); }";
    let (topology, dynamic) = (vk::PrimitiveTopology::POINT_LIST, &[Dynamic::COLOR_WRITE_ENABLE_EXT]);
    let draws = [(2, 2), (9, 9), (0, 1)]
        .map(|(first_vertex, vertex_count)| vk::MultiDrawInfoEXT { first_vertex, vertex_count });
    gpu.run(|cmd| unsafe {
        gpu.bind_graphics(cmd, &image, Graphics { vertex, topology, dynamic, ..Default::default() });
        gpu.render(cmd, &image, Default::default(), || {
            (writes.cmd_set_color_write_enable_ext)(cmd, 1, &vk::TRUE);
            (many.cmd_draw_multi_ext)(cmd, 2, draws.as_ptr(), 1, 0, 16);
            (writes.cmd_set_color_write_enable_ext)(cmd, 1, &vk::FALSE);
            gpu.cmd_draw(cmd, 4, 1, 0, 0);
        });
    });
    assert_eq!(gpu.texels(&image), [2, 0, 1, 1]);
}

#[test]
fn exported_depth_and_stencil_resolve_in_every_mode() {
    use vk::ResolveModeFlags as Mode;

    let gpu = Gpu::new();
    let (depth_stencil, samples) = (vk::Format::D32_SFLOAT_S8_UINT, vk::SampleCountFlags::TYPE_4);
    let [color, planes] = [RGBA8, depth_stencil].map(|format| gpu.image(image_2d(format, 1, 1).samples(samples)));
    let resolved = gpu.image(image_2d(depth_stencil, 1, 1));
    let fragment = "void main() { gl_FragStencilRefARB = int[](3, 1, 8, 4)[gl_SampleID]; gl_FragDepth = int[](3, 1, 8, 4)[gl_SampleID] / 8.0; }";
    let dynamic = &[
        Dynamic::DEPTH_TEST_ENABLE,
        Dynamic::DEPTH_WRITE_ENABLE,
        Dynamic::DEPTH_COMPARE_OP,
        Dynamic::STENCIL_TEST_ENABLE,
        Dynamic::STENCIL_OP,
        Dynamic::STENCIL_WRITE_MASK,
    ];
    let cases = [
        ([Mode::MIN, Mode::MAX], 0.125, 8),
        ([Mode::MAX, Mode::SAMPLE_ZERO], 1.0, 3),
        ([Mode::AVERAGE, Mode::MIN], 0.5, 1),
    ];
    for (modes, depth, stencil) in cases {
        let both = planes
            .attachment(Some([0; 4]))
            .resolve_image_view(resolved.view)
            .resolve_image_layout(vk::ImageLayout::GENERAL);
        let attachments = modes.map(|mode| both.resolve_mode(mode));
        gpu.run(|cmd| unsafe {
            let (faces, replace) = (vk::StencilFaceFlags::FRONT_AND_BACK, StencilOp::REPLACE);
            gpu.bind_graphics(
                cmd,
                &color,
                Graphics { fragment, dynamic, samples, depth_stencil, ..Default::default() },
            );
            gpu.cmd_set_depth_test_enable(cmd, true);
            gpu.cmd_set_depth_write_enable(cmd, true);
            gpu.cmd_set_depth_compare_op(cmd, CompareOp::ALWAYS);
            gpu.cmd_set_stencil_test_enable(cmd, true);
            gpu.cmd_set_stencil_op(cmd, faces, replace, replace, replace, CompareOp::ALWAYS);
            gpu.cmd_set_stencil_write_mask(cmd, faces, 0xff);
            let info =
                vk::RenderingInfo::default().depth_attachment(&attachments[0]).stencil_attachment(&attachments[1]);
            gpu.render(cmd, &color, info, || gpu.paint(cmd, 0, 0));
        });
        let plane = |aspect| gpu.download(&resolved, resolved.layers(0).aspect_mask(aspect))[0];
        assert_eq!(
            (f32::from_bits(plane(vk::ImageAspectFlags::DEPTH)), plane(vk::ImageAspectFlags::STENCIL)),
            (depth, stencil)
        );
    }
}
