//! Draws, dispatches, their conditions, and secondary command buffers.

use ash::vk;
use softlane_device::{Buffer, DrawCall, Indirect};

use super::Recording;
use crate::abi::{Handle, Result, slice};

pub fn direct(cmd: &mut Recording, count: u32, instance_count: u32, first: u32, first_instance: u32) {
    cmd.draw(DrawCall { first, count, first_instance, instance_count, vertex_offset: None });
}

pub fn indexed(cmd: &mut Recording, count: u32, instance_count: u32, first: u32, offset: i32, first_instance: u32) {
    cmd.draw(DrawCall { first, count, first_instance, instance_count, vertex_offset: Some(offset) });
}

pub unsafe fn many(
    cmd: &mut Recording,
    count: u32,
    draws: *const vk::MultiDrawInfoEXT,
    instance_count: u32,
    first_instance: u32,
    stride: u32,
) {
    cmd.draw_many(strided(draws, count, stride).map(|draw| DrawCall {
        first: draw.first_vertex,
        count: draw.vertex_count,
        first_instance,
        instance_count,
        vertex_offset: None,
    }));
}

pub unsafe fn many_indexed(
    cmd: &mut Recording,
    count: u32,
    draws: *const vk::MultiDrawIndexedInfoEXT,
    instance_count: u32,
    first_instance: u32,
    stride: u32,
    common_offset: Option<&i32>,
) {
    // With a common offset, the draws may overlap where their own would be.
    let offset = |index: usize| {
        common_offset.copied().unwrap_or_else(|| (*draws.byte_add(index * stride as usize)).vertex_offset)
    };
    cmd.draw_many(strided(draws.cast(), count, stride).enumerate().map(|(index, [first, count]): (_, [u32; 2])| {
        DrawCall { first, count, first_instance, instance_count, vertex_offset: Some(offset(index)) }
    }));
}

unsafe fn strided<T>(items: *const T, count: u32, stride: u32) -> impl Iterator<Item = T> {
    (0..count as usize).map(move |index| items.byte_add(index * stride as usize).read())
}

pub fn indirect<const INDEXED: bool>(
    cmd: &mut Recording,
    buffer: &Buffer,
    offset: usize,
    count: u32,
    stride: u32,
) -> Result {
    let arguments = buffer.starting_at(offset)?;
    cmd.draw_indirect(Indirect { arguments, stride, indexed: INDEXED, max_count: count, count: None });
    Ok(())
}

pub fn indirect_count<const INDEXED: bool>(
    cmd: &mut Recording,
    buffer: &Buffer,
    offset: usize,
    count_buffer: &Buffer,
    count_offset: usize,
    max_count: u32,
    stride: u32,
) -> Result {
    let (arguments, count) = (buffer.starting_at(offset)?, Some(count_buffer.starting_at(count_offset)?));
    cmd.draw_indirect(Indirect { arguments, stride, indexed: INDEXED, max_count, count });
    Ok(())
}

pub fn dispatch(cmd: &mut Recording, x: u32, y: u32, z: u32) {
    cmd.dispatch([0; 3], [x, y, z]);
}

pub fn dispatch_base(cmd: &mut Recording, base_x: u32, base_y: u32, base_z: u32, x: u32, y: u32, z: u32) {
    cmd.dispatch([base_x, base_y, base_z], [x, y, z]);
}

pub fn dispatch_indirect(cmd: &mut Recording, buffer: &Buffer, offset: usize) -> Result {
    cmd.dispatch_indirect(buffer.starting_at(offset)?);
    Ok(())
}

pub unsafe fn begin_condition(cmd: &mut Recording, info: &vk::ConditionalRenderingBeginInfoEXT) -> Result {
    let inverted = info.flags.contains(vk::ConditionalRenderingFlagsEXT::INVERTED);
    cmd.begin_condition(info.buffer.object().starting_at(info.offset as usize)?, inverted);
    Ok(())
}

pub fn end_condition(cmd: &mut Recording) {
    cmd.end_condition();
}

pub unsafe fn execute(cmd: &mut Recording, count: u32, buffers: *const vk::CommandBuffer) -> Result {
    slice(buffers, count).iter().try_for_each(|buffer| buffer.object().list().map(|list| cmd.execute(list)))
}
