use std::sync::Arc;

use ash::vk;
use softlane_device::{Buffer, BufferView, Memory};

use super::device::Device;
use super::memory;
use crate::abi::{Handle, Out, Result, slice};
use crate::convert;

pub fn create(_: &Device, info: &vk::BufferCreateInfo) -> Result<Buffer> {
    Ok(Buffer::new(info.size as usize))
}

pub fn requirements(_: vk::Device, buffer: &Buffer, out: Out<vk::MemoryRequirements>) {
    out.write(memory::requirements(buffer.size()));
}

pub unsafe fn requirements2(
    _: vk::Device,
    info: &vk::BufferMemoryRequirementsInfo2,
    out: &mut vk::MemoryRequirements2,
) {
    memory::fill_requirements(info.buffer.object().size(), out);
}

pub unsafe fn planned_requirements(
    _: vk::Device,
    info: &vk::DeviceBufferMemoryRequirements,
    out: &mut vk::MemoryRequirements2,
) {
    memory::fill_requirements((*info.p_create_info).size as usize, out);
}

pub fn bind(_: vk::Device, buffer: &Buffer, memory: &Arc<Memory>, offset: usize) -> Result {
    Ok(buffer.bind(memory, offset)?)
}

pub unsafe fn bind2(device: vk::Device, count: u32, infos: *const vk::BindBufferMemoryInfo) -> Result {
    let mut infos = slice(infos, count).iter();
    infos.try_for_each(|info| bind(device, info.buffer.object(), info.memory.object(), info.memory_offset as usize))
}

pub unsafe fn create_view(_: &Device, info: &vk::BufferViewCreateInfo) -> Result<Arc<BufferView>> {
    let range = info.buffer.object().range(info.offset as usize, info.range as usize)?;
    Ok(BufferView::new(range, convert::format(info.format)?)?)
}

pub unsafe fn address(device: &Device, info: &vk::BufferDeviceAddressInfo) -> Result<u64> {
    Ok(info.buffer.object().address(device)?)
}

/// Addresses cannot be captured and replayed.
pub fn capture_address(_: &Device, _info: *const ()) -> Result<u64> {
    Ok(0)
}
