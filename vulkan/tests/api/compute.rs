use ash::vk::{self, DescriptorType as Type, PipelineBindPoint as Point};

use crate::harness::{Gpu, own};

fn cells([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..width * height * depth).map(move |index| [index % width, index / width % height, index / width / height])
}

fn pack([x, y, z]: [u32; 3]) -> u32 {
    x | y << 16 | z << 24
}

#[test]
fn every_invocation_runs_once_and_knows_its_place() {
    const BASE: [u32; 3] = [2, 1, 3];
    const COUNTS: [u32; 3] = [19, 2, 2];
    let gpu = Gpu::new();
    let sizes = [[1, 1, 1], [3, 1, 2], [4, 2, 1], [8, 8, 1], [5, 7, 3], [32, 3, 2], [4, 6, 2], [2, 2, 16], [33, 31, 1]];
    for (size @ [x, y, z], shares) in sizes.into_iter().flat_map(|size| [(size, false), (size, true)]) {
        let (count, share) = (x * y * z, if shares { "" } else { "//" });
        let text = format!(
            "layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;
            layout(binding = 0) buffer Out {{ uvec4 results[]; }};
            {share} shared uint indices[{count}];
            uint pack(uvec3 id) {{ return id.x | id.y << 16 | id.z << 24; }}
            void main() {{
                uint index = gl_LocalInvocationIndex, mirrored = {count} - 1 - index;
                {share} indices[index] = index; barrier(); mirrored = indices[mirrored];
                uvec3 group = gl_WorkGroupID - uvec3(2, 1, 3), groups = gl_NumWorkGroups;
                uint number = group.x + groups.x * (group.y + groups.y * group.z);
                results[number * {count} + index] +=
                    uvec4(pack(gl_WorkGroupID), pack(gl_LocalInvocationID), pack(gl_GlobalInvocationID), mirrored);
            }}"
        );
        let expected = cells(COUNTS).map(|group| [0, 1, 2].map(|axis| BASE[axis] + group[axis])).flat_map(|group| {
            (0..count).rev().zip(cells(size)).flat_map(move |(mirrored, local)| {
                [pack(group), pack(local), pack([0, 1, 2].map(|axis| group[axis] * size[axis] + local[axis])), mirrored]
            })
        });
        // Room for surplus invocations to show themselves.
        let expected: Vec<_> = expected.chain([0; 256]).collect();
        let (out, (set_layout, set)) =
            (gpu.buffer(&vec![0; expected.len()]), gpu.set(&[(Type::STORAGE_BUFFER, 1)], Default::default()));
        gpu.write(set, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&out.info()));
        let layout = gpu.layout(&[set_layout]);
        gpu.run(|cmd| unsafe {
            gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, gpu.compute(layout, &text));
            gpu.cmd_bind_descriptor_sets(cmd, Point::COMPUTE, layout, 0, &[set], &[]);
            gpu.cmd_dispatch_base(cmd, BASE[0], BASE[1], BASE[2], COUNTS[0], COUNTS[1], COUNTS[2]);
        });
        assert!(out.read() == expected, "a workgroup of {size:?}, with shared memory: {shares}");
    }
}

#[test]
fn an_indirect_dispatch_reads_what_an_earlier_one_wrote() {
    let gpu = Gpu::new();
    let (buffer, set) = (gpu.buffer(&[0; 4]), gpu.set(&[(Type::STORAGE_BUFFER, 1)], Default::default()));
    gpu.write(set.1, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&buffer.info()));
    let text = "layout(binding = 0) buffer Data { uint runs, x, y, z; };
        void main() { if (atomicAdd(runs, 1) == 0) { x = 5; y = 3; z = 2; } }";
    gpu.run(|cmd| {
        gpu.dispatch(cmd, set, &[], text);
        gpu.barrier(cmd);
        unsafe { gpu.cmd_dispatch_indirect(cmd, buffer.handle, 4) };
    });
    assert_eq!(buffer.read(), [31, 5, 3, 2]);
}

#[test]
fn device_addresses_link_buffers() {
    let gpu = Gpu::new();
    let address =
        |buffer| unsafe { gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)) };
    let last = gpu.buffer(&[0, 0, 0, 0, 0, 0, 20, 0]);
    let link = address(last.handle) + 16;
    let first = gpu.buffer(&[link as u32, (link >> 32) as u32, 3, 0]);
    let text = "layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
        layout(push_constant) uniform Root { Node head; };
        void main() { head.next.value += head.value; head.value = 100; }";
    let layout = gpu.layout(&[]);
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, gpu.compute(layout, text));
        gpu.cmd_push_constants(cmd, layout, vk::ShaderStageFlags::ALL, 0, &address(first.handle).to_ne_bytes());
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!((first.read()[2], last.read()[6]), (100, 23));
}

#[test]
fn constants_that_are_pushed_for_draws_leave_those_of_dispatches_alone() {
    use vk::ShaderStageFlags as Stages;

    let gpu = Gpu::new();
    let (buffer, (set_layout, set)) = (gpu.buffer(&[0]), gpu.set(&[(Type::STORAGE_BUFFER, 1)], Default::default()));
    gpu.write(set, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&buffer.info()));
    let [compute, graphics] = [Stages::COMPUTE, Stages::VERTEX].map(|stage_flags| {
        let (sets, ranges) = ([set_layout], [vk::PushConstantRange { stage_flags, offset: 0, size: 4 }]);
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets).push_constant_ranges(&ranges);
        own!(gpu, create_pipeline_layout, destroy_pipeline_layout, info)
    });
    let text = "layout(push_constant) uniform In { uint given; };
        layout(binding = 0) buffer Out { uint seen; };
        void main() { seen = given; }";
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, gpu.compute(compute, text));
        gpu.cmd_bind_descriptor_sets(cmd, Point::COMPUTE, compute, 0, &[set], &[]);
        gpu.cmd_push_constants(cmd, compute, Stages::COMPUTE, 0, &1_u32.to_ne_bytes());
        gpu.cmd_push_constants(cmd, graphics, Stages::VERTEX, 0, &2_u32.to_ne_bytes());
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!(buffer.read(), [1]);
}

/// Vulkan leaves this undefined, but it must not raise a signal.
#[test]
fn a_misaligned_atomic_is_dropped() {
    let gpu = Gpu::new();
    let (buffer, layout) = (gpu.buffer(&[0; 32]), gpu.layout(&[]));
    let address =
        unsafe { gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.handle)) };
    let text = "layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
        layout(push_constant) uniform Root { Word aligned, misaligned; };
        void main() { atomicAdd(aligned.value, 5); atomicAdd(misaligned.value, 1); atomicExchange(misaligned.value, 1); }";
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, gpu.compute(layout, text));
        let pointers = [address, address + 62].map(u64::to_ne_bytes);
        gpu.cmd_push_constants(cmd, layout, vk::ShaderStageFlags::ALL, 0, pointers.as_flattened());
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!(buffer.read(), [&[5][..], &[0; 31]].concat());
}
