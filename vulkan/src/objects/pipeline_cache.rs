//! Pipeline caches hold only their header: compiling is about as fast as loading would be.

use ash::vk;

use crate::abi::{Allocator, New, Result};
use crate::capabilities::properties;

pub struct PipelineCache(vk::PipelineCacheHeaderVersionOne);

const SIZE: usize = size_of::<vk::PipelineCacheHeaderVersionOne>();

pub fn create(_: vk::Device, _: &vk::PipelineCacheCreateInfo, _: Allocator, new: New<PipelineCache>) -> Result {
    let vk::PhysicalDeviceProperties { vendor_id, device_id, pipeline_cache_uuid, .. } = properties::core();
    new.set(PipelineCache(vk::PipelineCacheHeaderVersionOne {
        header_size: SIZE as u32,
        header_version: vk::PipelineCacheHeaderVersion::ONE,
        vendor_id,
        device_id,
        pipeline_cache_uuid,
    }))
}

pub unsafe fn data(
    _: vk::Device,
    cache: &PipelineCache,
    size: *mut usize,
    out: *mut vk::PipelineCacheHeaderVersionOne,
) -> vk::Result {
    if !out.is_null() {
        if size.read() < SIZE {
            size.write(0);
            return vk::Result::INCOMPLETE;
        }
        out.write_unaligned(cache.0);
    }
    size.write(SIZE);
    vk::Result::SUCCESS
}

pub fn merge(_: vk::Device, _: vk::PipelineCache, _: u32, _: *const vk::PipelineCache) -> Result {
    Ok(())
}
