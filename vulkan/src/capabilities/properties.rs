//! The device's properties, but for the limits of Vulkan 1.0.

use std::ffi::{CStr, c_void};

use ash::vk;
use softlane_device::limits::{self, INLINE_BLOCK_BYTES};
use softlane_device::rasterizer::{MAX_CAPTURE_BUFFERS, MAX_STREAMS};

use super::API_VERSION;
use super::limits::{DESCRIPTORS, LIMITS, MAX_ALLOCATION, SAMPLE_COUNTS};
use crate::abi::{Failure, Result, chain};

const UUID: [u8; vk::UUID_SIZE] = *b"softlane\0\0\0\0\0\0\0\x01";
const DRIVER_INFO: &CStr =
    match CStr::from_bytes_with_nul(concat!("softlane ", env!("CARGO_PKG_VERSION"), "\0").as_bytes()) {
        Ok(text) => text,
        Err(_) => unreachable!(),
    };
/// softlane is not conformant, and claims no real release of the suite. But wgpu hides a device that gives zero here.
const NOT_ZERO: vk::ConformanceVersion = vk::ConformanceVersion { major: 1, minor: 0, subminor: 0, patch: 0 };
const INLINE_BLOCKS: u32 = 16;
/// Of one vertex, by transform feedback.
const CAPTURED_BYTES: u32 = 2048;

pub const QUEUE_FAMILY: vk::QueueFamilyProperties = vk::QueueFamilyProperties {
    queue_flags: vk::QueueFlags::from_raw(
        vk::QueueFlags::GRAPHICS.as_raw() | vk::QueueFlags::COMPUTE.as_raw() | vk::QueueFlags::TRANSFER.as_raw(),
    ),
    queue_count: 1,
    timestamp_valid_bits: 64,
    min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
};

/// `SOFTLANE_DEVICE_TYPE`, for programs that pass over CPU devices.
pub fn device_type() -> Result<vk::PhysicalDeviceType> {
    match std::env::var_os("SOFTLANE_DEVICE_TYPE").unwrap_or_default().to_string_lossy().trim() {
        "" | "cpu" => Ok(vk::PhysicalDeviceType::CPU),
        "integrated" => Ok(vk::PhysicalDeviceType::INTEGRATED_GPU),
        "discrete" => Ok(vk::PhysicalDeviceType::DISCRETE_GPU),
        other => {
            let message = format!("SOFTLANE_DEVICE_TYPE={other}: expected cpu, integrated or discrete");
            Err(Failure::new(vk::Result::ERROR_INITIALIZATION_FAILED, message))
        }
    }
}

pub fn core(device_type: vk::PhysicalDeviceType) -> vk::PhysicalDeviceProperties {
    let number = |text: &str| text.parse().expect("Cargo's version numbers are numbers");
    let [major, minor, patch] =
        [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")].map(number);
    let properties = vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        device_type,
        pipeline_cache_uuid: UUID,
        limits: LIMITS,
        ..Default::default()
    };
    properties.device_name(c"softlane").expect("the name is short")
}

/// The heap is the machine's memory. Programs size their models and caches by it.
pub fn heap_size() -> u64 {
    let machine = rustix::system::sysinfo();
    machine.totalram * u64::from(machine.mem_unit)
}

/// One heap with one type, which is everything at once.
pub fn memory() -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Flags;

    let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap { size: heap_size(), flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
}

/// Fills each of these structures that the chain has.
macro_rules! structures {
    ($next:ident: $($name:ident { $($field:ident: $value:expr,)* })*) => {
        $(chain::fill($next, vk::$name { $($field: $value,)* ..Default::default() });)*
    };
}

/// Fills the structure of a Vulkan version, and the older structures whose members it repeats.
macro_rules! version {
    (
        $next:ident: $all:ident { $($own:ident: $own_value:expr,)* }
        $($part:ident { $($field:ident: $value:expr,)* })*
    ) => {
        structures!($next: $all { $($own: $own_value,)* $($($field: $value,)*)* } $($part { $($field: $value,)* })*);
    };
}

pub unsafe fn fill_chain(next: *mut c_void, subgroup_size: u32) {
    use vk::{ResolveModeFlags as Resolve, ShaderStageFlags as Stages, SubgroupFeatureFlags as Operations};

    let subgroups = vk::PhysicalDeviceSubgroupProperties::default()
        .subgroup_size(subgroup_size)
        .supported_stages((Stages::COMPUTE | Stages::ALL_GRAPHICS) & !Stages::TESSELLATION_CONTROL)
        .supported_operations(
            Operations::BASIC
                | Operations::VOTE
                | Operations::ARITHMETIC
                | Operations::BALLOT
                | Operations::SHUFFLE
                | Operations::SHUFFLE_RELATIVE
                | Operations::CLUSTERED
                | Operations::QUAD
                | Operations::ROTATE_KHR
                | Operations::ROTATE_CLUSTERED_KHR,
        )
        .quad_operations_in_all_stages(true);
    chain::fill(next, subgroups);
    version! {
        next: PhysicalDeviceVulkan11Properties {
            subgroup_size: subgroups.subgroup_size,
            subgroup_supported_stages: subgroups.supported_stages,
            subgroup_supported_operations: subgroups.supported_operations,
            subgroup_quad_operations_in_all_stages: subgroups.quad_operations_in_all_stages,
        }
        PhysicalDeviceIDProperties { device_uuid: UUID, driver_uuid: UUID, }
        PhysicalDevicePointClippingProperties { point_clipping_behavior: vk::PointClippingBehavior::ALL_CLIP_PLANES, }
        PhysicalDeviceMultiviewProperties { max_multiview_view_count: 32, max_multiview_instance_index: u32::MAX, }
        PhysicalDeviceProtectedMemoryProperties {}
        PhysicalDeviceMaintenance3Properties {
            max_per_set_descriptors: DESCRIPTORS,
            max_memory_allocation_size: MAX_ALLOCATION,
        }
    }

    let driver = vk::PhysicalDeviceDriverProperties::default().driver_name(c"softlane").expect("the name is short");
    let driver = driver.driver_info(DRIVER_INFO).expect("the version is short");
    version! {
        next: PhysicalDeviceVulkan12Properties { framebuffer_integer_color_sample_counts: SAMPLE_COUNTS, }
        PhysicalDeviceDriverProperties {
            driver_name: driver.driver_name,
            driver_info: driver.driver_info,
            conformance_version: NOT_ZERO,
        }
        PhysicalDeviceFloatControlsProperties {
            denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
            rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
            shader_signed_zero_inf_nan_preserve_float16: vk::TRUE,
            shader_signed_zero_inf_nan_preserve_float32: vk::TRUE,
            shader_signed_zero_inf_nan_preserve_float64: vk::TRUE,
            shader_rounding_mode_rte_float16: vk::TRUE,
            shader_rounding_mode_rte_float32: vk::TRUE,
            shader_rounding_mode_rte_float64: vk::TRUE,
        }
        PhysicalDeviceDescriptorIndexingProperties {
            robust_buffer_access_update_after_bind: vk::TRUE,
            max_update_after_bind_descriptors_in_all_pools: u32::MAX,
            max_per_stage_descriptor_update_after_bind_samplers: DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_uniform_buffers: DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_storage_buffers: DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_sampled_images: DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_storage_images: DESCRIPTORS,
            max_per_stage_descriptor_update_after_bind_input_attachments: DESCRIPTORS,
            max_per_stage_update_after_bind_resources: DESCRIPTORS,
            max_descriptor_set_update_after_bind_samplers: DESCRIPTORS,
            max_descriptor_set_update_after_bind_uniform_buffers: DESCRIPTORS,
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic: DESCRIPTORS,
            max_descriptor_set_update_after_bind_storage_buffers: DESCRIPTORS,
            max_descriptor_set_update_after_bind_storage_buffers_dynamic: DESCRIPTORS,
            max_descriptor_set_update_after_bind_sampled_images: DESCRIPTORS,
            max_descriptor_set_update_after_bind_storage_images: DESCRIPTORS,
            max_descriptor_set_update_after_bind_input_attachments: DESCRIPTORS,
        }
        PhysicalDeviceDepthStencilResolveProperties {
            supported_depth_resolve_modes: Resolve::SAMPLE_ZERO | Resolve::MIN | Resolve::MAX | Resolve::AVERAGE,
            supported_stencil_resolve_modes: Resolve::SAMPLE_ZERO | Resolve::MIN | Resolve::MAX,
            independent_resolve_none: vk::TRUE,
            independent_resolve: vk::TRUE,
        }
        PhysicalDeviceSamplerFilterMinmaxProperties {
            filter_minmax_single_component_formats: vk::TRUE,
            filter_minmax_image_component_mapping: vk::TRUE,
        }
        PhysicalDeviceTimelineSemaphoreProperties { max_timeline_semaphore_value_difference: u64::MAX, }
    }

    version! {
        next: PhysicalDeviceVulkan13Properties { max_inline_uniform_total_size: INLINE_BLOCKS * INLINE_BLOCK_BYTES, }
        PhysicalDeviceSubgroupSizeControlProperties {
            min_subgroup_size: subgroup_size,
            max_subgroup_size: subgroup_size,
            max_compute_workgroup_subgroups: limits::WORKGROUP_INVOCATIONS / subgroup_size,
            required_subgroup_size_stages: subgroups.supported_stages,
        }
        PhysicalDeviceInlineUniformBlockProperties {
            max_inline_uniform_block_size: INLINE_BLOCK_BYTES,
            max_per_stage_descriptor_inline_uniform_blocks: INLINE_BLOCKS,
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
            max_descriptor_set_inline_uniform_blocks: INLINE_BLOCKS,
            max_descriptor_set_update_after_bind_inline_uniform_blocks: INLINE_BLOCKS,
        }
        PhysicalDeviceShaderIntegerDotProductProperties {}
        PhysicalDeviceTexelBufferAlignmentProperties {
            storage_texel_buffer_offset_alignment_bytes: LIMITS.min_texel_buffer_offset_alignment,
            storage_texel_buffer_offset_single_texel_alignment: vk::TRUE,
            uniform_texel_buffer_offset_alignment_bytes: LIMITS.min_texel_buffer_offset_alignment,
            uniform_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        }
        PhysicalDeviceMaintenance4Properties { max_buffer_size: limits::BUFFER_RANGE.into(), }
    }
    fill_extensions(next);
}

unsafe fn fill_extensions(next: *mut c_void) {
    structures! {
        next:
        PhysicalDeviceCustomBorderColorPropertiesEXT {
            max_custom_border_color_samplers: LIMITS.max_sampler_allocation_count,
        }
        PhysicalDeviceGraphicsPipelineLibraryPropertiesEXT {
            graphics_pipeline_library_fast_linking: vk::TRUE,
            graphics_pipeline_library_independent_interpolation_decoration: vk::TRUE,
        }
        PhysicalDeviceLineRasterizationPropertiesKHR { line_sub_pixel_precision_bits: LIMITS.sub_pixel_precision_bits, }
        PhysicalDeviceMaintenance5PropertiesKHR {}
        PhysicalDeviceMultiDrawPropertiesEXT { max_multi_draw_count: u32::MAX >> 16, }
        PhysicalDeviceProvokingVertexPropertiesEXT {
            provoking_vertex_mode_per_pipeline: vk::TRUE,
            transform_feedback_preserves_triangle_fan_provoking_vertex: vk::TRUE,
        }
        PhysicalDevicePushDescriptorPropertiesKHR { max_push_descriptors: 32, }
        PhysicalDeviceRobustness2PropertiesEXT {
            robust_storage_buffer_access_size_alignment: 1,
            robust_uniform_buffer_access_size_alignment: 1,
        }
        PhysicalDeviceTransformFeedbackPropertiesEXT {
            max_transform_feedback_streams: MAX_STREAMS as u32,
            max_transform_feedback_buffers: MAX_CAPTURE_BUFFERS as u32,
            max_transform_feedback_buffer_size: limits::BUFFER_RANGE.into(),
            max_transform_feedback_stream_data_size: CAPTURED_BYTES,
            max_transform_feedback_buffer_data_size: CAPTURED_BYTES,
            max_transform_feedback_buffer_data_stride: CAPTURED_BYTES,
            transform_feedback_queries: vk::TRUE,
            transform_feedback_streams_lines_triangles: vk::TRUE,
            transform_feedback_rasterization_stream_select: vk::TRUE,
            transform_feedback_draw: vk::TRUE,
        }
        PhysicalDeviceVertexAttributeDivisorPropertiesEXT { max_vertex_attrib_divisor: u32::MAX, }
        PhysicalDeviceVertexAttributeDivisorPropertiesKHR {
            max_vertex_attrib_divisor: u32::MAX,
            supports_non_zero_first_instance: vk::TRUE,
        }
    }
}
