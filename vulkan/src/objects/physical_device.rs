//! Queries of the capability tables.

use std::ffi::c_char;

use ash::vk::{self, PhysicalDevice as Any};
use softlane_device::Config;
use softlane_device::check::Inbox;

use super::debug_utils::Messengers;
use super::external;
use crate::abi::{Allocator, Dispatchable, Out, Result, chain, enumerate, enumerate_into};
use crate::capabilities::{extensions, features, formats, properties};

pub type PhysicalDevice = Dispatchable<Inheritance>;

/// What an instance passes on to its devices.
pub struct Inheritance {
    pub config: Config,
    /// The version of Vulkan that the application has asked for.
    pub version: u32,
    pub allocator: Allocator,
    pub device_type: vk::PhysicalDeviceType,
    pub messengers: Messengers,
    pub inbox: Option<Inbox>,
}

pub unsafe fn extensions(
    _: Any,
    layer: *const c_char,
    count: *mut u32,
    out: *mut vk::ExtensionProperties,
) -> vk::Result {
    extensions::DEVICE.enumerate(layer, count, out)
}

pub unsafe fn layers(_: Any, count: *mut u32, out: *mut vk::LayerProperties) -> vk::Result {
    enumerate(&[], count, out)
}

pub unsafe fn tools(_: Any, count: *mut u32, out: *mut vk::PhysicalDeviceToolProperties) -> vk::Result {
    enumerate(&[], count, out)
}

pub fn features(_: Any, out: Out<vk::PhysicalDeviceFeatures>) {
    out.write(features::CORE);
}

pub unsafe fn features2(_: Any, out: &mut vk::PhysicalDeviceFeatures2) {
    out.features = features::CORE;
    features::fill_chain(out.p_next);
}

pub fn properties(device: &PhysicalDevice, out: Out<vk::PhysicalDeviceProperties>) {
    out.write(properties::core(device.device_type));
}

pub unsafe fn properties2(device: &PhysicalDevice, out: &mut vk::PhysicalDeviceProperties2) {
    out.properties = properties::core(device.device_type);
    properties::fill_chain(out.p_next, device.config.subgroup_size());
}

pub fn memory(_: Any, out: Out<vk::PhysicalDeviceMemoryProperties>) {
    out.write(properties::memory());
}

pub unsafe fn memory2(_: Any, out: &mut vk::PhysicalDeviceMemoryProperties2) {
    out.memory_properties = properties::memory();
    let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    (budget.heap_budget[0], budget.heap_usage[0]) = (properties::heap_size(), super::memory::usage());
    chain::fill(out.p_next, budget);
}

pub unsafe fn queue_families(_: Any, count: *mut u32, out: *mut vk::QueueFamilyProperties) {
    let _ = enumerate(&[properties::QUEUE_FAMILY], count, out);
}

pub unsafe fn queue_families2(_: Any, count: *mut u32, out: *mut vk::QueueFamilyProperties2) {
    let families = [properties::QUEUE_FAMILY];
    let _ = enumerate_into(&families, count, out, |out, &family| (*out).queue_family_properties = family);
}

pub fn format(_: Any, format: vk::Format, out: Out<vk::FormatProperties>) {
    out.write(formats::properties(format));
}

pub unsafe fn format2(_: Any, format: vk::Format, out: &mut vk::FormatProperties2) {
    out.format_properties = formats::properties(format);
    chain::fill(out.p_next, formats::properties3(format));
}

pub unsafe fn image_format(
    device: Any,
    format: vk::Format,
    ty: vk::ImageType,
    tiling: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: Out<vk::ImageFormatProperties>,
) -> Result {
    let info = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    let mut answer = Default::default();
    let result = image_format2(device, &info, &mut answer);
    out.write(answer.image_format_properties);
    result
}

pub unsafe fn image_format2(
    _: Any,
    info: &vk::PhysicalDeviceImageFormatInfo2,
    out: &mut vk::ImageFormatProperties2,
) -> Result {
    let handle = chain::or_default::<vk::PhysicalDeviceExternalImageFormatInfo>(info.p_next).handle_type;
    let stencil = chain::find::<vk::ImageStencilUsageCreateInfo>(info.p_next).map(|stencil| stencil.stencil_usage);
    let info = info.usage(info.usage | stencil.unwrap_or_default());
    let answer = formats::image_properties(&info).filter(|_| external::MEMORY.contains(handle));
    out.image_format_properties = answer.unwrap_or_default();
    chain::fill(
        out.p_next,
        vk::ExternalImageFormatProperties::default().external_memory_properties(external::memory_properties(handle)),
    );
    let planes = vk::SamplerYcbcrConversionImageFormatProperties::default().combined_image_sampler_descriptor_count(1);
    chain::fill(out.p_next, planes);
    answer.map(drop).ok_or_else(|| vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into())
}

#[expect(clippy::too_many_arguments)]
pub fn sparse_formats(
    _: Any,
    _: vk::Format,
    _: vk::ImageType,
    _: vk::SampleCountFlags,
    _: vk::ImageUsageFlags,
    _: vk::ImageTiling,
    count: Out<u32>,
    _: *mut vk::SparseImageFormatProperties,
) {
    count.write(0);
}

pub fn sparse_formats2(
    _: Any,
    _: &vk::PhysicalDeviceSparseImageFormatInfo2,
    count: Out<u32>,
    _: *mut vk::SparseImageFormatProperties2,
) {
    count.write(0);
}

pub fn external_buffer(_: Any, info: &vk::PhysicalDeviceExternalBufferInfo, out: &mut vk::ExternalBufferProperties) {
    out.external_memory_properties = external::memory_properties(info.handle_type);
}

pub fn external_fence(_: Any, _: &vk::PhysicalDeviceExternalFenceInfo, out: &mut vk::ExternalFenceProperties) {
    *out = vk::ExternalFenceProperties { p_next: out.p_next, ..Default::default() };
}

pub unsafe fn external_semaphore(
    _: Any,
    info: &vk::PhysicalDeviceExternalSemaphoreInfo,
    out: &mut vk::ExternalSemaphoreProperties,
) {
    use vk::ExternalSemaphoreFeatureFlags as Features;

    *out = vk::ExternalSemaphoreProperties { p_next: out.p_next, ..Default::default() };
    let kind = chain::or_default::<vk::SemaphoreTypeCreateInfo>(info.p_next).semaphore_type;
    if info.handle_type == external::SEMAPHORE && kind == vk::SemaphoreType::BINARY {
        out.external_semaphore_features = Features::EXPORTABLE | Features::IMPORTABLE;
        (out.compatible_handle_types, out.export_from_imported_handle_types) = (info.handle_type, info.handle_type);
    }
}
