//! The table of features. The same rows answer queries and check what a device asks for.

use std::ffi::c_void;

use ash::vk;

use crate::abi::{Failure, Result, chain};

fn refuse(name: &str, wanted: vk::Bool32) -> Result {
    if wanted == vk::FALSE { Ok(()) } else { Err(Failure::unsupported(format!("the feature {name}"))) }
}

macro_rules! features {
    (
        core { yes: $($core_yes:ident)*, no: $($core_no:ident)* }
        $($structure:ident { yes: $($yes:ident)*, no: $($no:ident)* })*
    ) => {
        pub const CORE: vk::PhysicalDeviceFeatures =
            vk::PhysicalDeviceFeatures { $($core_yes: vk::TRUE,)* $($core_no: vk::FALSE,)* };

        pub unsafe fn fill_chain(next: *mut c_void) {
            $(chain::fill(next, vk::$structure { $($yes: vk::TRUE,)* ..Default::default() });)*
        }

        /// Fails on the first feature that is asked for and missing.
        pub unsafe fn check(info: &vk::DeviceCreateInfo) -> Result {
            let chained = chain::find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
            if let Some(wanted) = info.p_enabled_features.as_ref().or(chained) {
                $(refuse(stringify!($core_no), wanted.$core_no)?;)*
            }
            $(if let Some(_wanted) = chain::find::<vk::$structure>(info.p_next) {
                $(refuse(stringify!($no), _wanted.$no)?;)*
            })*
            Ok(())
        }
    };
}

features! {
    core {
        yes: robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend tessellation_shader
            sample_rate_shading dual_src_blend logic_op multi_draw_indirect draw_indirect_first_instance depth_clamp
            depth_bias_clamp fill_mode_non_solid depth_bounds wide_lines large_points sampler_anisotropy
            occlusion_query_precise vertex_pipeline_stores_and_atomics fragment_stores_and_atomics
            shader_tessellation_and_geometry_point_size shader_image_gather_extended
            shader_storage_image_extended_formats shader_storage_image_multisample
            shader_storage_image_read_without_format shader_storage_image_write_without_format
            shader_uniform_buffer_array_dynamic_indexing shader_sampled_image_array_dynamic_indexing
            shader_storage_buffer_array_dynamic_indexing shader_storage_image_array_dynamic_indexing inherited_queries,
        no: geometry_shader alpha_to_one multi_viewport texture_compression_etc2 texture_compression_astc_ldr
            texture_compression_bc pipeline_statistics_query shader_clip_distance shader_cull_distance shader_float64
            shader_int64 shader_int16 shader_resource_residency shader_resource_min_lod sparse_binding
            sparse_residency_buffer sparse_residency_image2_d sparse_residency_image3_d sparse_residency2_samples
            sparse_residency4_samples sparse_residency8_samples sparse_residency16_samples sparse_residency_aliased
            variable_multisample_rate
    }
    PhysicalDevice16BitStorageFeatures {
        yes: ,
        no: storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
            storage_input_output16
    }
    PhysicalDeviceIndexTypeUint8FeaturesEXT { yes: index_type_uint8, no: }
    PhysicalDeviceMultiviewFeatures { yes: , no: multiview multiview_geometry_shader multiview_tessellation_shader }
    PhysicalDeviceProtectedMemoryFeatures { yes: , no: protected_memory }
    PhysicalDeviceSamplerYcbcrConversionFeatures { yes: , no: sampler_ycbcr_conversion }
    PhysicalDeviceScalarBlockLayoutFeatures { yes: scalar_block_layout, no: }
    PhysicalDeviceShaderDrawParametersFeatures { yes: shader_draw_parameters, no: }
    PhysicalDeviceUniformBufferStandardLayoutFeatures { yes: uniform_buffer_standard_layout, no: }
    PhysicalDeviceVariablePointersFeatures { yes: , no: variable_pointers_storage_buffer variable_pointers }
}
