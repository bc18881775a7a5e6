//! Fences, events and semaphores.

use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use softlane_device::{Flag, Timeline};

use super::device::Device;
use super::external::Payload;
use crate::abi::{Failure, Handle, Out, Result, Status, chain, slice};

pub struct Semaphore {
    /// A binary semaphore needs none: it has been signalled by the time that the queue comes to a wait for it.
    pub timeline: Option<Arc<Timeline>>,
    pub shared: Payload,
}

impl Semaphore {
    fn timeline(&self) -> Result<&Timeline> {
        self.timeline.as_deref().ok_or_else(|| Failure::invalid("a binary semaphore has no value"))
    }
}

pub unsafe fn create_semaphore(device: &Device, info: &vk::SemaphoreCreateInfo) -> Result<Semaphore> {
    let kind = chain::find::<vk::SemaphoreTypeCreateInfo>(info.p_next);
    let timeline = kind.filter(|kind| kind.semaphore_type == vk::SemaphoreType::TIMELINE);
    let export: vk::ExportSemaphoreCreateInfo = chain::or_default(info.p_next);
    let shared =
        if export.handle_types.is_empty() || timeline.is_some() { Payload::default() } else { Payload::exportable()? };
    Ok(Semaphore { timeline: timeline.map(|kind| Timeline::new(device, kind.initial_value)), shared })
}

pub fn semaphore_value(device: &Device, semaphore: &Semaphore, out: Out<u64>) -> Result {
    out.write(semaphore.timeline()?.value());
    Ok(device.wait(Duration::ZERO, || true).map(drop)?)
}

pub unsafe fn signal_semaphore(_: &Device, info: &vk::SemaphoreSignalInfo) -> Result {
    info.semaphore.object().timeline().map(|timeline| timeline.signal(info.value))
}

pub unsafe fn wait_for_semaphores(device: &Device, info: &vk::SemaphoreWaitInfo, timeout: u64) -> Status {
    let points = slice(info.p_semaphores, info.semaphore_count).iter().zip(slice(info.p_values, info.semaphore_count));
    let states = points.map(|(semaphore, &value)| semaphore.object().timeline().is_ok_and(|it| it.value() >= value));
    wait(device, states, !info.flags.contains(vk::SemaphoreWaitFlags::ANY), timeout)
}

fn wait(device: &Device, states: impl Iterator<Item = bool> + Clone, for_all: bool, timeout: u64) -> Status {
    let ready = || if for_all { states.clone().all(|set| set) } else { states.clone().any(|set| set) };
    Ok(if device.wait(Duration::from_nanos(timeout), ready)? { vk::Result::SUCCESS } else { vk::Result::TIMEOUT })
}

pub fn create_fence(device: &Device, info: &vk::FenceCreateInfo) -> Result<Arc<Flag>> {
    Ok(Flag::new(device, info.flags.contains(vk::FenceCreateFlags::SIGNALED)))
}

pub unsafe fn reset_fences(_: &Device, count: u32, fences: *const vk::Fence) -> Result {
    slice(fences, count).iter().for_each(|fence| fence.object().store(false));
    Ok(())
}

pub fn fence_status(device: &Device, fence: &Arc<Flag>) -> Status {
    Ok(if device.wait(Duration::ZERO, || fence.is_set())? { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

pub unsafe fn wait_for_fences(
    device: &Device,
    count: u32,
    fences: *const vk::Fence,
    all: vk::Bool32,
    timeout: u64,
) -> Status {
    wait(device, slice(fences, count).iter().map(|fence| fence.object().is_set()), all != vk::FALSE, timeout)
}

pub fn create_event(device: &Device, _: &vk::EventCreateInfo) -> Result<Arc<Flag>> {
    Ok(Flag::new(device, false))
}

pub fn event_status(device: &Device, event: &Arc<Flag>) -> Status {
    Ok(if device.wait(Duration::ZERO, || event.is_set())? { vk::Result::EVENT_SET } else { vk::Result::EVENT_RESET })
}

pub fn store_event<const SET: bool>(_: &Device, event: &Arc<Flag>) -> Result {
    event.store(SET);
    Ok(())
}
