//! The one place where threads wait: for fences, semaphores, events, queries and new work.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicUsize, fence};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Going to sleep and being woken costs about as much as a small frame, so a wait first polls for this long.
const POLLING_TIME: Duration = Duration::from_micros(150);

/// Polls `ready` for a short while. It yields between polls, so a worker that wants the core gets it.
pub(crate) fn poll(limit: Duration, ready: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !ready() {
        if start.elapsed() >= limit.min(POLLING_TIME) {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

#[derive(Default)]
pub(crate) struct Monitor {
    lock: Mutex<()>,
    changed: Condvar,
    sleepers: AtomicUsize,
    loss: OnceLock<String>,
    /// Why running work must end.
    stop: OnceLock<String>,
    /// Becomes nonzero then. Generated code polls it in every loop.
    cancel: AtomicU32,
}

impl Monitor {
    /// Waits until `ready`, which must only depend on state whose changes are followed by [`Self::notify`].
    /// Gives false if the time runs out first.
    pub fn wait(&self, timeout: Duration, ready: impl Fn() -> bool) -> Result<bool> {
        let done = || ready() || self.is_lost();
        let done = poll(timeout, done) || (timeout > POLLING_TIME && self.sleep(timeout - POLLING_TIME, done));
        self.check().map(|()| done)
    }

    fn sleep(&self, timeout: Duration, done: impl Fn() -> bool) -> bool {
        self.sleepers.fetch_add(1, SeqCst);
        fence(SeqCst);
        let guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = self.changed.wait_timeout_while(guard, timeout, |()| !done());
        self.sleepers.fetch_sub(1, SeqCst);
        !outcome.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    pub fn notify(&self) {
        fence(SeqCst);
        if self.sleepers.load(SeqCst) > 0 {
            // A sleeper holds the lock from its last check until it sleeps.
            drop(self.lock.lock());
            self.changed.notify_all();
        }
    }

    /// Loses the device: running shaders stop and all waits end. The first reason is kept.
    pub fn lose(&self, reason: String) {
        self.loss.get_or_init(|| self.stop.get_or_init(|| reason.clone()).clone());
        self.stop(reason);
    }

    /// Ends running work, which then loses the device. So what the checker found is told before any wait ends.
    pub fn stop(&self, reason: String) {
        self.stop.get_or_init(|| reason);
        self.cancel.store(1, SeqCst);
        self.notify();
    }

    pub fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    pub fn is_stopped(&self) -> bool {
        self.cancel.load(SeqCst) != 0
    }

    /// For the work that is running.
    pub fn check_running(&self) -> Result<()> {
        self.stop.get().map_or(Ok(()), |reason| Err(Error::Lost(reason.clone())))
    }

    pub fn check(&self) -> Result<()> {
        self.loss.get().map_or(Ok(()), |reason| Err(Error::Lost(reason.clone())))
    }

    pub fn cancel_flag(&self) -> &AtomicU32 {
        &self.cancel
    }
}
