//! Transform feedback.

use ash::vk;
use softlane_device::{Buffer, CaptureCounters, CapturedDraw};

use super::Recording;
use crate::abi::{Handle, Result, slice};

pub unsafe fn bind(
    cmd: &mut Recording,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const usize,
    sizes: *const usize,
) -> Result {
    for (index, (buffer, &offset)) in slice(buffers, count).iter().zip(slice(offsets, count)).enumerate() {
        let size = slice(sizes, count).get(index).copied().unwrap_or(usize::MAX);
        cmd.bind_capture(first + index as u32, buffer.object().range(offset, size)?)?;
    }
    Ok(())
}

/// Begins or ends it. Either array may be missing, and so may any buffer.
pub unsafe fn switch<const ON: bool>(
    cmd: &mut Recording,
    first: u32,
    count: u32,
    buffers: *const vk::Buffer,
    offsets: *const usize,
) -> Result {
    let mut counters = CaptureCounters::default();
    for (index, (counter, buffer)) in counters.iter_mut().skip(first as usize).zip(slice(buffers, count)).enumerate() {
        let offset = slice(offsets, count).get(index).copied().unwrap_or(0);
        *counter = buffer.optional().map(|buffer| buffer.starting_at(offset)).transpose()?;
    }
    if ON {
        cmd.begin_capture(counters)
    } else {
        cmd.end_capture(counters)
    }
    Ok(())
}

pub fn draw(
    cmd: &mut Recording,
    instance_count: u32,
    first_instance: u32,
    counter: &Buffer,
    offset: usize,
    start: u32,
    stride: u32,
) -> Result {
    let counter = counter.starting_at(offset)?;
    cmd.draw_captured(CapturedDraw { counter, start, stride, first_instance, instance_count });
    Ok(())
}
