use ash::vk::{self, PipelineStageFlags as Stages, PipelineStageFlags2 as Stages2};

use crate::harness::{Gpu, own};

const A_MOMENT: u64 = 20_000_000;

#[test]
fn work_waits_for_a_timeline_that_the_host_signals_later() {
    let gpu = Gpu::new();
    let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE).initial_value(3);
    let timeline =
        [own!(gpu, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default().push_next(&mut kind))];
    let (fence, buffer) = (own!(gpu, create_fence, destroy_fence, Default::default()), gpu.buffer(&[0]));
    let commands = [gpu.record(None, |cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffer.handle, 0, 4, 7) })];
    let mut values =
        vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[5]).signal_semaphore_values(&[9]);
    let batch = vk::SubmitInfo::default().wait_semaphores(&timeline).wait_dst_stage_mask(&[Stages::ALL_COMMANDS]);
    let batch = batch.command_buffers(&commands).signal_semaphores(&timeline).push_next(&mut values);
    let done = vk::SemaphoreWaitInfo::default().semaphores(&timeline).values(&[9]);
    unsafe {
        let signal =
            |value| gpu.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(timeline[0]).value(value));
        gpu.queue_submit(gpu.queue, &[batch], fence).unwrap();
        signal(4).unwrap();
        assert_eq!(gpu.wait_semaphores(&done, A_MOMENT), Err(vk::Result::TIMEOUT));
        assert_eq!((gpu.get_fence_status(fence), buffer.read()[0]), (Ok(false), 0));
        signal(5).unwrap();
        gpu.wait_semaphores(&done, u64::MAX).unwrap();
        assert_eq!((gpu.get_semaphore_counter_value(timeline[0]), buffer.read()[0]), (Ok(9), 7));
        gpu.wait_for_fences(&[fence], true, u64::MAX).unwrap();
    }
}

#[test]
fn events_pass_both_ways_and_timestamps_rise() {
    let gpu = Gpu::new();
    let [from_host, from_device] = [(); 2].map(|()| own!(gpu, create_event, destroy_event, Default::default()));
    let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
    let pool = own!(gpu, create_query_pool, destroy_query_pool, info);
    let mut times = [0u64; 2];
    unsafe {
        gpu.set_event(from_host).unwrap();
        gpu.run(|cmd| {
            gpu.cmd_reset_query_pool(cmd, pool, 0, 2);
            gpu.cmd_write_timestamp2(cmd, Stages2::ALL_COMMANDS, pool, 0);
            gpu.cmd_wait_events(cmd, &[from_host], Stages::HOST, Stages::ALL_COMMANDS, &[], &[], &[]);
            gpu.cmd_set_event(cmd, from_device, Stages::ALL_COMMANDS);
            gpu.cmd_reset_event2(cmd, from_host, Stages2::ALL_COMMANDS);
            gpu.cmd_write_timestamp(cmd, Stages::BOTTOM_OF_PIPE, pool, 1);
        });
        assert_eq!([from_host, from_device].map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true)]);
        gpu.get_query_pool_results(pool, 0, &mut times, vk::QueryResultFlags::TYPE_64).unwrap();
    }
    assert!(0 < times[0] && times[0] <= times[1], "{times:?}");
}
