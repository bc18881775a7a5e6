//! The queue runs in order, which is all that a binary semaphore can ask. So only timelines reach the device.

use std::sync::Arc;

use ash::vk;
use softlane_device::{CommandList, Flag, Submission, Timeline};

use crate::abi::{Dispatchable, Failure, Handle, Result, chain, slice};

pub type Queue = Dispatchable<softlane_device::Device>;

unsafe fn points(semaphores: impl Iterator<Item = (vk::Semaphore, u64)>) -> Vec<(Arc<Timeline>, u64)> {
    semaphores.filter_map(|(semaphore, value)| Some((semaphore.object().timeline.clone()?, value))).collect()
}

unsafe fn lists(buffers: impl Iterator<Item = vk::CommandBuffer>) -> Result<Vec<Arc<CommandList>>> {
    buffers.map(|buffer| buffer.object().list().cloned()).collect()
}

/// The fence goes with the last batch.
fn submit_all(queue: &Queue, batches: impl Iterator<Item = Result<Submission>>, fence: Option<&Arc<Flag>>) -> Result {
    let mut batches = batches.collect::<Result<Vec<_>>>()?;
    let last = Submission { fence: fence.cloned(), ..batches.pop().unwrap_or_default() };
    Ok(batches.into_iter().chain([last]).try_for_each(|batch| queue.submit(batch))?)
}

pub unsafe fn submit(queue: &Queue, count: u32, batches: *const vk::SubmitInfo, fence: Option<&Arc<Flag>>) -> Result {
    let batches = slice(batches, count).iter().map(|batch| {
        let values = chain::find::<vk::TimelineSemaphoreSubmitInfo>(batch.p_next).copied().unwrap_or_default();
        let pairs = |semaphores, count, values, value_count| {
            points(slice(semaphores, count).iter().copied().zip(slice(values, value_count).iter().copied()))
        };
        let (waits, signals) = (values.p_wait_semaphore_values, values.p_signal_semaphore_values);
        Ok(Submission {
            waits: pairs(batch.p_wait_semaphores, batch.wait_semaphore_count, waits, values.wait_semaphore_value_count),
            commands: lists(slice(batch.p_command_buffers, batch.command_buffer_count).iter().copied())?,
            signals: pairs(
                batch.p_signal_semaphores,
                batch.signal_semaphore_count,
                signals,
                values.signal_semaphore_value_count,
            ),
            ..Submission::default()
        })
    });
    submit_all(queue, batches, fence)
}

pub unsafe fn submit2(queue: &Queue, count: u32, batches: *const vk::SubmitInfo2, fence: Option<&Arc<Flag>>) -> Result {
    let pairs = |infos: &[vk::SemaphoreSubmitInfo]| points(infos.iter().map(|info| (info.semaphore, info.value)));
    let batches = slice(batches, count).iter().map(|batch| {
        let buffers = slice(batch.p_command_buffer_infos, batch.command_buffer_info_count);
        Ok(Submission {
            waits: pairs(slice(batch.p_wait_semaphore_infos, batch.wait_semaphore_info_count)),
            commands: lists(buffers.iter().map(|info| info.command_buffer))?,
            signals: pairs(slice(batch.p_signal_semaphore_infos, batch.signal_semaphore_info_count)),
            ..Submission::default()
        })
    });
    submit_all(queue, batches, fence)
}

pub fn wait_idle(queue: &Queue) -> Result {
    Ok(queue.wait_idle()?)
}

pub fn bind_sparse(_: &Queue, _: u32, _: *const vk::BindSparseInfo, _: vk::Fence) -> Result {
    Err(Failure::unsupported("sparse binding"))
}
