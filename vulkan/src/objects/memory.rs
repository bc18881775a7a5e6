use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ash::vk;
use softlane_device::{Error, MEMORY_ALIGNMENT, Memory};

use super::device::Device;
use super::external;
use crate::abi::{Callbacks, Handle, Out, Owned, Result, chain, destroy};
use crate::capabilities::limits::MAX_ALLOCATION;

/// The bytes that the process has allocated and not freed.
static USAGE: AtomicU64 = AtomicU64::new(0);

pub fn usage() -> u64 {
    USAGE.load(Relaxed)
}

pub unsafe fn allocate(_: &Device, info: &vk::MemoryAllocateInfo) -> Result<Arc<Memory>> {
    if info.allocation_size > MAX_ALLOCATION {
        return Err(Error::OutOfMemory(info.allocation_size as usize).into());
    }
    let (size, export) = (info.allocation_size as usize, chain::find::<vk::ExportMemoryAllocateInfo>(info.p_next));
    let memory = match chain::find::<vk::ImportMemoryFdInfoKHR>(info.p_next) {
        Some(import) if !import.handle_type.is_empty() => external::import_memory(import, size)?,
        _ if export.is_some_and(|it| !it.handle_types.is_empty()) => external::shareable_memory("softlane", size)?,
        _ => Memory::new(size)?,
    };
    USAGE.fetch_add(info.allocation_size, Relaxed);
    Ok(memory)
}

pub fn free(device: &Device, memory: Option<Owned<Arc<Memory>>>, callbacks: Callbacks) {
    let last = memory.as_deref().cloned();
    destroy::<vk::DeviceMemory>(device, memory, callbacks);
    if let Some(memory) = last {
        USAGE.fetch_sub(memory.span().len() as u64, Relaxed);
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

pub unsafe fn map2(device: vk::Device, info: &vk::MemoryMapInfoKHR, out: Out<*mut u8>) -> Result {
    map(device, info.memory.object(), info.offset as usize, info.size, info.flags, out)
}

/// Memory is always mapped.
pub fn unmap(_: vk::Device, _: vk::DeviceMemory) {}

pub fn unmap2(_: vk::Device, _: &vk::MemoryUnmapInfoKHR) -> Result {
    Ok(())
}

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
