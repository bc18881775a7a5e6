//! Descriptor pools and their sets. Sets live on the heap, so a pool never runs out.

use ash::vk;
use softlane_device::DescriptorSet;

use super::device::Device;
use crate::abi::{Allocator, Handle, New, Pool, Result, slice};

pub type DescriptorPool = Pool<vk::DescriptorSet>;

pub fn create_pool(_: vk::Device, _: &vk::DescriptorPoolCreateInfo, _: Allocator, new: New<DescriptorPool>) -> Result {
    new.set(Pool::default())
}

pub fn reset_pool(_: vk::Device, pool: &mut DescriptorPool, _: vk::DescriptorPoolResetFlags) -> Result {
    pool.clear();
    Ok(())
}

pub unsafe fn allocate(device: &Device, info: &vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet) -> Result {
    for (index, layout) in slice(info.p_set_layouts, info.descriptor_set_count).iter().enumerate() {
        out.add(index).write(info.descriptor_pool.object_mut().allocate(device, DescriptorSet::new(layout.object())));
    }
    Ok(())
}

pub unsafe fn free(_: vk::Device, pool: &mut DescriptorPool, count: u32, sets: *const vk::DescriptorSet) -> Result {
    slice(sets, count).iter().for_each(|&set| pool.free(set));
    Ok(())
}
