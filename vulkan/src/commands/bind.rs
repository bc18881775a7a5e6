//! Binds pipelines, descriptors and buffers.

use std::sync::Arc;

use ash::vk;
use softlane_device::{Buffer, Pipeline, Setting};

use super::Recording;
use crate::abi::{Failure, Handle, Result, slice};
use crate::convert;

pub fn pipeline(cmd: &mut Recording, _: vk::PipelineBindPoint, pipeline: &Arc<Pipeline>) {
    cmd.bind_pipeline(pipeline);
}

#[expect(clippy::too_many_arguments)]
pub unsafe fn sets(
    cmd: &mut Recording,
    point: vk::PipelineBindPoint,
    _: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) -> Result {
    let (point, mut offsets) = (convert::bind_point(point)?, slice(offsets, offset_count));
    for (index, set) in (first..).zip(slice(sets, count)) {
        let Some(set) = set.optional() else { continue };
        let own = offsets.split_off(..set.layout().dynamic_buffers());
        cmd.bind_set(point, index, set, own.ok_or_else(|| Failure::invalid("there are too few dynamic offsets"))?)?;
    }
    Ok(())
}

pub unsafe fn push_constants(
    cmd: &mut Recording,
    _: vk::PipelineLayout,
    _: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    bytes: *const u8,
) -> Result {
    Ok(cmd.push_constants(offset, slice(bytes, size))?)
}

pub fn indices(cmd: &mut Recording, buffer: Option<&Buffer>, offset: usize, ty: vk::IndexType) -> Result {
    let size = if ty == vk::IndexType::UINT8_EXT { 1 } else { convert::pick(ty.as_raw(), &[2, 4], "index type")? };
    Ok(cmd.bind_indices(buffer.map(|buffer| buffer.starting_at(offset)).transpose()?, size)?)
}

pub unsafe fn vertices(
    cmd: &mut Recording,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const usize,
) -> Result {
    vertices2(cmd, first, count, buffers, offsets, std::ptr::null(), std::ptr::null())
}

pub unsafe fn vertices2(
    cmd: &mut Recording,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const usize,
    sizes: *const usize,
    strides: *const u64,
) -> Result {
    for (index, (buffer, &offset)) in slice(buffers, count).iter().zip(slice(offsets, count)).enumerate() {
        let (binding, size) = (first + index as u32, slice(sizes, count).get(index).copied().unwrap_or(usize::MAX));
        cmd.bind_vertices(binding, buffer.optional().map(|buffer| buffer.range(offset, size)).transpose()?)?;
        if let Some(&stride) = slice(strides, count).get(index) {
            cmd.set(Setting::VertexStride { binding, stride: stride as u32 });
        }
    }
    Ok(())
}
