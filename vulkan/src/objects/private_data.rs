//! Private data: words that an application hangs on handles.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use ash::vk;
use rustc_hash::FxHashMap;

use super::device::Device;
use crate::abi::{Out, Result};

/// A number that no other slot of the device has had.
pub struct Slot(u64);

/// By handle, then by slot.
type Words = FxHashMap<u64, FxHashMap<u64, u64>>;

#[derive(Default)]
pub struct PrivateData {
    slots: AtomicU64,
    words: OnceLock<Mutex<Words>>,
}

impl PrivateData {
    fn words(&self) -> MutexGuard<'_, Words> {
        self.words.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Handles are addresses, so a new object may get that of an old one.
    pub fn forget(&self, handle: u64) {
        if self.words.get().is_some() {
            self.words().remove(&handle);
        }
    }
}

pub fn create(device: &Device, _: &vk::PrivateDataSlotCreateInfo) -> Result<Slot> {
    Ok(Slot(device.private_data.slots.fetch_add(1, Relaxed)))
}

pub fn set(device: &Device, _: vk::ObjectType, handle: u64, slot: &Slot, word: u64) -> Result {
    device.private_data.words().entry(handle).or_default().insert(slot.0, word);
    Ok(())
}

pub fn get(device: &Device, _: vk::ObjectType, handle: u64, slot: &Slot, out: Out<u64>) {
    out.write(device.private_data.words().get(&handle).and_then(|words| words.get(&slot.0)).copied().unwrap_or(0));
}
