use ash::ext;
use ash::vk::{self, CompareOp, DynamicState as Dynamic, StencilOp};

use crate::harness::{Gpu, Graphics, RGBA8, area, image_2d};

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
