//! Descriptor pools and their sets. Sets live on the heap, so a pool never runs out.

use ash::vk;
use softlane_device::DescriptorSet;

use super::device::Device;
use crate::abi::{Handle, Pool, Result, chain, slice};

pub type DescriptorPool = Pool<vk::DescriptorSet>;

pub fn create_pool(_: &Device, _: &vk::DescriptorPoolCreateInfo) -> Result<DescriptorPool> {
    Ok(Pool::default())
}

pub fn reset_pool(_: vk::Device, pool: &mut DescriptorPool, _: vk::DescriptorPoolResetFlags) -> Result {
    pool.clear();
    Ok(())
}

pub unsafe fn allocate(device: &Device, info: &vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet) -> Result {
    let counts = chain::find::<vk::DescriptorSetVariableDescriptorCountAllocateInfo>(info.p_next);
    let counts = counts.map_or(&[][..], |counts| slice(counts.p_descriptor_counts, counts.descriptor_set_count));
    let layouts = slice(info.p_set_layouts, info.descriptor_set_count).iter().enumerate();
    let sets =
        layouts.map(|(index, layout)| DescriptorSet::new(layout.object(), counts.get(index).map_or(0, |&it| it)));
    Pool::allocate(device, info.descriptor_pool, sets, out)
}

pub unsafe fn free(_: vk::Device, pool: &mut DescriptorPool, count: u32, sets: *const vk::DescriptorSet) -> Result {
    slice(sets, count).iter().for_each(|&set| pool.free(set));
    Ok(())
}
