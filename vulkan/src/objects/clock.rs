//! Calibrated timestamps, with which profilers put the device's work on the host's time line.

use ash::vk::{self, TimeDomainKHR as Domain};
use rustix::time::{ClockId, clock_gettime};

use super::device::Device;
use crate::abi::{Failure, Out, Result, enumerate, slice};

pub unsafe fn domains(_: vk::PhysicalDevice, count: *mut u32, out: *mut Domain) -> vk::Result {
    enumerate(&[Domain::DEVICE, Domain::CLOCK_MONOTONIC, Domain::CLOCK_MONOTONIC_RAW], count, out)
}

pub unsafe fn read(
    device: &Device,
    count: u32,
    clocks: *const vk::CalibratedTimestampInfoKHR,
    out: *mut u64,
    deviation: Out<u64>,
) -> Result {
    let host = |clock| {
        let time = clock_gettime(clock);
        time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
    };
    let start = device.timestamp();
    for (index, clock) in slice(clocks, count).iter().enumerate() {
        out.add(index).write(match clock.time_domain {
            Domain::DEVICE => device.timestamp(),
            Domain::CLOCK_MONOTONIC => host(ClockId::Monotonic),
            Domain::CLOCK_MONOTONIC_RAW => host(ClockId::MonotonicRaw),
            other => return Err(Failure::unsupported(format!("the time domain {other:?}"))),
        });
    }
    deviation.write(device.timestamp() - start + 1);
    Ok(())
}
