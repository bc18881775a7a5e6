//! Memory and semaphores that two devices share.

use ash::khr::{external_memory_fd, external_semaphore_fd};
use ash::vk::{self, ExternalMemoryHandleTypeFlags as MemoryKind, ExternalSemaphoreHandleTypeFlags as SemaphoreKind};

use crate::harness::{Gpu, own};

fn buffer_in(gpu: &Gpu, memory: vk::DeviceMemory) -> vk::Buffer {
    let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(MemoryKind::OPAQUE_FD);
    let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
    let buffer = own!(
        gpu,
        create_buffer,
        destroy_buffer,
        vk::BufferCreateInfo::default().size(8).usage(usage).push_next(&mut external)
    );
    unsafe { gpu.bind_buffer_memory(buffer, memory, 0) }.unwrap();
    buffer
}

fn exportable_semaphore(gpu: &Gpu) -> vk::Semaphore {
    let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(SemaphoreKind::OPAQUE_FD);
    own!(gpu, create_semaphore, destroy_semaphore, vk::SemaphoreCreateInfo::default().push_next(&mut export))
}

fn share(from: &Gpu, source: vk::Semaphore, to: &Gpu, target: vk::Semaphore, flags: vk::SemaphoreImportFlags) {
    let [from, to] = [from, to].map(|gpu| external_semaphore_fd::Device::new(&gpu.instance, gpu));
    let export = vk::SemaphoreGetFdInfoKHR::default().semaphore(source).handle_type(SemaphoreKind::OPAQUE_FD);
    let import = vk::ImportSemaphoreFdInfoKHR::default().semaphore(target).handle_type(SemaphoreKind::OPAQUE_FD);
    unsafe { to.import_semaphore_fd(&import.flags(flags).fd(from.get_semaphore_fd(&export).unwrap())) }.unwrap();
}

/// Gives a function that tells whether the work ends within so many milliseconds.
fn submit(
    gpu: &Gpu,
    waits: &[vk::Semaphore],
    cmd: &[vk::CommandBuffer],
    signals: &[vk::Semaphore],
) -> impl Fn(u64) -> bool + use<> {
    let (fence, stages) =
        (own!(gpu, create_fence, destroy_fence, Default::default()), [vk::PipelineStageFlags::ALL_COMMANDS]);
    let batch = vk::SubmitInfo::default().wait_dst_stage_mask(&stages).wait_semaphores(waits);
    unsafe { gpu.queue_submit(gpu.queue, &[batch.command_buffers(cmd).signal_semaphores(signals)], fence) }.unwrap();
    let device = ash::Device::clone(gpu);
    move |milliseconds| unsafe { device.wait_for_fences(&[fence], true, milliseconds * 1_000_000) }.is_ok()
}

#[test]
fn one_device_waits_for_another_and_reads_its_memory() {
    let (writer, reader) = (Gpu::new(), Gpu::new());
    let info = vk::MemoryAllocateInfo::default().allocation_size(64);
    let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(MemoryKind::OPAQUE_FD);
    let memory = own!(writer, allocate_memory, free_memory, info.push_next(&mut export));
    let export = vk::MemoryGetFdInfoKHR::default().memory(memory).handle_type(MemoryKind::OPAQUE_FD);
    let fd = unsafe { external_memory_fd::Device::new(&writer.instance, &writer).get_memory_fd(&export) }.unwrap();
    let import = vk::ImportMemoryFdInfoKHR::default().handle_type(MemoryKind::OPAQUE_FD).fd(fd);
    let too_much = unsafe { reader.allocate_memory(&info.allocation_size(1 << 20).push_next(&mut { import }), None) };
    assert_eq!(too_much, Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE));
    let imported = own!(reader, allocate_memory, free_memory, info.push_next(&mut { import }));

    let (written, awaited) =
        (exportable_semaphore(&writer), own!(reader, create_semaphore, destroy_semaphore, Default::default()));
    share(&writer, written, &reader, awaited, Default::default());
    let (target, source, out) = (buffer_in(&writer, memory), buffer_in(&reader, imported), reader.buffer(&[0; 2]));
    for value in [7, 8] {
        let copy = reader.record(None, |cmd| unsafe {
            reader.cmd_copy_buffer(cmd, source, out.handle, &[vk::BufferCopy::default().size(8)])
        });
        let ends_within = submit(&reader, &[awaited], &[copy], &[]);
        assert!(!ends_within(20));
        let fill = writer.record(None, |cmd| unsafe { writer.cmd_fill_buffer(cmd, target, 0, 8, value) });
        assert!(submit(&writer, &[], &[fill], &[written])(60_000) && ends_within(60_000));
        assert_eq!(out.read(), [value; 2]);
    }
}

#[test]
fn a_temporary_import_lasts_for_one_wait() {
    let (other, gpu) = (Gpu::new(), Gpu::new());
    let (foreign, semaphore) = (exportable_semaphore(&other), exportable_semaphore(&gpu));
    share(&other, foreign, &gpu, semaphore, vk::SemaphoreImportFlags::TEMPORARY);
    assert!(submit(&other, &[], &[], &[foreign])(60_000) && submit(&gpu, &[semaphore], &[], &[])(60_000));
    // Destroying the device must end the wait that is left.
    assert!(submit(&other, &[], &[], &[foreign])(60_000) && !submit(&gpu, &[semaphore], &[], &[])(20));
}
