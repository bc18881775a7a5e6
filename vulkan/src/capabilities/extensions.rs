use std::ffi::{CStr, c_char};

use ash::{ext, khr, vk};

use crate::abi::{Failure, Result, enumerate_into};

pub struct Extensions(&'static [(&'static CStr, u32)]);

macro_rules! extensions {
    ($($vendor:ident::$name:ident,)*) => { Extensions(&[$(($vendor::$name::NAME, $vendor::$name::SPEC_VERSION)),*]) };
}

pub const INSTANCE: Extensions = extensions![
    khr::device_group_creation,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
];

pub const DEVICE: Extensions = extensions![
    ext::index_type_uint8,
    ext::scalar_block_layout,
    khr::bind_memory2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::device_group,
    khr::driver_properties,
    khr::external_fence,
    khr::external_memory,
    khr::external_semaphore,
    khr::get_memory_requirements2,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_draw_parameters,
    khr::shader_float_controls,
    khr::shader_non_semantic_info,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::uniform_buffer_standard_layout,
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
