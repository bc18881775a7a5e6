use std::ffi::{CStr, c_char};

use ash::{ext, google, khr, vk};

use crate::abi::{Failure, Result, enumerate_into};

pub struct Extensions(&'static [(&'static CStr, u32)]);

macro_rules! extensions {
    ($($vendor:ident::$name:ident,)*) => { Extensions(&[$(($vendor::$name::NAME, $vendor::$name::SPEC_VERSION)),*]) };
}

pub const INSTANCE: Extensions = extensions![
    ext::debug_utils,
    ext::headless_surface,
    ext::swapchain_colorspace,
    khr::device_group_creation,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
    khr::get_surface_capabilities2,
    khr::surface,
    khr::surface_protected_capabilities,
    khr::wayland_surface,
    khr::xcb_surface,
    khr::xlib_surface,
];

pub const DEVICE: Extensions = extensions![
    ext::_4444_formats,
    ext::attachment_feedback_loop_layout,
    ext::border_color_swizzle,
    ext::calibrated_timestamps,
    ext::color_write_enable,
    ext::conditional_rendering,
    ext::custom_border_color,
    ext::depth_clip_control,
    ext::depth_clip_enable,
    ext::descriptor_indexing,
    ext::extended_dynamic_state,
    ext::extended_dynamic_state2,
    ext::graphics_pipeline_library,
    ext::host_query_reset,
    ext::image_2d_view_of_3d,
    ext::image_robustness,
    ext::index_type_uint8,
    ext::inline_uniform_block,
    ext::line_rasterization,
    ext::load_store_op_none,
    ext::memory_budget,
    ext::memory_priority,
    ext::multi_draw,
    ext::non_seamless_cube_map,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::primitive_topology_list_restart,
    ext::primitives_generated_query,
    ext::private_data,
    ext::provoking_vertex,
    ext::queue_family_foreign,
    ext::robustness2,
    ext::sampler_filter_minmax,
    ext::scalar_block_layout,
    ext::separate_stencil_usage,
    ext::shader_atomic_float,
    ext::shader_atomic_float2,
    ext::shader_demote_to_helper_invocation,
    ext::shader_stencil_export,
    ext::shader_subgroup_ballot,
    ext::shader_subgroup_vote,
    ext::shader_viewport_index_layer,
    ext::subgroup_size_control,
    ext::texel_buffer_alignment,
    ext::tooling_info,
    ext::transform_feedback,
    ext::vertex_attribute_divisor,
    ext::ycbcr_2plane_444_formats,
    ext::ycbcr_image_arrays,
    google::decorate_string,
    google::hlsl_functionality1,
    google::user_type,
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2,
    khr::buffer_device_address,
    khr::calibrated_timestamps,
    khr::copy_commands2,
    khr::create_renderpass2,
    khr::dedicated_allocation,
    khr::depth_stencil_resolve,
    khr::descriptor_update_template,
    khr::device_group,
    khr::draw_indirect_count,
    khr::driver_properties,
    khr::dynamic_rendering,
    khr::external_fence,
    khr::external_memory,
    khr::external_memory_fd,
    khr::external_semaphore,
    khr::external_semaphore_fd,
    khr::format_feature_flags2,
    khr::get_memory_requirements2,
    khr::image_format_list,
    khr::imageless_framebuffer,
    khr::incremental_present,
    khr::index_type_uint8,
    khr::line_rasterization,
    khr::load_store_op_none,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::maintenance4,
    khr::maintenance5,
    khr::map_memory2,
    khr::multiview,
    khr::pipeline_library,
    khr::push_descriptor,
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::sampler_ycbcr_conversion,
    khr::separate_depth_stencil_layouts,
    khr::shader_atomic_int64,
    khr::shader_draw_parameters,
    khr::shader_expect_assume,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_integer_dot_product,
    khr::shader_maximal_reconvergence,
    khr::shader_non_semantic_info,
    khr::shader_subgroup_extended_types,
    khr::shader_subgroup_rotate,
    khr::shader_subgroup_uniform_control_flow,
    khr::shader_terminate_invocation,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::swapchain,
    khr::swapchain_mutable_format,
    khr::synchronization2,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vertex_attribute_divisor,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
];

impl Extensions {
    pub unsafe fn enumerate(
        &self,
        layer: *const c_char,
        count: *mut u32,
        out: *mut vk::ExtensionProperties,
    ) -> vk::Result {
        if !layer.is_null() {
            return vk::Result::ERROR_LAYER_NOT_PRESENT;
        }
        enumerate_into(self.0, count, out, |out, &(name, spec_version)| {
            let properties = vk::ExtensionProperties { spec_version, ..Default::default() };
            out.write(properties.extension_name(name).expect("the name is short"));
        })
    }

    /// Gives the wanted extensions, unless one of them is missing.
    pub unsafe fn check(&self, wanted: &[*const c_char]) -> Result<Vec<&'static CStr>> {
        let find = |name: &CStr| {
            let missing =
                || Failure::unsupported(name.to_string_lossy()).with_code(vk::Result::ERROR_EXTENSION_NOT_PRESENT);
            self.0.iter().map(|&(supported, _)| supported).find(|&supported| supported == name).ok_or_else(missing)
        };
        wanted.iter().map(|&name| find(CStr::from_ptr(name))).collect()
    }
}
