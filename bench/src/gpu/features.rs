//! The optional device features that scenes ask for.

use std::ffi::c_char;

use ash::{Instance, ext, vk};

/// The name of an optional feature that the driver lacks.
#[derive(Debug)]
pub struct Unsupported(pub &'static str);

/// Vulkan's structures of features.
#[derive(Default)]
pub(super) struct Flags {
    pub core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    capture: vk::PhysicalDeviceTransformFeedbackFeaturesEXT<'static>,
}

macro_rules! features {
    ($($name:ident: $structure:ident.$field:ident,)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Feature {
            $($name,)*
        }

        impl Feature {
            fn flag(self, flags: &mut Flags) -> (&mut vk::Bool32, &'static str) {
                match self {
                    $(Self::$name => (&mut flags.$structure.$field, stringify!($field)),)*
                }
            }

            /// Whether Vulkan 1.0 has it.
            pub(super) fn is_core(self) -> bool {
                match self {
                    $(Self::$name => stringify!($structure) == "core",)*
                }
            }
        }
    };
}

features! {
    Anisotropy: core.sampler_anisotropy,
    Astc: core.texture_compression_astc_ldr,
    Bc: core.texture_compression_bc,
    DeviceAddress: v12.buffer_device_address,
    Etc2: core.texture_compression_etc2,
    FirstInstance: core.draw_indirect_first_instance,
    Float16: v12.shader_float16,
    Float64: core.shader_float64,
    Geometry: core.geometry_shader,
    Int64: core.shader_int64,
    Int64Atomics: v12.shader_buffer_int64_atomics,
    Int8: v12.shader_int8,
    LargePoints: core.large_points,
    MultiDraw: core.multi_draw_indirect,
    Multiview: v11.multiview,
    NonSolidFill: core.fill_mode_non_solid,
    NonUniformTextures: v12.shader_sampled_image_array_non_uniform_indexing,
    Storage16: v11.storage_buffer16_bit_access,
    Storage8: v12.storage_buffer8_bit_access,
    Tessellation: core.tessellation_shader,
    TransformFeedback: capture.transform_feedback,
    WideLines: core.wide_lines,
    Ycbcr: v11.sampler_ycbcr_conversion,
}

impl Flags {
    /// Only the wanted features are set.
    pub fn new(instance: &Instance, physical: vk::PhysicalDevice, wanted: &[Feature]) -> Result<Self, Unsupported> {
        let (mut offered, mut enabled) = (Self::default(), Self::default());
        let all = vk::PhysicalDeviceFeatures2::default().push_next(&mut offered.v11).push_next(&mut offered.v12);
        let mut all = all.push_next(&mut offered.capture);
        unsafe { instance.get_physical_device_features2(physical, &mut all) };
        offered.core = all.features;
        for feature in wanted {
            if let (&mut vk::FALSE, name) = feature.flag(&mut offered) {
                return Err(Unsupported(name));
            }
            *feature.flag(&mut enabled).0 = vk::TRUE;
        }
        Ok(enabled)
    }

    /// Adds the structures beyond Vulkan 1.0.
    pub fn chain<'a>(&'a mut self, info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
        const CAPTURE: &[*const c_char] = &[ext::transform_feedback::NAME.as_ptr()];
        let info = info.push_next(&mut self.v11).push_next(&mut self.v12);
        match self.capture.transform_feedback {
            vk::FALSE => info,
            _ => info.enabled_extension_names(CAPTURE).push_next(&mut self.capture),
        }
    }
}
