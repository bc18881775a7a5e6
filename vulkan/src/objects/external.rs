//! Memory and semaphores that devices and processes share through opaque file descriptors.
//!
//! Such memory is a `memfd`. Such a semaphore is an `eventfd`, which a signal raises and a wait clears.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;
use softlane_device::Memory;

use crate::abi::{Failure, Handle, Out, Result};

pub const MEMORY: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
pub const SEMAPHORE: vk::ExternalSemaphoreHandleTypeFlags = vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD;

fn exhausted(cause: impl Into<io::Error>) -> Failure {
    Failure::new(vk::Result::ERROR_OUT_OF_HOST_MEMORY, format!("cannot make a file to share: {}", cause.into()))
}

fn refuse(message: impl Into<String>) -> Failure {
    Failure::new(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE, message)
}

fn export(file: Option<impl AsFd>, out: Out<RawFd>) -> Result {
    let file = file.ok_or_else(|| Failure::invalid("the object was not made for export"))?;
    out.write(file.as_fd().try_clone_to_owned().map_err(exhausted)?.into_raw_fd());
    Ok(())
}

pub fn memory_properties(kind: vk::ExternalMemoryHandleTypeFlags) -> vk::ExternalMemoryProperties {
    use vk::ExternalMemoryFeatureFlags as Features;

    let properties = vk::ExternalMemoryProperties::default().compatible_handle_types(kind);
    let shared = properties.external_memory_features(Features::EXPORTABLE | Features::IMPORTABLE);
    if kind == MEMORY { shared.export_from_imported_handle_types(kind) } else { properties }
}

/// `name` shows in `/proc`.
pub fn shareable_memory(name: &str, size: usize) -> Result<Arc<Memory>> {
    Memory::in_file(memfd_create(name, MemfdFlags::CLOEXEC).map_err(exhausted)?.into(), size).map_err(exhausted)
}

pub unsafe fn import_memory(info: &vk::ImportMemoryFdInfoKHR, size: usize) -> Result<Arc<Memory>> {
    if info.handle_type != MEMORY || info.fd < 0 {
        return Err(refuse(format!("{} is no opaque file descriptor", info.fd)));
    }
    // The descriptor stays the caller's unless this succeeds.
    let given = std::mem::ManuallyDrop::new(File::from_raw_fd(info.fd));
    if !given.metadata().is_ok_and(|file| file.len() >= size as u64) {
        return Err(refuse(format!("the file descriptor {} does not hold {size} bytes", info.fd)));
    }
    let memory = given.try_clone().and_then(|file| Memory::in_file(file, size));
    let memory = memory.map_err(|cause| refuse(format!("cannot map the file descriptor {}: {cause}", info.fd)))?;
    drop(std::mem::ManuallyDrop::into_inner(given));
    Ok(memory)
}

pub unsafe fn export_memory(_: vk::Device, info: &vk::MemoryGetFdInfoKHR, out: Out<RawFd>) -> Result {
    export(info.memory.object().file(), out)
}

/// Vulkan does not allow this question of an opaque descriptor, and there are no others.
pub fn describe_memory(_: vk::Device, _kind: u32, _: RawFd, _: *mut vk::MemoryFdPropertiesKHR) -> Result {
    Err(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE.into())
}

/// The state of a shared binary semaphore.
#[derive(Clone)]
pub struct Signal(Arc<OwnedFd>);

impl Signal {
    pub fn raise(&self) {
        // Only a descriptor that is no `eventfd` can fail, and nobody waits for that.
        let _ = rustix::io::write(&self.0, &1_u64.to_ne_bytes());
    }

    /// Waits for the signal, unless the device is lost first, and clears it.
    pub fn take(&self, is_lost: &dyn Fn() -> bool) {
        const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };
        while rustix::io::read(&self.0, &mut [0; 8]) == Err(Errno::AGAIN) && !is_lost() {
            // However this ends, the next read tells.
            let _ = poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&PATIENCE));
        }
    }
}

/// What a semaphore shares: usually nothing.
#[derive(Default)]
pub struct Payload(Mutex<Signals>);

#[derive(Default)]
struct Signals {
    permanent: Option<Signal>,
    /// Stands in until the next wait.
    temporary: Option<Signal>,
}

impl Payload {
    pub fn exportable() -> Result<Self> {
        let file = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK).map_err(exhausted)?;
        Ok(Self(Mutex::new(Signals { permanent: Some(Signal(file.into())), temporary: None })))
    }

    fn lock(&self) -> MutexGuard<'_, Signals> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn current(&self) -> Option<Signal> {
        let signals = self.lock();
        signals.temporary.as_ref().or(signals.permanent.as_ref()).cloned()
    }

    pub fn for_wait(&self) -> Option<Signal> {
        let mut signals = self.lock();
        signals.temporary.take().or_else(|| signals.permanent.clone())
    }
}

pub unsafe fn export_semaphore(_: vk::Device, info: &vk::SemaphoreGetFdInfoKHR, out: Out<RawFd>) -> Result {
    export(info.semaphore.object().shared.current().map(|signal| signal.0), out)
}

pub unsafe fn import_semaphore(_: vk::Device, info: &vk::ImportSemaphoreFdInfoKHR) -> Result {
    let semaphore = info.semaphore.object();
    if info.handle_type != SEMAPHORE || info.fd < 0 || semaphore.timeline.is_some() {
        return Err(refuse("only a binary semaphore can be imported, from an opaque file descriptor"));
    }
    let (signal, mut signals) = (Some(Signal(OwnedFd::from_raw_fd(info.fd).into())), semaphore.shared.lock());
    if info.flags.contains(vk::SemaphoreImportFlags::TEMPORARY) {
        signals.temporary = signal;
    } else {
        *signals = Signals { permanent: signal, temporary: None };
    }
    Ok(())
}
