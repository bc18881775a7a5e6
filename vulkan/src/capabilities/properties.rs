//! The table of limits, and the device's other properties.

use std::ffi::c_void;

use ash::vk;
use softlane_device::{self as device, limits, texel};

use super::API_VERSION;
use crate::abi::chain;

pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(1 | 4);
pub const MAX_ALLOCATION: u64 = 1 << 32;
const DESCRIPTORS: u32 = limits::DESCRIPTORS_PER_SET;
const STAGE_COMPONENTS: u32 = 128;
const UUID: [u8; vk::UUID_SIZE] = *b"softlane\0\0\0\0\0\0\0\x01";

pub const LIMITS: vk::PhysicalDeviceLimits = vk::PhysicalDeviceLimits {
    max_image_dimension1_d: 16384,
    max_image_dimension2_d: 16384,
    max_image_dimension3_d: 2048,
    max_image_dimension_cube: 16384,
    max_image_array_layers: 2048,
    max_texel_buffer_elements: 1 << 27,
    max_uniform_buffer_range: limits::BUFFER_RANGE,
    max_storage_buffer_range: limits::BUFFER_RANGE,
    max_push_constants_size: limits::PUSH_CONSTANT_BYTES as u32,
    max_memory_allocation_count: 32768,
    max_sampler_allocation_count: 1 << 20,
    buffer_image_granularity: 1,
    sparse_address_space_size: 0,
    max_bound_descriptor_sets: limits::DESCRIPTOR_SETS as u32,
    max_per_stage_descriptor_samplers: DESCRIPTORS,
    max_per_stage_descriptor_uniform_buffers: DESCRIPTORS,
    max_per_stage_descriptor_storage_buffers: DESCRIPTORS,
    max_per_stage_descriptor_sampled_images: DESCRIPTORS,
    max_per_stage_descriptor_storage_images: DESCRIPTORS,
    max_per_stage_descriptor_input_attachments: DESCRIPTORS,
    max_per_stage_resources: DESCRIPTORS,
    max_descriptor_set_samplers: DESCRIPTORS,
    max_descriptor_set_uniform_buffers: DESCRIPTORS,
    max_descriptor_set_uniform_buffers_dynamic: DESCRIPTORS,
    max_descriptor_set_storage_buffers: DESCRIPTORS,
    max_descriptor_set_storage_buffers_dynamic: DESCRIPTORS,
    max_descriptor_set_sampled_images: DESCRIPTORS,
    max_descriptor_set_storage_images: DESCRIPTORS,
    max_descriptor_set_input_attachments: DESCRIPTORS,
    max_vertex_input_attributes: 32,
    max_vertex_input_bindings: limits::VERTEX_BUFFERS as u32,
    max_vertex_input_attribute_offset: 2047,
    max_vertex_input_binding_stride: 2048,
    max_vertex_output_components: STAGE_COMPONENTS,
    max_tessellation_generation_level: 64,
    max_tessellation_patch_size: 32,
    max_tessellation_control_per_vertex_input_components: STAGE_COMPONENTS,
    max_tessellation_control_per_vertex_output_components: STAGE_COMPONENTS,
    max_tessellation_control_per_patch_output_components: STAGE_COMPONENTS,
    max_tessellation_control_total_output_components: 4096,
    max_tessellation_evaluation_input_components: STAGE_COMPONENTS,
    max_tessellation_evaluation_output_components: STAGE_COMPONENTS,
    max_geometry_shader_invocations: 0,
    max_geometry_input_components: 0,
    max_geometry_output_components: 0,
    max_geometry_output_vertices: 0,
    max_geometry_total_output_components: 0,
    max_fragment_input_components: STAGE_COMPONENTS,
    max_fragment_output_attachments: limits::COLOR_ATTACHMENTS as u32,
    max_fragment_dual_src_attachments: 1,
    max_fragment_combined_output_resources: DESCRIPTORS,
    max_compute_shared_memory_size: limits::SHARED_MEMORY_BYTES,
    max_compute_work_group_count: limits::WORKGROUPS,
    max_compute_work_group_invocations: limits::WORKGROUP_INVOCATIONS,
    max_compute_work_group_size: [limits::WORKGROUP_INVOCATIONS; 3],
    sub_pixel_precision_bits: 8,
    sub_texel_precision_bits: 8,
    mipmap_precision_bits: 4,
    max_draw_indexed_index_value: u32::MAX,
    max_draw_indirect_count: u32::MAX,
    max_sampler_lod_bias: texel::MAX_LOD_BIAS,
    max_sampler_anisotropy: texel::MAX_ANISOTROPY,
    max_viewports: 1,
    max_viewport_dimensions: [8192; 2],
    viewport_bounds_range: [-16384.0, 16383.0],
    viewport_sub_pixel_bits: 8,
    min_memory_map_alignment: device::MEMORY_ALIGNMENT,
    min_texel_buffer_offset_alignment: 16,
    min_uniform_buffer_offset_alignment: 16,
    min_storage_buffer_offset_alignment: 16,
    min_texel_offset: -32,
    max_texel_offset: 31,
    min_texel_gather_offset: -32,
    max_texel_gather_offset: 31,
    min_interpolation_offset: -0.5,
    max_interpolation_offset: 0.5,
    sub_pixel_interpolation_offset_bits: 8,
    max_framebuffer_width: 8192,
    max_framebuffer_height: 8192,
    max_framebuffer_layers: 2048,
    framebuffer_color_sample_counts: SAMPLE_COUNTS,
    framebuffer_depth_sample_counts: SAMPLE_COUNTS,
    framebuffer_stencil_sample_counts: SAMPLE_COUNTS,
    framebuffer_no_attachments_sample_counts: SAMPLE_COUNTS,
    max_color_attachments: limits::COLOR_ATTACHMENTS as u32,
    sampled_image_color_sample_counts: SAMPLE_COUNTS,
    sampled_image_integer_sample_counts: SAMPLE_COUNTS,
    sampled_image_depth_sample_counts: SAMPLE_COUNTS,
    sampled_image_stencil_sample_counts: SAMPLE_COUNTS,
    storage_image_sample_counts: SAMPLE_COUNTS,
    max_sample_mask_words: 1,
    timestamp_compute_and_graphics: vk::TRUE,
    timestamp_period: 1.0,
    max_clip_distances: 0,
    max_cull_distances: 0,
    max_combined_clip_and_cull_distances: 0,
    discrete_queue_priorities: 2,
    point_size_range: [1.0, 256.0],
    line_width_range: [1.0, 256.0],
    point_size_granularity: 1.0 / 128.0,
    line_width_granularity: 1.0 / 128.0,
    strict_lines: vk::TRUE,
    standard_sample_locations: vk::TRUE,
    optimal_buffer_copy_offset_alignment: 1,
    optimal_buffer_copy_row_pitch_alignment: 1,
    non_coherent_atom_size: 64,
};

pub const QUEUE_FAMILY: vk::QueueFamilyProperties = vk::QueueFamilyProperties {
    queue_flags: vk::QueueFlags::from_raw(
        vk::QueueFlags::GRAPHICS.as_raw() | vk::QueueFlags::COMPUTE.as_raw() | vk::QueueFlags::TRANSFER.as_raw(),
    ),
    queue_count: 1,
    timestamp_valid_bits: 64,
    min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
};

pub fn core() -> vk::PhysicalDeviceProperties {
    let number = |text: &str| text.parse().expect("Cargo's version numbers are numbers");
    let [major, minor, patch] =
        [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")].map(number);
    let properties = vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        device_type: vk::PhysicalDeviceType::CPU,
        pipeline_cache_uuid: UUID,
        limits: LIMITS,
        ..Default::default()
    };
    properties.device_name(c"softlane").expect("the name is short")
}

/// One heap with one type, which is everything at once.
pub fn memory() -> vk::PhysicalDeviceMemoryProperties {
    use vk::MemoryPropertyFlags as Flags;

    let property_flags = Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE | Flags::HOST_COHERENT | Flags::HOST_CACHED;
    vk::PhysicalDeviceMemoryProperties::default()
        .memory_types(&[vk::MemoryType { property_flags, heap_index: 0 }])
        .memory_heaps(&[vk::MemoryHeap { size: MAX_ALLOCATION, flags: vk::MemoryHeapFlags::DEVICE_LOCAL }])
}

pub unsafe fn fill_chain(next: *mut c_void) {
    let driver = vk::PhysicalDeviceDriverProperties::default().driver_name(c"softlane").expect("the name is short");
    chain::fill(next, driver);
    chain::fill(next, vk::PhysicalDeviceIDProperties::default().device_uuid(UUID).driver_uuid(UUID));
    chain::fill(
        next,
        vk::PhysicalDeviceSubgroupProperties::default()
            .subgroup_size(device::SUBGROUP_SIZE)
            .supported_stages(vk::ShaderStageFlags::COMPUTE)
            .supported_operations(vk::SubgroupFeatureFlags::BASIC),
    );
    chain::fill(
        next,
        vk::PhysicalDevicePointClippingProperties::default()
            .point_clipping_behavior(vk::PointClippingBehavior::ALL_CLIP_PLANES),
    );
    chain::fill(next, vk::PhysicalDeviceMultiviewProperties::default());
    chain::fill(next, vk::PhysicalDeviceProtectedMemoryProperties::default());
    chain::fill(
        next,
        vk::PhysicalDeviceMaintenance3Properties::default()
            .max_per_set_descriptors(DESCRIPTORS)
            .max_memory_allocation_size(MAX_ALLOCATION),
    );
    chain::fill(
        next,
        vk::PhysicalDeviceFloatControlsProperties::default()
            .denorm_behavior_independence(vk::ShaderFloatControlsIndependence::NONE)
            .rounding_mode_independence(vk::ShaderFloatControlsIndependence::NONE)
            .shader_rounding_mode_rte_float32(true),
    );
}
