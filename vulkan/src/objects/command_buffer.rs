//! Command pools and the life cycle of their buffers.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use ash::vk;
use softlane_device::{CommandList, DescriptorSet, Recorder, catch_panic};

use super::device::Device;
use crate::abi::{Dispatchable, Failure, Handle, Pool, Result, slice};
use crate::commands::pass;

pub type CommandPool = Pool<vk::CommandBuffer>;
pub type CommandBuffer = Dispatchable<Recording>;

#[derive(Default)]
pub struct Recording {
    recorder: Recorder,
    pub pass: Option<pass::Instance>,
    /// The latest push descriptors of each bind point.
    pub pushed: [Option<Arc<DescriptorSet>>; 2],
    /// Commands cannot fail in C, so the first failure waits here for `vkEndCommandBuffer`.
    failure: Option<vk::Result>,
    finished: Option<Arc<CommandList>>,
}

impl Deref for Recording {
    type Target = Recorder;

    fn deref(&self) -> &Recorder {
        &self.recorder
    }
}

impl DerefMut for Recording {
    fn deref_mut(&mut self) -> &mut Recorder {
        &mut self.recorder
    }
}

/// What a command may return.
pub trait Recorded {
    fn into_result(self) -> Result;
}

impl Recorded for () {
    fn into_result(self) -> Result {
        Ok(())
    }
}

impl Recorded for Result {
    fn into_result(self) -> Result {
        self
    }
}

impl Recording {
    #[inline]
    pub fn record<R: Recorded>(&mut self, function: &str, command: impl FnOnce(&mut Self) -> R) {
        if let Err(failure) = catch_panic(|| command(self)).map_err(Failure::from).and_then(R::into_result) {
            self.failure.get_or_insert_with(|| failure.report(function));
        }
    }

    pub fn list(&self) -> Result<&Arc<CommandList>> {
        self.finished.as_ref().ok_or_else(|| Failure::invalid("a command buffer has not been recorded"))
    }

    fn reset(&mut self, keep_storage: bool) {
        (self.pass, self.pushed, self.failure) = Default::default();
        self.recorder.reset(self.finished.take().filter(|_| keep_storage));
    }
}

pub fn create_pool(_: &Device, _: &vk::CommandPoolCreateInfo) -> Result<CommandPool> {
    Ok(Pool::default())
}

pub unsafe fn reset_pool(_: &Device, pool: &mut CommandPool, flags: vk::CommandPoolResetFlags) -> Result {
    let keep_storage = !flags.contains(vk::CommandPoolResetFlags::RELEASE_RESOURCES);
    pool.members().for_each(|buffer| buffer.object_mut().reset(keep_storage));
    Ok(())
}

/// A pool keeps no storage of its own.
pub fn trim_pool(_: &Device, _: vk::CommandPool, _: vk::CommandPoolTrimFlags) {}

pub unsafe fn allocate(device: &Device, info: &vk::CommandBufferAllocateInfo, out: *mut vk::CommandBuffer) -> Result {
    let buffers = (0..info.command_buffer_count).map(|_| CommandBuffer::new(Recording::default()));
    Pool::allocate(device, info.command_pool, buffers, out)
}

pub unsafe fn free(_: &Device, pool: &mut CommandPool, count: u32, buffers: *const vk::CommandBuffer) {
    slice(buffers, count).iter().for_each(|&buffer| pool.free(buffer));
}

/// A secondary buffer's inheritance needs no attention: it finds its pass and query when it runs.
pub fn begin(buffer: &mut CommandBuffer, _: &vk::CommandBufferBeginInfo) -> Result {
    buffer.reset(true);
    Ok(())
}

pub fn end(buffer: &mut CommandBuffer) -> Result {
    buffer.failure.take().map_or(Ok(()), Err::<(), _>)?;
    buffer.finished = Some(buffer.recorder.finish());
    Ok(())
}

pub fn reset(buffer: &mut CommandBuffer, flags: vk::CommandBufferResetFlags) -> Result {
    buffer.reset(!flags.contains(vk::CommandBufferResetFlags::RELEASE_RESOURCES));
    Ok(())
}
