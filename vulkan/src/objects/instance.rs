use std::ffi::c_char;

use ash::vk::{self, Handle as _};
use softlane_device::Config;
use softlane_device::check::Inbox;

use super::physical_device::{Inheritance, PhysicalDevice};
use crate::abi::{
    Allocator, Callbacks, Dispatchable, Failure, Out, Owned, Result, chain, enumerate, enumerate_into, slice,
};
use crate::capabilities::{API_VERSION, extensions, properties};
use crate::journal::Event;
use crate::present::screenshot::Screenshot;

/// An instance holds nothing but its one physical device.
pub type Instance = Dispatchable<PhysicalDevice>;

/// Chained to a `VkInstanceCreateInfo`, this takes the place of the environment variables.
#[repr(C)]
pub struct InstanceConfig {
    s_type: vk::StructureType,
    /// Always null.
    p_next: usize,
    config: Config,
    inbox: Option<Inbox>,
}

impl InstanceConfig {
    pub fn new(config: Config) -> Self {
        Self { s_type: <Self as vk::TaggedStructure>::STRUCTURE_TYPE, p_next: 0, config, inbox: None }
    }

    /// Sends findings and printed output here, and not to standard error.
    pub fn reporting_to(self, inbox: Inbox) -> Self {
        Self { inbox: Some(inbox), ..self }
    }
}

// SAFETY: the structure starts with the standard header, and its tag is far above those that Khronos gives out.
unsafe impl vk::TaggedStructure for InstanceConfig {
    const STRUCTURE_TYPE: vk::StructureType = vk::StructureType::from_raw(i32::from_be_bytes(*b"slan"));
}

// SAFETY: as above.
unsafe impl vk::ExtendsInstanceCreateInfo for InstanceConfig {}

pub unsafe fn create(info: &vk::InstanceCreateInfo, callbacks: Callbacks, out: Out<Owned<Instance>>) -> Result {
    Event::Instance.record();
    extensions::INSTANCE.check(slice(info.pp_enabled_extension_names, info.enabled_extension_count))?;
    let given = chain::find::<InstanceConfig>(info.p_next);
    let config = given.map_or_else(Config::from_env, |given| Ok(given.config));
    let config = config.and_then(|config| config.check().map(|()| config));
    let config = config.map_err(|error| Failure::from(error).with_code(vk::Result::ERROR_INITIALIZATION_FAILED))?;
    Screenshot::wanted()?;
    let allocator = Allocator::default().or_given(callbacks);
    let device_type = properties::device_type()?;
    let version =
        info.p_application_info.as_ref().map_or(0, |it| it.api_version).clamp(vk::API_VERSION_1_0, API_VERSION);
    let (messengers, inbox) = (Default::default(), given.and_then(|given| given.inbox.clone()));
    let instance =
        Instance::new(PhysicalDevice::new(Inheritance { config, version, allocator, device_type, messengers, inbox }));
    out.write(allocator.place(vk::SystemAllocationScope::INSTANCE, instance)?);
    Ok(())
}

pub fn destroy(_instance: Option<Owned<Instance>>, _: Callbacks) {}

pub fn version(out: Out<u32>) -> Result {
    out.write(API_VERSION);
    Ok(())
}

pub unsafe fn extensions(layer: *const c_char, count: *mut u32, out: *mut vk::ExtensionProperties) -> vk::Result {
    extensions::INSTANCE.enumerate(layer, count, out)
}

pub unsafe fn layers(count: *mut u32, out: *mut vk::LayerProperties) -> vk::Result {
    enumerate(&[], count, out)
}

fn handle(physical_device: &PhysicalDevice) -> vk::PhysicalDevice {
    vk::PhysicalDevice::from_raw(std::ptr::from_ref(physical_device) as u64)
}

pub unsafe fn physical_devices(instance: &Instance, count: *mut u32, out: *mut vk::PhysicalDevice) -> vk::Result {
    enumerate(&[handle(instance)], count, out)
}

pub unsafe fn physical_device_groups(
    instance: &Instance,
    count: *mut u32,
    out: *mut vk::PhysicalDeviceGroupProperties,
) -> vk::Result {
    enumerate_into(&[handle(instance)], count, out, |group, &member| {
        (*group).physical_device_count = 1;
        (*group).physical_devices[0] = member;
        (*group).subset_allocation = vk::FALSE;
    })
}
