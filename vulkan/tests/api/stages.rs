use ash::ext;
use ash::vk::{self, DescriptorType as Type, PrimitiveTopology as Topology};
use vulkan_softlane::Config;

use crate::harness::{Gpu, Graphics, RGBA8, area, image_2d};

/// These three stages each append a digit to the number that the fragment shader writes.
const CONTROL: &str = "layout(vertices = 3) out;
    layout(location = 0) out int digits[];
    void main() {
        digits[gl_InvocationID] = 10 * gl_PatchVerticesIn + gl_ViewIndex;
        gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
        gl_TessLevelOuter = float[](1, 1, 1, 1);
        gl_TessLevelInner = float[](1, 1);
    }";
const EVALUATION: &str = "layout(triangles) in;
    layout(location = 0) in int before[];
    layout(location = 0) flat out int digits;
    void main() {
        digits = 10 * before[0] + gl_ViewIndex;
        gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
    }";
const GEOMETRY: &str = "layout(triangles) in;
    layout(triangle_strip, max_vertices = 3) out;
    layout(location = 0) in int before[];
    layout(location = 0) flat out int digits;
    void main() {
        for (int corner = 0; corner < 3; corner++) {
            digits = 10 * before[0] + gl_ViewIndex;
            gl_Position = gl_in[corner].gl_Position;
            EmitVertex();
        }
    }";

fn tessellated<'a>() -> Graphics<'a> {
    Graphics { tessellation: Some([CONTROL, EVALUATION]), topology: Topology::PATCH_LIST, ..Default::default() }
}

#[test]
fn tessellation_and_geometry_shaders_run_for_each_view() {
    let gpu = Gpu::new();
    let (image, view_mask) = (gpu.image_of(image_2d(RGBA8, 1, 1).array_layers(3), &[9; 3]), 0b101);
    gpu.run(|cmd| {
        gpu.bind_graphics(cmd, &image, Graphics { geometry: Some(GEOMETRY), view_mask, ..tessellated() });
        gpu.render(cmd, &image, vk::RenderingInfo::default().view_mask(view_mask), || gpu.paint(cmd, 0, 0));
    });
    assert_eq!(gpu.texels(&image), [3000, 9, 3222]);
}

#[test]
fn the_patch_size_changes_between_draws() {
    let gpu = Gpu::new();
    let extended = ext::extended_dynamic_state2::Device::new(&gpu.instance, &gpu);
    let (image, dynamic) = (gpu.image(image_2d(RGBA8, 3, 1)), &[vk::DynamicState::PATCH_CONTROL_POINTS_EXT]);
    let draws = |cmd| unsafe {
        gpu.bind_graphics(cmd, &image, Graphics { dynamic, ..tessellated() });
        for (x, size) in (0..).zip([4, 32, 3]) {
            extended.cmd_set_patch_control_points(cmd, size);
            gpu.cmd_set_scissor_with_count(cmd, &[area(x, 0, 1, 1)]);
            gpu.cmd_draw(cmd, size, 1, 0, 0);
        }
    };
    gpu.run(|cmd| gpu.render(cmd, &image, Default::default(), || draws(cmd)));
    assert_eq!(gpu.texels(&image), [400, 3200, 300]);
}

#[test]
fn what_cannot_be_drawn_is_refused_at_creation() {
    let gpu = Gpu::new();
    for graphics in [
        Graphics { topology: Topology::PATCH_LIST, ..Default::default() },
        Graphics { topology: Topology::TRIANGLE_LIST, ..tessellated() },
    ] {
        assert_eq!(gpu.graphics(graphics), Err(vk::Result::ERROR_UNKNOWN));
    }
}

#[test]
fn attributes_may_have_64_bit_channels() {
    let gpu = Gpu::new();
    let numbers =
        [0.0, 1.0, 2.0, 3.0, 4.0 + 1e-12].map(|number: f64| [number.to_bits() as u32, (number.to_bits() >> 32) as u32]);
    let (image, buffer) = (gpu.image(image_2d(RGBA8, 1, 1)), gpu.buffer(numbers.as_flattened()));
    let vertex = "layout(location = 0) in dvec3 three;
        layout(location = 2) in double one;
        layout(location = 0) flat out int digits;
        void main() {
            digits = int(dot(three, dvec3(1000, 100, 10)) + (one - 4.0) * 7.5e12);
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);
        }";
    let attribute =
        |location, format, offset| vk::VertexInputAttributeDescription { location, binding: 0, format, offset };
    let attributes = [attribute(0, vk::Format::R64G64B64_SFLOAT, 8), attribute(2, vk::Format::R64_SFLOAT, 32)];
    let bindings = [vk::VertexInputBindingDescription::default()];
    let input = vk::PipelineVertexInputStateCreateInfo::default().vertex_binding_descriptions(&bindings);
    let input = input.vertex_attribute_descriptions(&attributes);
    gpu.run(|cmd| {
        gpu.bind_graphics(cmd, &image, Graphics { vertex, input, ..Default::default() });
        unsafe { gpu.cmd_bind_vertex_buffers(cmd, 0, &[buffer.handle], &[0]) };
        gpu.render(cmd, &image, Default::default(), || gpu.paint(cmd, 0, 0));
    });
    assert_eq!(gpu.texels(&image), [1237]);
}

#[test]
fn every_stage_has_the_subgroup_size_that_is_reported() {
    let vertex = "layout(location = 0) flat out uint size;
        void main() {
            size = subgroupMax(gl_SubgroupSize);
            gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);
        }";
    let fragment = "layout(location = 0) flat in uint size;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(size, subgroupMax(gl_SubgroupSize), floor(gl_FragCoord.xy)) / 255.0; }";
    let compute = "layout(local_size_x = 128) in;
        layout(binding = 0) buffer Out { uint results[]; };
        void main() { results[gl_LocalInvocationIndex] = 1000 * gl_SubgroupID + subgroupInclusiveAdd(1u); }";
    for wanted in [8, 16, 32, 64] {
        let gpu = Gpu::with(Some(Config { subgroup_size: Some(wanted), ..Config::from_env().unwrap() }), None);
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups);
        unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
        let size = subgroups.subgroup_size;
        assert!(size == wanted || std::env::var_os("SOFTLANE_TEST_LOADER").is_some());

        let (image, out) = (gpu.image(image_2d(RGBA8, 70, 21)), gpu.buffer(&[0; 128]));
        let set = gpu.set(&[(Type::STORAGE_BUFFER, 1)], Default::default());
        gpu.write(set.1, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&out.info()));
        gpu.run(|cmd| {
            gpu.dispatch(cmd, set, &[], compute);
            gpu.bind_graphics(cmd, &image, Graphics { vertex, fragment, ..Default::default() });
            gpu.render(cmd, &image, Default::default(), || unsafe { gpu.cmd_draw(cmd, 3, 30, 0, 0) });
        });
        assert_eq!(out.read(), Vec::from_iter((0..128).map(|index| index / size * 1000 + index % size + 1)));
        let pixel = |index: u32| u32::from_le_bytes([size, size, index % 70, index / 70].map(|byte| byte as u8));
        assert_eq!(gpu.texels(&image), Vec::from_iter((0..70 * 21).map(pixel)));
    }
    assert!(Config { subgroup_size: Some(24), ..Config::default() }.check().is_err());
}

#[test]
fn a_stage_with_far_too_many_outputs_is_refused() {
    let outputs = (1..4).map(|n| format!("layout(location = {}) out vec4 many{n}[256];", 256 * n));
    let vertex =
        &(String::from_iter(outputs) + "void main() { many1[0] = many2[0] = many3[0] = gl_Position = vec4(1); }");
    assert_eq!(Gpu::new().graphics(Graphics { vertex, ..Default::default() }), Err(vk::Result::ERROR_UNKNOWN));
}
