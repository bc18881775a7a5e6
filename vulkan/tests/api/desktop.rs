//! What programs expect of a desktop driver beyond core Vulkan.

use std::ffi::CStr;

use ash::vk::{self, DescriptorType as Type, PipelineBindPoint as Point};
use ash::{ext, khr};
use vulkan_softlane::{Backend, Config};

use crate::harness::{Gpu, Graphics, RGBA8, compile, entry, image_2d, own};

/// A set of one storage buffer.
fn storage(gpu: &Gpu, words: &[u32]) -> (crate::harness::Buffer, (vk::DescriptorSetLayout, vk::DescriptorSet)) {
    let (buffer, set) = (gpu.buffer(words), gpu.set(&[(Type::STORAGE_BUFFER, 1)], Default::default()));
    gpu.write(set.1, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&buffer.info()));
    (buffer, set)
}

#[test]
fn the_driver_names_itself_and_its_version() {
    let (gpu, mut driver) = (Gpu::new(), vk::PhysicalDeviceDriverProperties::default());
    let mut all = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
    unsafe { gpu.instance.get_physical_device_properties2(gpu.physical, &mut all) };
    assert_eq!(all.properties.device_name_as_c_str().unwrap(), c"softlane");
    let parts = [vk::api_version_major, vk::api_version_minor, vk::api_version_patch];
    let version = parts.map(|part| part(all.properties.driver_version).to_string()).join(".");
    assert_eq!(version, env!("CARGO_PKG_VERSION"));
    assert_eq!(driver.driver_info_as_c_str().unwrap().to_str().unwrap(), format!("softlane {version}"));
    assert_ne!(driver.conformance_version.major, 0, "wgpu would hide the device");
}

#[test]
fn promoted_extensions_have_their_suffixed_functions() {
    let gpu = Gpu::new();
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
    let all = unsafe { gpu.instance.enumerate_device_extension_properties(gpu.physical) }.unwrap();
    let all = Vec::from_iter(all.iter().map(|extension| extension.extension_name.as_ptr()));
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&all);
    let device = unsafe { gpu.instance.create_device(gpu.physical, &info, None) }.unwrap();
    macro_rules! have {
        ($table:ident, $find:expr; $($vendor:ident::$name:ident)*) => {$(
            $vendor::$name::$table::load(|name: &CStr| {
                assert!(unsafe { $find(name.as_ptr()) }.is_some(), "{name:?}");
                std::ptr::null()
            });
        )*};
    }
    have!(DeviceFn, |name| gpu.instance.get_device_proc_addr(device.handle(), name);
        khr::bind_memory2 khr::buffer_device_address khr::copy_commands2 khr::create_renderpass2
        khr::descriptor_update_template khr::device_group khr::draw_indirect_count khr::dynamic_rendering
        khr::get_memory_requirements2 khr::maintenance1 khr::maintenance3 khr::maintenance4 khr::maintenance5
        khr::swapchain khr::timeline_semaphore ext::calibrated_timestamps ext::extended_dynamic_state
        ext::host_query_reset ext::line_rasterization ext::private_data);
    have!(InstanceFn, |name| entry().get_instance_proc_addr(gpu.instance.handle(), name);
        khr::device_group_creation khr::external_fence_capabilities khr::external_memory_capabilities
        khr::external_semaphore_capabilities khr::get_physical_device_properties2 khr::get_surface_capabilities2
        khr::surface khr::wayland_surface khr::xcb_surface khr::xlib_surface ext::headless_surface ext::tooling_info);
    unsafe { device.destroy_device(None) };
}

#[test]
fn floats_add_atomically() {
    let text = "#extension GL_EXT_shader_atomic_float : require
        layout(local_size_x = 50) in;
        layout(binding = 0) buffer Out { double wide; float total, bins[3], tickets; };
        shared float near;
        void main() {
            uint index = gl_LocalInvocationIndex;
            if (index == 0) near = 0.0;
            barrier();
            atomicAdd(tickets, atomicAdd(near, 0.5));
            atomicAdd(bins[index % 3], 0.25);
            atomicAdd(wide, 1e10lf + 1.0lf);
            barrier();
            if (index == 0) atomicAdd(total, near);
        }";
    for backend in Backend::ALL.into_iter().filter(|backend| backend.is_available()) {
        let gpu = Gpu::with(Some(Config { backend: Some(backend), ..Config::default() }), None);
        let (out, set) = storage(&gpu, &[0; 7]);
        gpu.run(|cmd| {
            gpu.dispatch(cmd, set, &[], text);
            gpu.barrier(cmd);
            unsafe { gpu.cmd_dispatch(cmd, 99, 1, 1) };
        });
        let words = out.read();
        assert_eq!(f64::from_bits(u64::from(words[1]) << 32 | u64::from(words[0])), 5000.0 * (1e10 + 1.0), "{backend}");
        assert_eq!(words[2..], [2500.0, 425.0, 425.0, 400.0, 61250.0].map(f32::to_bits), "{backend}");
    }
}

#[test]
fn the_older_subgroup_operations_work() {
    let text = "#extension GL_ARB_shader_ballot : require
        #extension GL_ARB_shader_group_vote : require
        #extension GL_ARB_gpu_shader_int64 : require
        #extension GL_KHR_shader_subgroup_rotate : require
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Out { uvec4 results[]; };
        void main() {
            uint lane = gl_SubGroupInvocationARB;
            uint votes = uint(anyInvocationARB(lane == 3)) + 2 * uint(allInvocationsARB(lane > 0));
            uint rotated = subgroupRotate(lane, 3) + 100 * subgroupClusteredRotate(lane, 1, 4);
            uint64_t earlier = ballotARB(lane % 4 == 1) & gl_SubGroupLeMaskARB;
            results[lane] = uvec4(earlier, readInvocationARB(lane * 2, 5), votes, rotated);
        }";
    let gpu = Gpu::new();
    let (out, set) = storage(&gpu, &[0; 64]);
    gpu.run(|cmd| gpu.dispatch(cmd, set, &[], text));
    let rotated = |lane: u32| (lane + 3) % 16 + 100 * (lane / 4 * 4 + (lane + 1) % 4);
    assert_eq!(out.read(), Vec::from_iter((0..16).flat_map(|lane| [0x2222 & ((2 << lane) - 1), 10, 1, rotated(lane)])));
}

#[test]
fn a_pipeline_takes_code_without_a_module() {
    let gpu = Gpu::new();
    let (out, (set_layout, set)) = storage(&gpu, &[0]);
    let code =
        compile(glslang::ShaderStage::Compute, "layout(binding = 0) buffer B { uint x; }; void main() { x = 7; }");
    let (mut code, layout) = (vk::ShaderModuleCreateInfo::default().code(&code), gpu.layout(&[set_layout]));
    let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).name(c"main");
    let info = vk::ComputePipelineCreateInfo::default().layout(layout).stage(stage.push_next(&mut code));
    let pipeline = unsafe { gpu.create_compute_pipelines(Default::default(), &[info], None) }.unwrap()[0];
    gpu.on_drop(move |device| unsafe { device.destroy_pipeline(pipeline, None) });
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, Point::COMPUTE, pipeline);
        gpu.cmd_bind_descriptor_sets(cmd, Point::COMPUTE, layout, 0, &[set], &[]);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!(out.read(), [7]);
}

#[test]
fn indices_end_where_their_binding_does() {
    let gpu = Gpu::new();
    let (target, indices) = (gpu.image(image_2d(RGBA8, 2, 1)), gpu.buffer(&[0, 1, 2]));
    let maintenance = khr::maintenance5::Device::new(&gpu.instance, &gpu);
    gpu.run(|cmd| {
        gpu.bind_graphics(cmd, &target, Graphics::default());
        gpu.render(cmd, &target, Default::default(), || {
            for (x, size) in [(0, vk::WHOLE_SIZE), (1, 8)] {
                unsafe {
                    maintenance.cmd_bind_index_buffer2(cmd, indices.handle, 0, size, vk::IndexType::UINT32);
                    gpu.cmd_set_scissor_with_count(cmd, &[crate::harness::area(x, 0, 1, 1)]);
                    gpu.cmd_draw_indexed(cmd, 3, 1, 0, 0, 5);
                }
            }
        });
    });
    assert_eq!(gpu.texels(&target), [5, 0]);
}

#[test]
fn a_slice_of_a_volume_is_a_2d_image() {
    let gpu = Gpu::new();
    let info = image_2d(RGBA8, 2, 1)
        .image_type(vk::ImageType::TYPE_3D)
        .flags(vk::ImageCreateFlags::TYPE_2D_VIEW_COMPATIBLE_EXT);
    let volume = gpu.image_of(info.extent(vk::Extent3D { width: 2, height: 1, depth: 3 }), &[1, 2, 3, 4, 5, 6]);
    let view =
        vk::ImageViewCreateInfo::default().image(volume.handle).view_type(vk::ImageViewType::TYPE_2D).format(RGBA8);
    let view =
        own!(gpu, create_image_view, destroy_image_view, view.subresource_range(volume.range.base_array_layer(2)));
    let (out, set) =
        (gpu.buffer(&[0]), gpu.set(&[(Type::STORAGE_BUFFER, 1), (Type::SAMPLED_IMAGE, 1)], Default::default()));
    let image = [vk::DescriptorImageInfo::default().image_view(view).image_layout(vk::ImageLayout::GENERAL)];
    gpu.write(set.1, 0, Type::STORAGE_BUFFER, vk::WriteDescriptorSet::default().buffer_info(&out.info()));
    gpu.write(set.1, 1, Type::SAMPLED_IMAGE, vk::WriteDescriptorSet::default().image_info(&image));
    let text = "layout(binding = 0) buffer B { uint x; }; layout(binding = 1) uniform texture2D slice;
        void main() { x = packUnorm4x8(texelFetch(slice, ivec2(1, 0), 0)); }";
    gpu.run(|cmd| gpu.dispatch(cmd, set, &[], text));
    assert_eq!(out.read(), [6]);
}

#[test]
fn the_budget_counts_an_allocation() {
    const SIZE: u64 = 1 << 30;
    let gpu = Gpu::new();
    let memory = own!(gpu, allocate_memory, free_memory, vk::MemoryAllocateInfo::default().allocation_size(SIZE));
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut all = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
    unsafe { gpu.instance.get_physical_device_memory_properties2(gpu.physical, &mut all) };
    assert_eq!(all.memory_properties.memory_heaps[0].size, budget.heap_budget[0]);
    assert!(budget.heap_usage[0] >= SIZE, "{}", budget.heap_usage[0]);

    let mapper = khr::map_memory2::Device::new(&gpu.instance, &gpu);
    let [start, later] = [0, 640].map(|offset| unsafe {
        let (info, mut address) =
            (vk::MemoryMapInfoKHR::default().memory(memory).offset(offset).size(64), std::ptr::null_mut());
        (mapper.fp().map_memory2_khr)(gpu.handle(), &info, &mut address).result().unwrap();
        (mapper.fp().unmap_memory2_khr)(gpu.handle(), &vk::MemoryUnmapInfoKHR::default().memory(memory))
            .result()
            .unwrap();
        address.addr()
    });
    assert_eq!(later - start, 640);
}

#[test]
fn a_timestamp_lies_between_two_readings_of_the_clock() {
    let gpu = Gpu::new();
    let clock = khr::calibrated_timestamps::Device::new(&gpu.instance, &gpu);
    let now = || unsafe { clock.get_calibrated_timestamps(&[Default::default()]) }.unwrap().0[0];
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(1);
    let (pool, before, mut stamp) = (own!(gpu, create_query_pool, destroy_query_pool, info), now(), [0u64]);
    gpu.run(|cmd| unsafe {
        gpu.cmd_reset_query_pool(cmd, pool, 0, 1);
        gpu.cmd_write_timestamp(cmd, vk::PipelineStageFlags::BOTTOM_OF_PIPE, pool, 0);
    });
    unsafe { gpu.get_query_pool_results(pool, 0, &mut stamp, vk::QueryResultFlags::TYPE_64) }.unwrap();
    assert!((before..=now()).contains(&stamp[0]));
}
