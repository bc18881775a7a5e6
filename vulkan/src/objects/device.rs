use std::ffi::CStr;
use std::ops::Deref;

use ash::vk;

use super::physical_device::PhysicalDevice;
use super::private_data::PrivateData;
use super::queue::Queue;
use crate::abi::{Allocator, Callbacks, Dispatchable, Out, Owned, Result, chain, slice};
use crate::capabilities::{API_VERSION, extensions, features};
use crate::journal::Event;
use crate::reporter::Reporter;

pub type Device = Dispatchable<LogicalDevice>;

pub struct LogicalDevice {
    queue: Queue,
    pub allocator: Allocator,
    pub extensions: Vec<&'static CStr>,
    /// The newest version of Vulkan whose functions it gives out.
    pub version: u32,
    pub private_data: PrivateData,
}

impl Deref for LogicalDevice {
    type Target = softlane_device::Device;

    fn deref(&self) -> &Self::Target {
        &self.queue
    }
}

pub unsafe fn create(
    physical: &PhysicalDevice,
    info: &vk::DeviceCreateInfo,
    callbacks: Callbacks,
    out: Out<Owned<Device>>,
) -> Result {
    Event::Device.record();
    let extensions = extensions::DEVICE.check(slice(info.pp_enabled_extension_names, info.enabled_extension_count))?;
    features::check(info)?;
    let reporter = Reporter::new(physical.messengers.clone(), physical.inbox.clone());
    let queue =
        Queue::new(softlane_device::Device::with_listener(physical.config, Box::new(move |it| reporter.report(it)))?);
    let allocator = physical.allocator.or_given(callbacks);
    let is_strict =
        chain::or_default::<vk::PhysicalDeviceMaintenance5FeaturesKHR>(info.p_next).maintenance5 != vk::FALSE;
    let version = if is_strict { physical.version } else { API_VERSION };
    let device =
        Device::new(LogicalDevice { queue, allocator, extensions, version, private_data: PrivateData::default() });
    out.write(allocator.place(vk::SystemAllocationScope::DEVICE, device)?);
    Ok(())
}

pub fn destroy(_device: Option<Owned<Device>>, _: Callbacks) {}

pub fn wait_idle(device: &Device) -> Result {
    Ok(device.wait_idle()?)
}

pub fn queue<'a>(device: &'a Device, _family: u32, _index: u32, out: Out<&'a Queue>) {
    out.write(&device.queue);
}

pub fn queue2<'a>(device: &'a Device, info: &vk::DeviceQueueInfo2, out: Out<Option<&'a Queue>>) {
    out.write(info.flags.is_empty().then_some(&device.queue));
}

pub fn peer_memory_features(_: &Device, _heap: u32, _local: u32, _remote: u32, out: Out<vk::PeerMemoryFeatureFlags>) {
    use vk::PeerMemoryFeatureFlags as Flags;
    out.write(Flags::COPY_SRC | Flags::COPY_DST | Flags::GENERIC_SRC | Flags::GENERIC_DST);
}
