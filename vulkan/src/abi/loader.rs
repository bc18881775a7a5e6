//! The symbols that the Vulkan loader looks for, and the look-up of everything else.
#![allow(non_snake_case)]

use std::ffi::{CStr, c_char};

use ash::vk::{self, Handle};

use super::entry_points::{Scope, find};
use super::shim::Function;
use crate::capabilities::API_VERSION;
use crate::objects::device::Device;

/// Version 5 is the first in which a driver accepts any `apiVersion`; later ones add nothing on Linux.
const INTERFACE_VERSION: u32 = 5;

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdNegotiateLoaderICDInterfaceVersion(version: &mut u32) -> vk::Result {
    *version = INTERFACE_VERSION.min(*version);
    vk::Result::SUCCESS
}

#[unsafe(no_mangle)]
pub unsafe extern "system" fn vk_icdGetInstanceProcAddr(
    instance: vk::Instance,
    name: *const c_char,
) -> Option<Function> {
    instance_function(instance, name)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn vk_icdGetPhysicalDeviceProcAddr(_: vk::Instance, name: *const c_char) -> Option<Function> {
    find(text(name)?, API_VERSION, |scope| scope == Scope::PhysicalDevice, |_| true)
}

pub unsafe fn instance_function(instance: vk::Instance, name: *const c_char) -> Option<Function> {
    find(text(name)?, API_VERSION, |scope| scope == Scope::Global || !instance.is_null(), |_| true)
}

pub unsafe fn device_function(device: &Device, name: *const c_char) -> Option<Function> {
    // This one is an instance's extension, with functions of a device.
    let is_enabled =
        |extension: &CStr| device.extensions.contains(&extension) || extension == ash::ext::debug_utils::NAME;
    find(text(name)?, device.version, |scope| scope == Scope::Device, is_enabled)
}

unsafe fn text<'a>(name: *const c_char) -> Option<&'a str> {
    if name.is_null() { None } else { CStr::from_ptr(name).to_str().ok() }
}
