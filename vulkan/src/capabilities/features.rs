//! The table of features. The same rows answer queries and check what a device asks for.

use std::ffi::c_void;

use ash::vk;

use crate::abi::{Failure, Result, chain};

fn refuse(name: &str, wanted: vk::Bool32) -> Result {
    if wanted == vk::FALSE { Ok(()) } else { Err(Failure::unsupported(format!("the feature {name}"))) }
}

/// A row is a structure, the features that the driver has, and after a `!` those that it lacks. The structure of a
/// Vulkan version has its own such row, then those of the structures whose features it repeats.
macro_rules! features {
    (
        core { $($core:ident)* $(! $($core_no:ident)*)? }
        $(version $all:ident { $($own:ident)* $(! $($own_no:ident)*)? } [
            $($part:ident { $($yes:ident)* $(! $($no:ident)*)? })*
        ])*
        extensions [$($alone:ident { $($alone_yes:ident)* $(! $($alone_no:ident)*)? })*]
    ) => {
        pub const CORE: vk::PhysicalDeviceFeatures =
            vk::PhysicalDeviceFeatures { $($core: vk::TRUE,)* $($($core_no: vk::FALSE,)*)? };

        pub unsafe fn fill_chain(next: *mut c_void) {
            $(
                features!(@fill next $all $($own)* $($($yes)*)*);
                $(features!(@fill next $part $($yes)*);)*
            )*
            $(features!(@fill next $alone $($alone_yes)*);)*
        }

        /// Fails on the first feature that is asked for and missing.
        pub unsafe fn check(info: &vk::DeviceCreateInfo) -> Result {
            let chained = chain::find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|all| &all.features);
            if let Some(wanted) = info.p_enabled_features.as_ref().or(chained) {
                $($(refuse(stringify!($core_no), wanted.$core_no)?;)*)?
            }
            $(
                features!(@check info $all $($($own_no)*)? $($($($no)*)?)*);
                $(features!(@check info $part $($($no)*)?);)*
            )*
            $(features!(@check info $alone $($($alone_no)*)?);)*
            Ok(())
        }
    };
    (@fill $next:ident $structure:ident $($yes:ident)*) => {
        chain::fill($next, vk::$structure { $($yes: vk::TRUE,)* ..Default::default() })
    };
    (@check $info:ident $structure:ident $($no:ident)*) => {
        if let Some(_wanted) = chain::find::<vk::$structure>($info.p_next) {
            $(refuse(stringify!($no), _wanted.$no)?;)*
        }
    };
}

features! {
    core {
        robust_buffer_access full_draw_index_uint32 image_cube_array independent_blend tessellation_shader
        sample_rate_shading dual_src_blend logic_op multi_draw_indirect draw_indirect_first_instance depth_clamp
        depth_bias_clamp fill_mode_non_solid depth_bounds wide_lines large_points alpha_to_one sampler_anisotropy
        occlusion_query_precise vertex_pipeline_stores_and_atomics fragment_stores_and_atomics
        shader_tessellation_and_geometry_point_size shader_image_gather_extended shader_storage_image_extended_formats
        shader_storage_image_multisample shader_storage_image_read_without_format
        shader_storage_image_write_without_format shader_uniform_buffer_array_dynamic_indexing
        shader_sampled_image_array_dynamic_indexing shader_storage_buffer_array_dynamic_indexing
        shader_storage_image_array_dynamic_indexing shader_clip_distance shader_cull_distance shader_float64
        shader_int64 shader_int16 variable_multisample_rate inherited_queries texture_compression_etc2
        texture_compression_astc_ldr texture_compression_bc geometry_shader multi_viewport pipeline_statistics_query
        shader_resource_min_lod
        ! shader_resource_residency sparse_binding sparse_residency_buffer
        sparse_residency_image2_d sparse_residency_image3_d sparse_residency2_samples sparse_residency4_samples
        sparse_residency8_samples sparse_residency16_samples sparse_residency_aliased
    }
    version PhysicalDeviceVulkan11Features {} [
        PhysicalDevice16BitStorageFeatures {
            storage_buffer16_bit_access uniform_and_storage_buffer16_bit_access storage_push_constant16
            storage_input_output16
        }
        PhysicalDeviceMultiviewFeatures { multiview multiview_tessellation_shader multiview_geometry_shader }
        PhysicalDeviceProtectedMemoryFeatures { ! protected_memory }
        PhysicalDeviceSamplerYcbcrConversionFeatures { sampler_ycbcr_conversion }
        PhysicalDeviceShaderDrawParametersFeatures { shader_draw_parameters }
        PhysicalDeviceVariablePointersFeatures { variable_pointers_storage_buffer variable_pointers }
    ]
    version PhysicalDeviceVulkan12Features {
        sampler_mirror_clamp_to_edge draw_indirect_count descriptor_indexing subgroup_broadcast_dynamic_id
        shader_output_viewport_index shader_output_layer sampler_filter_minmax
    } [
        PhysicalDevice8BitStorageFeatures {
            storage_buffer8_bit_access uniform_and_storage_buffer8_bit_access storage_push_constant8
        }
        PhysicalDeviceBufferDeviceAddressFeatures {
            buffer_device_address
            ! buffer_device_address_capture_replay buffer_device_address_multi_device
        }
        PhysicalDeviceDescriptorIndexingFeatures {
            shader_input_attachment_array_dynamic_indexing shader_uniform_texel_buffer_array_dynamic_indexing
            shader_storage_texel_buffer_array_dynamic_indexing shader_uniform_buffer_array_non_uniform_indexing
            shader_sampled_image_array_non_uniform_indexing shader_storage_buffer_array_non_uniform_indexing
            shader_storage_image_array_non_uniform_indexing shader_input_attachment_array_non_uniform_indexing
            shader_uniform_texel_buffer_array_non_uniform_indexing
            shader_storage_texel_buffer_array_non_uniform_indexing descriptor_binding_uniform_buffer_update_after_bind
            descriptor_binding_sampled_image_update_after_bind descriptor_binding_storage_image_update_after_bind
            descriptor_binding_storage_buffer_update_after_bind
            descriptor_binding_uniform_texel_buffer_update_after_bind
            descriptor_binding_storage_texel_buffer_update_after_bind descriptor_binding_update_unused_while_pending
            descriptor_binding_partially_bound descriptor_binding_variable_descriptor_count runtime_descriptor_array
        }
        PhysicalDeviceHostQueryResetFeatures { host_query_reset }
        PhysicalDeviceImagelessFramebufferFeatures { imageless_framebuffer }
        PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout }
        PhysicalDeviceSeparateDepthStencilLayoutsFeatures { separate_depth_stencil_layouts }
        PhysicalDeviceShaderAtomicInt64Features { shader_buffer_int64_atomics shader_shared_int64_atomics }
        PhysicalDeviceShaderFloat16Int8Features { shader_float16 shader_int8 }
        PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types }
        PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore }
        PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout }
        PhysicalDeviceVulkanMemoryModelFeatures {
            vulkan_memory_model vulkan_memory_model_device_scope vulkan_memory_model_availability_visibility_chains
        }
    ]
    version PhysicalDeviceVulkan13Features {} [
        PhysicalDeviceDynamicRenderingFeatures { dynamic_rendering }
        PhysicalDeviceImageRobustnessFeatures { robust_image_access }
        PhysicalDeviceInlineUniformBlockFeatures {
            inline_uniform_block descriptor_binding_inline_uniform_block_update_after_bind
        }
        PhysicalDeviceMaintenance4Features { maintenance4 }
        PhysicalDevicePipelineCreationCacheControlFeatures { pipeline_creation_cache_control }
        PhysicalDevicePrivateDataFeatures { private_data }
        PhysicalDeviceShaderDemoteToHelperInvocationFeatures { shader_demote_to_helper_invocation }
        PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product }
        PhysicalDeviceShaderTerminateInvocationFeatures { shader_terminate_invocation }
        PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
        PhysicalDeviceSynchronization2Features { synchronization2 }
        PhysicalDeviceTextureCompressionASTCHDRFeatures { ! texture_compression_astc_hdr }
        PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures { shader_zero_initialize_workgroup_memory }
    ]
    extensions [
        PhysicalDevice4444FormatsFeaturesEXT { format_a4r4g4b4 format_a4b4g4r4 }
        PhysicalDeviceAttachmentFeedbackLoopLayoutFeaturesEXT { attachment_feedback_loop_layout }
        PhysicalDeviceBorderColorSwizzleFeaturesEXT { border_color_swizzle border_color_swizzle_from_image }
        PhysicalDeviceColorWriteEnableFeaturesEXT { color_write_enable }
        PhysicalDeviceConditionalRenderingFeaturesEXT { conditional_rendering inherited_conditional_rendering }
        PhysicalDeviceCustomBorderColorFeaturesEXT { custom_border_colors custom_border_color_without_format }
        PhysicalDeviceDepthClipControlFeaturesEXT { depth_clip_control }
        PhysicalDeviceDepthClipEnableFeaturesEXT { depth_clip_enable }
        PhysicalDeviceExtendedDynamicState2FeaturesEXT {
            extended_dynamic_state2 extended_dynamic_state2_logic_op extended_dynamic_state2_patch_control_points
        }
        PhysicalDeviceExtendedDynamicStateFeaturesEXT { extended_dynamic_state }
        PhysicalDeviceGraphicsPipelineLibraryFeaturesEXT { graphics_pipeline_library }
        PhysicalDeviceImage2DViewOf3DFeaturesEXT { image2_d_view_of3_d sampler2_d_view_of3_d }
        PhysicalDeviceIndexTypeUint8FeaturesKHR { index_type_uint8 }
        PhysicalDeviceLineRasterizationFeaturesKHR {
            rectangular_lines bresenham_lines stippled_rectangular_lines stippled_bresenham_lines
            ! smooth_lines stippled_smooth_lines
        }
        PhysicalDeviceMaintenance5FeaturesKHR { maintenance5 }
        PhysicalDeviceMemoryPriorityFeaturesEXT { memory_priority }
        PhysicalDeviceMultiDrawFeaturesEXT { multi_draw }
        PhysicalDeviceNonSeamlessCubeMapFeaturesEXT { non_seamless_cube_map }
        PhysicalDevicePrimitiveTopologyListRestartFeaturesEXT {
            primitive_topology_list_restart primitive_topology_patch_list_restart
        }
        PhysicalDevicePrimitivesGeneratedQueryFeaturesEXT {
            primitives_generated_query primitives_generated_query_with_rasterizer_discard
            primitives_generated_query_with_non_zero_streams
        }
        PhysicalDeviceProvokingVertexFeaturesEXT { provoking_vertex_last transform_feedback_preserves_provoking_vertex }
        PhysicalDeviceRobustness2FeaturesEXT { robust_buffer_access2 robust_image_access2 null_descriptor }
        PhysicalDeviceShaderAtomicFloat2FeaturesEXT {
            shader_buffer_float32_atomic_min_max shader_buffer_float64_atomic_min_max
            shader_shared_float32_atomic_min_max shader_shared_float64_atomic_min_max
            shader_image_float32_atomic_min_max
            ! shader_buffer_float16_atomics shader_buffer_float16_atomic_add shader_buffer_float16_atomic_min_max
            shader_shared_float16_atomics shader_shared_float16_atomic_add shader_shared_float16_atomic_min_max
            sparse_image_float32_atomic_min_max
        }
        PhysicalDeviceShaderAtomicFloatFeaturesEXT {
            shader_buffer_float32_atomics shader_buffer_float32_atomic_add shader_buffer_float64_atomics
            shader_buffer_float64_atomic_add shader_shared_float32_atomics shader_shared_float32_atomic_add
            shader_shared_float64_atomics shader_shared_float64_atomic_add shader_image_float32_atomics
            shader_image_float32_atomic_add
            ! sparse_image_float32_atomics sparse_image_float32_atomic_add
        }
        PhysicalDeviceShaderExpectAssumeFeaturesKHR { shader_expect_assume }
        PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR { shader_maximal_reconvergence }
        PhysicalDeviceShaderSubgroupRotateFeaturesKHR { shader_subgroup_rotate shader_subgroup_rotate_clustered }
        PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR { shader_subgroup_uniform_control_flow }
        PhysicalDeviceTexelBufferAlignmentFeaturesEXT { texel_buffer_alignment }
        PhysicalDeviceTransformFeedbackFeaturesEXT { transform_feedback geometry_streams }
        PhysicalDeviceVertexAttributeDivisorFeaturesKHR {
            vertex_attribute_instance_rate_divisor vertex_attribute_instance_rate_zero_divisor
        }
        PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR {
            workgroup_memory_explicit_layout workgroup_memory_explicit_layout_scalar_block_layout
            workgroup_memory_explicit_layout8_bit_access workgroup_memory_explicit_layout16_bit_access
        }
        PhysicalDeviceYcbcr2Plane444FormatsFeaturesEXT { ycbcr2plane444_formats }
        PhysicalDeviceYcbcrImageArraysFeaturesEXT { ycbcr_image_arrays }
    ]
}
