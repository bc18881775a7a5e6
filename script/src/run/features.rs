//! Vulkan's feature structures as one table. Each is a header and an array of booleans, so one type serves for all.

use std::ffi::c_void;

use ash::vk::{self, StructureType};

pub struct Group {
    pub structure_type: StructureType,
    /// Empty if Vulkan 1.1 has the structure.
    pub extension: &'static str,
    /// The names of the members, in order, with spaces between.
    members: &'static str,
}

/// Any feature structure, with room for the largest.
#[repr(C)]
pub struct Block {
    pub structure_type: StructureType,
    pub next: *mut c_void,
    pub members: [vk::Bool32; 55],
}

impl Group {
    pub fn members(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.members.split_whitespace()
    }

    pub fn block(&self) -> Block {
        Block { structure_type: self.structure_type, next: std::ptr::null_mut(), members: [vk::FALSE; _] }
    }
}

pub fn is_feature(name: &str) -> bool {
    COMMON.iter().chain(RARE).chain([&FLOAT_CONTROLS]).flat_map(Group::members).any(|member| member == name)
}

/// Features that change what a program computes, costs or must write, so that only a script which names them gets them.
pub const ONLY_ON_REQUEST: [&str; 4] = [
    "robustBufferAccess",
    "shaderTessellationAndGeometryPointSize",
    "bufferDeviceAddressCaptureReplay",
    "bufferDeviceAddressMultiDevice",
];

/// Extensions without features that scripts use without declaring them.
pub const COMMON_EXTENSIONS: [&str; 9] = [
    "VK_EXT_shader_stencil_export",
    "VK_EXT_shader_subgroup_ballot",
    "VK_EXT_shader_subgroup_vote",
    "VK_EXT_shader_viewport_index_layer",
    "VK_KHR_sampler_mirror_clamp_to_edge",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
];

macro_rules! groups {
    ($($structure_type:tt, $extension:literal: $members:literal;)*) => {
        &[$(Group { structure_type: groups!(@type $structure_type), extension: $extension, members: $members }),*]
    };
    (@type $name:ident) => { StructureType::$name };
    (@type $raw:literal) => { StructureType::from_raw($raw) };
}

/// Enabled wherever the driver has them, because many public scripts use more than they declare.
pub const COMMON: &[Group] = groups! {
    PHYSICAL_DEVICE_FEATURES_2, "": "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend
        geometryShader tessellationShader sampleRateShading dualSrcBlend logicOp multiDrawIndirect
        drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines largePoints
        alphaToOne multiViewport samplerAnisotropy textureCompressionETC2 textureCompressionASTC_LDR
        textureCompressionBC occlusionQueryPrecise pipelineStatisticsQuery vertexPipelineStoresAndAtomics
        fragmentStoresAndAtomics shaderTessellationAndGeometryPointSize shaderImageGatherExtended
        shaderStorageImageExtendedFormats shaderStorageImageMultisample shaderStorageImageReadWithoutFormat
        shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing
        shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
        shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64
        shaderInt16 shaderResourceResidency shaderResourceMinLod sparseBinding sparseResidencyBuffer
        sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples sparseResidency4Samples
        sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased variableMultisampleRate
        inheritedQueries";
    PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES, "": "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess
        storagePushConstant16 storageInputOutput16";
    PHYSICAL_DEVICE_MULTIVIEW_FEATURES, "": "multiview multiviewGeometryShader multiviewTessellationShader";
    PHYSICAL_DEVICE_SHADER_DRAW_PARAMETERS_FEATURES, "": "shaderDrawParameters";
    PHYSICAL_DEVICE_VARIABLE_POINTERS_FEATURES, "": "variablePointersStorageBuffer variablePointers";
    PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES, "VK_KHR_8bit_storage": "storageBuffer8BitAccess
        uniformAndStorageBuffer8BitAccess storagePushConstant8";
    PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES, "VK_KHR_buffer_device_address": "bufferDeviceAddress
        bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice";
    PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES, "VK_EXT_descriptor_indexing":
        "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing
        shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing
        shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing
        shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing
        shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing
        descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind
        descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind
        descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind
        descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound
        descriptorBindingVariableDescriptorCount runtimeDescriptorArray";
    PHYSICAL_DEVICE_INDEX_TYPE_UINT8_FEATURES_EXT, "VK_EXT_index_type_uint8": "indexTypeUint8";
    PHYSICAL_DEVICE_MAINTENANCE_4_FEATURES, "VK_KHR_maintenance4": "maintenance4";
    PHYSICAL_DEVICE_PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT, "VK_EXT_primitive_topology_list_restart":
        "primitiveTopologyListRestart primitiveTopologyPatchListRestart";
    PHYSICAL_DEVICE_SCALAR_BLOCK_LAYOUT_FEATURES, "VK_EXT_scalar_block_layout": "scalarBlockLayout";
    PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, "VK_EXT_shader_atomic_float": "shaderBufferFloat32Atomics
        shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics
        shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics
        shaderImageFloat32AtomicAdd sparseImageFloat32Atomics sparseImageFloat32AtomicAdd";
    PHYSICAL_DEVICE_SHADER_ATOMIC_INT64_FEATURES, "VK_KHR_shader_atomic_int64": "shaderBufferInt64Atomics
        shaderSharedInt64Atomics";
    PHYSICAL_DEVICE_SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES, "VK_EXT_shader_demote_to_helper_invocation":
        "shaderDemoteToHelperInvocation";
    PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES, "VK_KHR_shader_float16_int8": "shaderFloat16 shaderInt8";
    PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_FEATURES, "VK_KHR_shader_integer_dot_product":
        "shaderIntegerDotProduct";
    PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR, "VK_KHR_shader_maximal_reconvergence":
        "shaderMaximalReconvergence";
    PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES, "VK_KHR_shader_subgroup_extended_types":
        "shaderSubgroupExtendedTypes";
    PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR, "VK_KHR_shader_subgroup_uniform_control_flow":
        "shaderSubgroupUniformControlFlow";
    PHYSICAL_DEVICE_SHADER_TERMINATE_INVOCATION_FEATURES, "VK_KHR_shader_terminate_invocation":
        "shaderTerminateInvocation";
    PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES, "VK_EXT_subgroup_size_control": "subgroupSizeControl
        computeFullSubgroups";
    PHYSICAL_DEVICE_UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES, "VK_KHR_uniform_buffer_standard_layout":
        "uniformBufferStandardLayout";
    PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES, "VK_KHR_vulkan_memory_model": "vulkanMemoryModel
        vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains";
    PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR, "VK_KHR_workgroup_memory_explicit_layout":
        "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout
        workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess";
    PHYSICAL_DEVICE_ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES, "VK_KHR_zero_initialize_workgroup_memory":
        "shaderZeroInitializeWorkgroupMemory";
};

/// Enabled for a script that names the extension or one of the members.
pub const RARE: &[Group] = groups! {
    PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, "VK_KHR_acceleration_structure": "accelerationStructure";
    PHYSICAL_DEVICE_BLEND_OPERATION_ADVANCED_FEATURES_EXT, "VK_EXT_blend_operation_advanced":
        "advancedBlendCoherentOperations";
    PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV, "VK_KHR_compute_shader_derivatives":
        "computeDerivativeGroupQuads computeDerivativeGroupLinear";
    PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, "VK_KHR_cooperative_matrix": "cooperativeMatrix";
    PHYSICAL_DEVICE_DEPTH_CLAMP_ZERO_ONE_FEATURES_EXT, "VK_EXT_depth_clamp_zero_one": "depthClampZeroOne";
    PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, "VK_KHR_ray_tracing_pipeline": "rayTracingPipeline";
    PHYSICAL_DEVICE_SAMPLER_YCBCR_CONVERSION_FEATURES, "": "samplerYcbcrConversion";
    PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR, "VK_KHR_shader_clock": "shaderSubgroupClock shaderDeviceClock";
    PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR, "VK_KHR_shader_expect_assume": "shaderExpectAssume";
    PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR, "VK_KHR_shader_float_controls2": "shaderFloatControls2";
    PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT, "VK_EXT_shader_image_atomic_int64":
        "shaderImageInt64Atomics";
    PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR, "VK_KHR_shader_quad_control": "shaderQuadControl";
    PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR, "VK_KHR_shader_subgroup_rotate": "shaderSubgroupRotate
        shaderSubgroupRotateClustered";
    1_000_635_000, "VK_EXT_shader_long_vector": "longVector";
};

/// A property structure of the same shape.
pub const FLOAT_CONTROLS: Group = Group {
    structure_type: StructureType::PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
    extension: "VK_KHR_shader_float_controls",
    members: "denormBehaviorIndependence roundingModeIndependence shaderSignedZeroInfNanPreserveFloat16
        shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat64 shaderDenormPreserveFloat16
        shaderDenormPreserveFloat32 shaderDenormPreserveFloat64 shaderDenormFlushToZeroFloat16
        shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat64 shaderRoundingModeRTEFloat16
        shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat64 shaderRoundingModeRTZFloat16
        shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat64",
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_laid_out_like_the_core_features() {
        assert_eq!(size_of::<Block>(), size_of::<vk::PhysicalDeviceFeatures2>());
        assert_eq!(COMMON[0].members().count() * 4, size_of::<vk::PhysicalDeviceFeatures>());
        let int16 = COMMON[0].members().position(|member| member == "shaderInt16");
        assert_eq!(int16, Some(std::mem::offset_of!(vk::PhysicalDeviceFeatures, shader_int16) / 4));
    }
}
