use std::sync::Arc;

use ash::vk;
use softlane_device::{Error, MEMORY_ALIGNMENT, Memory};

use super::device::Device;
use crate::abi::{Callbacks, Out, Owned, Result, chain, destroy};
use crate::capabilities::limits::MAX_ALLOCATION;

pub fn allocate(_: &Device, info: &vk::MemoryAllocateInfo) -> Result<Arc<Memory>> {
    if info.allocation_size > MAX_ALLOCATION {
        return Err(Error::OutOfMemory(info.allocation_size as usize).into());
    }
    Ok(Memory::new(info.allocation_size as usize)?)
}

pub fn free(device: &Device, memory: Option<Owned<Arc<Memory>>>, callbacks: Callbacks) {
    let last = memory.as_deref().cloned();
    destroy::<vk::DeviceMemory>(device, memory, callbacks);
    if let Some(memory) = last {
        memory.discard();
    }
}

pub fn map(
    _: vk::Device,
    memory: &Arc<Memory>,
    offset: usize,
    _size: u64,
    _: vk::MemoryMapFlags,
    out: Out<*mut u8>,
) -> Result {
    out.write(memory.span().slice(offset, 0)?.as_ptr());
    Ok(())
}

/// Memory is always mapped.
pub fn unmap(_: vk::Device, _: vk::DeviceMemory) {}

/// Memory is always coherent.
pub fn synchronize(_: vk::Device, _: u32, _: *const vk::MappedMemoryRange) -> Result {
    Ok(())
}

pub fn commitment(_: vk::Device, memory: &Arc<Memory>, out: Out<usize>) {
    out.write(memory.span().len());
}

pub fn requirements(size: usize) -> vk::MemoryRequirements {
    vk::MemoryRequirements { size: size as u64, alignment: MEMORY_ALIGNMENT as u64, memory_type_bits: 1 }
}

pub unsafe fn fill_requirements(size: usize, out: &mut vk::MemoryRequirements2) {
    out.memory_requirements = requirements(size);
    chain::fill(out.p_next, vk::MemoryDedicatedRequirements::default());
}
