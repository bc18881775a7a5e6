//! Binds pipelines, descriptors and buffers.

use ash::vk;
use softlane_device::{BindPoint, Buffer, DescriptorSet, Setting};

use super::Recording;
use crate::abi::{Failure, Handle, Result, slice};
use crate::convert;
use crate::objects::descriptor_update::{Template, write_plain};
use crate::objects::layout::Layout;
use crate::objects::pipeline::Pipeline;

pub fn pipeline(cmd: &mut Recording, _: vk::PipelineBindPoint, pipeline: &Pipeline) -> Result {
    let Pipeline::Complete(pipeline) = pipeline else { return Err(Failure::invalid("a library cannot be bound")) };
    cmd.bind_pipeline(pipeline);
    Ok(())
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

/// Binds a copy of the set that was pushed last, with some changes.
fn push(
    cmd: &mut Recording,
    point: vk::PipelineBindPoint,
    layout: &Layout,
    index: u32,
    write: impl FnOnce(&DescriptorSet) -> Result,
) -> Result {
    let (point, layout) = (convert::bind_point(point)?, &layout.sets[index as usize]);
    let last = cmd.pushed[point as usize].take().filter(|last| last.layout().is_compatible(layout));
    let set = last.map_or_else(|| DescriptorSet::new(layout, 0), |last| last.duplicate());
    write(&set)?;
    cmd.bind_set(point, index, &set, &[])?;
    cmd.pushed[point as usize] = Some(set);
    Ok(())
}

pub unsafe fn push_set(
    cmd: &mut Recording,
    point: vk::PipelineBindPoint,
    layout: &Layout,
    index: u32,
    count: u32,
    writes: *const vk::WriteDescriptorSet,
) -> Result {
    push(cmd, point, layout, index, |set| slice(writes, count).iter().try_for_each(|info| write_plain(set, info)))
}

pub unsafe fn push_set_with_template(
    cmd: &mut Recording,
    template: &Template,
    layout: &Layout,
    index: u32,
    data: *const u8,
) -> Result {
    push(cmd, template.bind_point, layout, index, |set| template.apply(set, data))
}

pub unsafe fn push_constants(
    cmd: &mut Recording,
    _: vk::PipelineLayout,
    stages: vk::ShaderStageFlags,
    offset: u32,
    size: u32,
    bytes: *const u8,
) -> Result {
    let point =
        match [vk::ShaderStageFlags::ALL_GRAPHICS, vk::ShaderStageFlags::COMPUTE].map(|it| stages.intersects(it)) {
            [true, false] => Some(BindPoint::Graphics),
            [false, true] => Some(BindPoint::Compute),
            _ => None,
        };
    Ok(cmd.push_constants_for(point, offset, slice(bytes, size))?)
}

pub fn indices(cmd: &mut Recording, buffer: Option<&Buffer>, offset: usize, ty: vk::IndexType) -> Result {
    indices2(cmd, buffer, offset, usize::MAX, ty)
}

pub fn indices2(cmd: &mut Recording, buffer: Option<&Buffer>, offset: usize, len: usize, ty: vk::IndexType) -> Result {
    let size = if ty == vk::IndexType::UINT8_EXT { 1 } else { convert::pick(ty.as_raw(), &[2, 4], "index type")? };
    Ok(cmd.bind_indices(buffer.map(|buffer| buffer.range(offset, len)).transpose()?, size)?)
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
            cmd.set(Setting::VertexStride { binding, stride: stride as u32 })?;
        }
    }
    Ok(())
}
