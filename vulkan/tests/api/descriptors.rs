use ash::khr;
use ash::vk::{
    self, DescriptorBindingFlags as Flags, DescriptorType as Type, PipelineBindPoint as Point,
    WriteDescriptorSet as Write,
};

use crate::harness::{Buffer, Gpu, Image, RGBA8, image_2d, own};

fn part(buffer: Buffer, offset: u64, range: u64) -> vk::DescriptorBufferInfo {
    vk::DescriptorBufferInfo { buffer: buffer.handle, offset, range }
}

fn sampled(image: &Image) -> vk::DescriptorImageInfo {
    vk::DescriptorImageInfo::default().image_view(image.view).image_layout(vk::ImageLayout::GENERAL)
}

/// Set 0 for a shader whose binding 0 is `out`.
fn set_with_output(
    gpu: &Gpu,
    out: Buffer,
    others: &[(Type, u32)],
    flags: Flags,
) -> (vk::DescriptorSetLayout, vk::DescriptorSet) {
    let set = gpu.set(&[&[(Type::STORAGE_BUFFER, 1)], others].concat(), flags);
    gpu.write(set.1, 0, Type::STORAGE_BUFFER, Write::default().buffer_info(&out.info()));
    set
}

const OUT: &str = "layout(binding = 0) buffer Out { uint results[]; };";

#[test]
fn dynamic_offsets_go_to_buffers_in_binding_order() {
    let gpu = Gpu::new();
    let (out, data) = (gpu.buffer(&[0; 3]), gpu.buffer(&(0..64).collect::<Vec<_>>()));
    let set = set_with_output(
        &gpu,
        out,
        &[(Type::UNIFORM_BUFFER_DYNAMIC, 2), (Type::STORAGE_BUFFER_DYNAMIC, 1)],
        Flags::empty(),
    );
    gpu.write(
        set.1,
        1,
        Type::UNIFORM_BUFFER_DYNAMIC,
        Write::default().buffer_info(&[part(data, 0, 16), part(data, 16, 16)]),
    );
    gpu.write(set.1, 2, Type::STORAGE_BUFFER_DYNAMIC, Write::default().buffer_info(&[part(data, 32, 16)]));
    let text = "layout(binding = 1) uniform U { uint x; } pair[2];
        layout(binding = 2) buffer S { uint words[]; };
        void main() { results[0] = pair[0].x; results[1] = pair[1].x; results[2] = words[words.length() - 1]; }";
    gpu.run(|cmd| gpu.dispatch(cmd, set, &[64, 32, 128], &[OUT, text].concat()));
    assert_eq!(out.read(), [16, 12, 43]);
}

#[test]
fn inline_blocks_are_written_and_copied_by_the_byte() {
    let gpu = Gpu::new();
    let (out, block) = (gpu.buffer(&[0; 2]), [(Type::INLINE_UNIFORM_BLOCK, 24)]);
    let [source, target] = [(); 2].map(|()| set_with_output(&gpu, out, &block, Flags::empty()));
    for (set, offset, bytes) in [(source.1, 4, [1, 2, 3, 4]), (target.1, 0, [9, 0, 0, 0])] {
        let mut data = vk::WriteDescriptorSetInlineUniformBlock::default().data(&bytes);
        gpu.write(
            set,
            1,
            block[0].0,
            Write::default().descriptor_count(4).dst_array_element(offset).push_next(&mut data),
        );
    }
    let copy =
        vk::CopyDescriptorSet::default().src_set(source.1).src_binding(1).src_array_element(4).descriptor_count(4);
    unsafe { gpu.update_descriptor_sets(&[], &[copy.dst_set(target.1).dst_binding(1).dst_array_element(20)]) };
    let text = "layout(binding = 1) uniform U { uvec4 head; uvec2 tail; };
        void main() { results[0] = head.x; results[1] = tail.y; }";
    gpu.run(|cmd| gpu.dispatch(cmd, target, &[], &[OUT, text].concat()));
    assert_eq!(out.read(), [9, 0x0403_0201]);
}

#[test]
fn templates_and_copies_run_over_into_the_next_binding() {
    let gpu = Gpu::new();
    let (out, bindings) = (gpu.buffer(&[0]), [2, 0, 1].map(|count| (Type::UNIFORM_BUFFER, count)));
    let [source, target] = [(); 2].map(|()| set_with_output(&gpu, out, &bindings, Flags::empty()));
    // Every other structure is skipped by the stride.
    let infos = [1, 0, 20, 0, 300].map(|word| gpu.buffer(&[word]).info());
    let entry = vk::DescriptorUpdateTemplateEntry::default()
        .dst_binding(1)
        .descriptor_count(3)
        .descriptor_type(Type::UNIFORM_BUFFER);
    let entries = [entry.stride(2 * size_of::<vk::DescriptorBufferInfo>())];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entries)
        .descriptor_set_layout(source.0);
    let template = own!(gpu, create_descriptor_update_template, destroy_descriptor_update_template, info);
    let copy = vk::CopyDescriptorSet::default().src_set(source.1).src_binding(1).descriptor_count(3);
    unsafe {
        gpu.update_descriptor_set_with_template(source.1, template, infos.as_ptr().cast());
        gpu.update_descriptor_sets(&[], &[copy.dst_set(target.1).dst_binding(1)]);
    }
    let text = "layout(binding = 1) uniform A { uint x; } pair[2];
        layout(binding = 3) uniform B { uint last; };
        void main() { results[0] = pair[0].x + 2 * pair[1].x + 3 * last; }";
    gpu.run(|cmd| gpu.dispatch(cmd, target, &[], &[OUT, text].concat()));
    assert_eq!(out.read(), [941]);
}

#[test]
fn pushed_descriptors_change_one_at_a_time() {
    let gpu = Gpu::new();
    let push = khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    let flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
    let layout = gpu.layout(&[gpu.set_layout(&[(Type::STORAGE_BUFFER, 1); 2], flags, Flags::empty())]);
    let text = "layout(binding = 1) buffer In { uint x; }; void main() { results[0] = 10 * results[0] + x; }";
    let out = gpu.buffer(&[0]);
    let entries =
        [vk::DescriptorUpdateTemplateEntry::default().descriptor_count(1).descriptor_type(Type::STORAGE_BUFFER)];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR)
        .descriptor_update_entries(&entries)
        .pipeline_bind_point(Point::COMPUTE)
        .pipeline_layout(layout);
    let template = own!(gpu, create_descriptor_update_template, destroy_descriptor_update_template, info);
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, gpu.compute(layout, &[OUT, text].concat()));
        push.cmd_push_descriptor_set_with_template(cmd, template, layout, 0, out.info().as_ptr().cast());
        for digit in [1, 2, 3] {
            let (write, info) =
                (Write::default().dst_binding(1).descriptor_type(Type::STORAGE_BUFFER), gpu.buffer(&[digit]).info());
            push.cmd_push_descriptor_set(cmd, Point::COMPUTE, layout, 0, &[write.buffer_info(&info)]);
            gpu.cmd_dispatch(cmd, 1, 1, 1);
            gpu.barrier(cmd);
        }
    });
    assert_eq!(out.read(), [123]);
}

#[test]
fn a_recorded_dispatch_follows_updates_to_a_sparse_array_of_mixed_formats() {
    let gpu = Gpu::new();
    let [rgba, bgra] =
        [RGBA8, vk::Format::B8G8R8A8_UNORM].map(|format| gpu.image_of(image_2d(format, 1, 1), &[0x0403_0201]));
    let out = gpu.buffer(&[0; 4]);
    let set =
        set_with_output(&gpu, out, &[(Type::SAMPLED_IMAGE, 1000)], Flags::UPDATE_AFTER_BIND | Flags::PARTIALLY_BOUND);
    let text = "layout(local_size_x = 4) in;
        layout(binding = 1) uniform texture2D textures[];
        void main() {
            uint lane = gl_LocalInvocationIndex;
            results[lane] = packUnorm4x8(texelFetch(textures[nonuniformEXT(300 * lane)], ivec2(0), 0));
        }";
    let cmd = gpu.record(None, |cmd| gpu.dispatch(cmd, set, &[], &[OUT, text].concat()));
    for swapped in [[false; 4], [true, false, false, true], [false, true, false, true], [true; 4]] {
        for (element, swapped) in (0..).step_by(300).zip(swapped) {
            let info = [sampled(if swapped { &bgra } else { &rgba })];
            gpu.write(set.1, 1, Type::SAMPLED_IMAGE, Write::default().dst_array_element(element).image_info(&info));
        }
        gpu.finish(cmd);
        assert_eq!(out.read(), swapped.map(|swapped| if swapped { 0x0401_0203 } else { 0x0403_0201 }));
    }
}

#[test]
fn null_descriptors_and_the_bytes_past_a_range_read_zero_and_take_no_writes() {
    let gpu = Gpu::new();
    let (out, data) = (gpu.buffer(&[7; 8]), gpu.buffer(&[1, 2, 3, 4, 5, 6, 7, 8]));
    let set = set_with_output(&gpu, out, &[(Type::STORAGE_BUFFER, 2), (Type::SAMPLED_IMAGE, 1)], Flags::empty());
    let null = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
    gpu.write(set.1, 1, Type::STORAGE_BUFFER, Write::default().buffer_info(&[null, part(data, 0, 24)]));
    gpu.write(set.1, 2, Type::SAMPLED_IMAGE, Write::default().image_info(&[Default::default()]));
    let text = "layout(binding = 1) buffer B { uvec4 vectors[]; } buffers[2];
        layout(binding = 2) uniform texture2D nothing;
        void main() {
            results[0] = buffers[0].vectors[0].x + buffers[0].vectors.length();
            results[1] = uint(texelFetch(nothing, ivec2(0), 0).r) + textureSize(nothing, 0).x;
            results[2] = buffers[1].vectors[1].y;
            results[3] = buffers[1].vectors[1].z;
            buffers[0].vectors[0] = uvec4(9);
            buffers[1].vectors[1].w = 9;
        }";
    gpu.run(|cmd| gpu.dispatch(cmd, set, &[], &[OUT, text].concat()));
    assert_eq!(out.read()[..4], [0, 0, 6, 0]);
    assert_eq!(data.read(), [1, 2, 3, 4, 5, 6, 7, 8]);
}

#[test]
fn a_variable_binding_ends_at_the_count_of_its_set() {
    const SETS: usize = 3;
    let gpu = Gpu::new();
    let binding = |binding, descriptor_type, descriptor_count| {
        let plain = vk::DescriptorSetLayoutBinding { binding, descriptor_type, descriptor_count, ..Default::default() };
        plain.stage_flags(vk::ShaderStageFlags::COMPUTE)
    };
    let bindings = [binding(0, Type::STORAGE_BUFFER, 1), binding(1, Type::SAMPLED_IMAGE, 500_000)];
    let flags = [Flags::empty(), Flags::VARIABLE_DESCRIPTOR_COUNT | Flags::PARTIALLY_BOUND];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
    let layouts = [own!(gpu, create_descriptor_set_layout, destroy_descriptor_set_layout, info); SETS];
    let sizes =
        bindings.map(|it| vk::DescriptorPoolSize { ty: it.descriptor_type, descriptor_count: 40 * SETS as u32 });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(SETS as u32).pool_sizes(&sizes);
    let pool = own!(gpu, create_descriptor_pool, destroy_descriptor_pool, info);
    let counts = [0, 3, 40];
    let mut variable = vk::DescriptorSetVariableDescriptorCountAllocateInfo::default().descriptor_counts(&counts);
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    let sets = unsafe { gpu.allocate_descriptor_sets(&info.push_next(&mut variable)) }.unwrap();

    let images = [RGBA8, vk::Format::B8G8R8A8_UNORM].map(|format| gpu.image_of(image_2d(format, 1, 1), &[1]));
    let text = "layout(local_size_x = 64) in;
        layout(binding = 1) uniform texture2D textures[];
        void main() {
            uint lane = gl_LocalInvocationIndex;
            results[lane] = packUnorm4x8(texelFetch(textures[nonuniformEXT(lane)], ivec2(0), 0));
        }";
    for (&set, count) in sets.iter().zip(counts) {
        let out = gpu.buffer(&[9; 64]);
        gpu.write(set, 0, Type::STORAGE_BUFFER, Write::default().buffer_info(&out.info()));
        for element in 0..count {
            let info = [sampled(&images[element as usize % 2])];
            gpu.write(set, 1, Type::SAMPLED_IMAGE, Write::default().dst_array_element(element).image_info(&info));
        }
        gpu.run(|cmd| gpu.dispatch(cmd, (layouts[0], set), &[], &[OUT, text].concat()));
        let expected = |element: u32| if element < count { 1u32 << (element % 2 * 16) } else { 0 };
        assert_eq!(out.read(), Vec::from_iter((0..64).map(expected)));
    }
}

#[test]
fn an_inline_block_counts_as_one_descriptor_and_varies_up_to_its_own_limit() {
    let gpu = Gpu::new();
    let mut limits = vk::PhysicalDeviceVulkan11Properties::default();
    let mut inline = vk::PhysicalDeviceVulkan13Properties::default();
    let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut limits).push_next(&mut inline);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut properties) };
    let binding = vk::DescriptorSetLayoutBinding::default();
    let bindings = [
        binding.descriptor_type(Type::SAMPLER).descriptor_count(limits.max_per_set_descriptors - 1),
        binding.binding(1).descriptor_type(Type::INLINE_UNIFORM_BLOCK).descriptor_count(256),
    ];
    let flags = [Flags::empty(), Flags::VARIABLE_DESCRIPTOR_COUNT];
    let mut flags = vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings).push_next(&mut flags);
    let mut variable = vk::DescriptorSetVariableDescriptorCountLayoutSupport::default();
    let mut support = vk::DescriptorSetLayoutSupport::default().push_next(&mut variable);
    unsafe { gpu.get_descriptor_set_layout_support(&info, &mut support) };
    assert_eq!(support.supported, vk::TRUE);
    assert_eq!(variable.max_variable_descriptor_count, inline.max_inline_uniform_block_size);
}
