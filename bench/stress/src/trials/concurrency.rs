//! Many threads, and synchronization between the host and the device.

use std::sync::Barrier;
use std::sync::atomic::{AtomicU32, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use ash::vk;

use super::{SOAK, Verdict, judge};
use crate::child::step;
use crate::gpu::{Gpu, call, must};
use crate::probe::{Hash, Probe, check, seeds};
use crate::process;

const THREADS: u32 = 8;

/// Starts `work` on all the threads at the same moment.
fn together(work: impl Fn(u32) + Sync) {
    let (start, work) = (&Barrier::new(THREADS as usize), &work);
    thread::scope(|scope| {
        for index in 0..THREADS {
            scope.spawn(move || {
                start.wait();
                work(index);
            });
        }
    });
}

pub fn threads() -> Verdict {
    const DEVICES: u32 = 3;
    const ROUNDS: u32 = 12;
    let probe = Probe::compile();

    step("a device per thread");
    together(|index| (0..DEVICES).for_each(|round| probe.check(&Gpu::open(), index << 8 | round, None)));

    step("one shared device");
    let gpu = Gpu::open();
    let cache = gpu.cache(&[]);
    together(|index| {
        for round in 0..ROUNDS {
            // In even rounds, all threads race to put the same pipeline into the cache.
            probe.check(&gpu, if round % 2 == 0 { round } else { index << 8 | round }, Some(&cache));
        }
    });
    Ok(format!("{} dispatches and draws on private devices, {} on a shared one", THREADS * DEVICES, THREADS * ROUNDS))
}

/// New and repeated pipelines, dispatches, draws, caches and whole devices, on all the threads.
pub fn soak() -> Verdict {
    const SLACK_MIB: f64 = 8.0;
    let (probe, gpu, rounds) = (Probe::compile(), Gpu::open(), AtomicU32::new(0));
    let usage_after = |time: Duration| {
        step(format_args!("after {} rounds", rounds.load(Ordering::Relaxed)));
        let start = Instant::now();
        together(|_| {
            while start.elapsed() < time {
                match rounds.fetch_add(1, Ordering::Relaxed) {
                    round if round % 16 == 0 => probe.check(&Gpu::open(), round, None),
                    round if round % 2 == 0 => probe.check(&gpu, round % 64, Some(&gpu.cache(&[]))),
                    round => probe.check(&gpu, round, None),
                }
            }
        });
        // A thread that has been joined is still listed for a moment.
        thread::sleep(Duration::from_millis(200));
        (process::threads(), process::descriptors(), process::rss_mib())
    };
    let [(threads0, files0, rss0), (threads, files, rss)] = [SOAK / 5, SOAK * 4 / 5].map(usage_after);
    let detail = format!(
        "{} rounds; from the first fifth on: threads {threads0} to {threads}, descriptors {files0} to {files}, \
         RSS {rss0:.1} to {rss:.1} MiB",
        rounds.into_inner()
    );
    judge(threads <= threads0 && files <= files0 && rss - rss0 <= SLACK_MIB, detail)
}

/// Whether `timeline` reaches `value` within `timeout` nanoseconds.
fn reaches(gpu: &Gpu, timeline: vk::Semaphore, value: u64, timeout: u64) -> bool {
    let (semaphores, values) = ([timeline], [value]);
    let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
    match call!(gpu.device.wait_semaphores(&info, timeout)) {
        Ok(()) => true,
        Err(vk::Result::TIMEOUT) => false,
        Err(error) => panic!("wait_semaphores: {error:?}"),
    }
}

pub fn timeline() -> Verdict {
    const LINKS: u64 = 64;
    const SALT: u32 = 5;
    let (hash, gpu) = (Hash::compile(), Gpu::open());
    let (device, pipeline, buffer) = (&gpu.device, gpu.compute(&hash.0, SALT, None), gpu.buffer(&seeds()));

    // The host signals the odd values and the device the even ones. Every wait begins before its signal.
    step("timeline semaphore");
    let semaphore = gpu.timeline();
    let timeline = semaphore.handle;
    let jobs: Vec<_> = (0..LINKS).map(|_| gpu.record(|commands| commands.dispatch(&pipeline, &[&buffer], 1))).collect();
    thread::scope(|scope| {
        scope.spawn(|| assert!(reaches(&gpu, timeline, 2 * LINKS, u64::MAX), "an endless wait timed out"));
        (0..).zip(&jobs).for_each(|(link, job)| job.submit_after(timeline, 2 * link + 1));
        for (link, job) in (0..).zip(&jobs) {
            let early = reaches(&gpu, timeline, 2 * link + 1, 1_000_000) || job.is_done();
            assert!(!early, "submission {link} ran before its signal");
            let input = Hash::expected(&seeds(), link as u32);
            buffer.write(&input);
            must!(device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline).value(2 * link + 1)));
            assert!(reaches(&gpu, timeline, 2 * link + 2, u64::MAX), "an endless wait timed out");
            check("hashes", &buffer.read(), &Hash::expected(&input, SALT));
        }
    });
    jobs.iter().for_each(|job| job.wait());
    assert!(must!(device.get_semaphore_counter_value(timeline)) == 2 * LINKS, "the final counter value is wrong");

    // Vulkan requires the host to set an event before it submits the wait for it.
    step("events");
    let (go, done) = (gpu.event(), gpu.event());
    for link in 0..LINKS {
        let job = gpu.record(|commands| {
            let (host, compute) = (vk::PipelineStageFlags::HOST, vk::PipelineStageFlags::COMPUTE_SHADER);
            call!(device.cmd_wait_events(commands.handle, &[go.handle], host, compute, &[], &[], &[]));
            commands.dispatch(&pipeline, &[&buffer], 1);
            call!(device.cmd_set_event(commands.handle, done.handle, compute));
        });
        let input = Hash::expected(&seeds(), link as u32);
        buffer.write(&input);
        must!(device.set_event(go.handle));
        job.submit();
        while !must!(device.get_event_status(done.handle)) {
            thread::yield_now();
        }
        job.wait();
        check("hashes", &buffer.read(), &Hash::expected(&input, SALT));
        for event in [&go, &done] {
            must!(device.reset_event(event.handle));
            assert!(!must!(device.get_event_status(event.handle)), "an event is still set after its reset");
        }
    }
    Ok(format!("{LINKS} waits before their signals, {LINKS} event round trips"))
}
