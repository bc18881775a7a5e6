//! The queue runs in order, which is all that a binary semaphore of its own can ask. So only timelines and shared
//! semaphores reach the device.

use std::sync::Arc;

use ash::vk;
use softlane_device::{CommandList, Flag, Submission};

use super::external::Signal;
use crate::abi::{Dispatchable, Failure, Handle, Result, chain, slice};

pub type Queue = Dispatchable<softlane_device::Device>;

/// A submission without commands. Each semaphore comes with a value, which matters only to a timeline.
pub unsafe fn between(
    waits: impl IntoIterator<Item = (vk::Semaphore, u64)>,
    signals: impl IntoIterator<Item = (vk::Semaphore, u64)>,
) -> Submission {
    let (mut submission, mut awaited, mut raised) = (Submission::default(), Vec::new(), Vec::new());
    for (semaphore, value) in waits {
        submission.waits.extend(semaphore.object().timeline.clone().zip(Some(value)));
        awaited.extend(semaphore.object().shared.for_wait());
    }
    for (semaphore, value) in signals {
        submission.signals.extend(semaphore.object().timeline.clone().zip(Some(value)));
        raised.extend(semaphore.object().shared.current());
    }
    if !awaited.is_empty() {
        submission.prologue = Some(Box::new(move |is_lost| awaited.iter().for_each(|signal| signal.take(is_lost))));
    }
    if !raised.is_empty() {
        submission.epilogue = Some(Box::new(move || raised.iter().for_each(Signal::raise)));
    }
    submission
}

/// Gives zero for the values that are left out.
pub fn with_values(semaphores: &[vk::Semaphore], values: &[u64]) -> impl Iterator<Item = (vk::Semaphore, u64)> {
    semaphores.iter().copied().zip(values.iter().copied().chain(std::iter::repeat(0)))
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
        let values: vk::TimelineSemaphoreSubmitInfo = chain::or_default(batch.p_next);
        let waits = with_values(
            slice(batch.p_wait_semaphores, batch.wait_semaphore_count),
            slice(values.p_wait_semaphore_values, values.wait_semaphore_value_count),
        );
        let signals = with_values(
            slice(batch.p_signal_semaphores, batch.signal_semaphore_count),
            slice(values.p_signal_semaphore_values, values.signal_semaphore_value_count),
        );
        let commands = lists(slice(batch.p_command_buffers, batch.command_buffer_count).iter().copied())?;
        Ok(Submission { commands, ..between(waits, signals) })
    });
    submit_all(queue, batches, fence)
}

pub unsafe fn submit2(queue: &Queue, count: u32, batches: *const vk::SubmitInfo2, fence: Option<&Arc<Flag>>) -> Result {
    let pair = |info: &vk::SemaphoreSubmitInfo| (info.semaphore, info.value);
    let batches = slice(batches, count).iter().map(|batch| {
        let waits = slice(batch.p_wait_semaphore_infos, batch.wait_semaphore_info_count).iter().map(pair);
        let signals = slice(batch.p_signal_semaphore_infos, batch.signal_semaphore_info_count).iter().map(pair);
        let buffers = slice(batch.p_command_buffer_infos, batch.command_buffer_info_count);
        Ok(Submission { commands: lists(buffers.iter().map(|info| info.command_buffer))?, ..between(waits, signals) })
    });
    submit_all(queue, batches, fence)
}

pub fn wait_idle(queue: &Queue) -> Result {
    Ok(queue.wait_idle()?)
}

pub fn bind_sparse(_: &Queue, _: u32, _: *const vk::BindSparseInfo, _: vk::Fence) -> Result {
    Err(Failure::unsupported("sparse binding"))
}
