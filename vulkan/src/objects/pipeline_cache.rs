//! Pipeline caches hold only their header: compiling is about as fast as loading would be.

use ash::vk;

use super::device::Device;
use crate::abi::Result;
use crate::capabilities::properties;

pub struct PipelineCache(vk::PipelineCacheHeaderVersionOne);

const SIZE: usize = size_of::<vk::PipelineCacheHeaderVersionOne>();

pub fn create(_: &Device, _: &vk::PipelineCacheCreateInfo) -> Result<PipelineCache> {
    let vk::PhysicalDeviceProperties { vendor_id, device_id, pipeline_cache_uuid, .. } =
        properties::core(Default::default());
    Ok(PipelineCache(vk::PipelineCacheHeaderVersionOne {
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
