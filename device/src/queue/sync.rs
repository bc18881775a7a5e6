//! Fences, events and semaphores. Wait for any mixture of them with [`crate::Device::wait`].

use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::Monitor;
use crate::Device;

/// A fence or an event: either side can set it, reset it and wait for it.
pub struct Flag {
    set: AtomicBool,
    monitor: Arc<Monitor>,
}

impl Flag {
    pub fn new(device: &Device, set: bool) -> Arc<Self> {
        Arc::new(Self { set: set.into(), monitor: device.monitor().clone() })
    }

    pub fn is_set(&self) -> bool {
        self.set.load(Acquire)
    }

    pub fn store(&self, set: bool) {
        self.set.store(set, Release);
        self.monitor.notify();
    }
}

/// A counter that only rises. The queue runs in order, so a binary semaphore needs none.
pub struct Timeline {
    value: AtomicU64,
    monitor: Arc<Monitor>,
}

impl Timeline {
    pub fn new(device: &Device, value: u64) -> Arc<Self> {
        Arc::new(Self { value: value.into(), monitor: device.monitor().clone() })
    }

    pub fn value(&self) -> u64 {
        self.value.load(Acquire)
    }

    pub fn signal(&self, value: u64) {
        self.value.fetch_max(value, AcqRel);
        self.monitor.notify();
    }
}
