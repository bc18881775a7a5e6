//! Ends a submission that runs for too long.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Monitor;
use crate::{Error, Result};

/// A thread that sleeps until a submission starts, and then until it ends or its time is up.
pub(crate) struct Watchdog {
    signals: Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

#[derive(PartialEq)]
enum Signal {
    Start,
    Stop,
    Quit,
}

/// The time runs until this is dropped.
pub(crate) struct Timer<'a>(&'a Watchdog);

impl Watchdog {
    pub fn new(monitor: Arc<Monitor>, limit: Duration) -> Result<Self> {
        let (signals, receiver) = mpsc::channel();
        let watch = move || {
            while receiver.recv() == Ok(Signal::Start) {
                if receiver.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                    return monitor.stop(format!("timed out after {} s", limit.as_secs_f64()));
                }
            }
        };
        let thread = thread::Builder::new().name("softlane-timer".into()).spawn(watch);
        Ok(Self { signals, thread: Some(thread.map_err(|cause| Error::Threads(cause.into()))?) })
    }

    pub fn start(&self) -> Timer<'_> {
        self.signal(Signal::Start);
        Timer(self)
    }

    fn signal(&self, signal: Signal) {
        // The thread is gone once it has stopped the device.
        let _ = self.signals.send(signal);
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        self.0.signal(Signal::Stop);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.signal(Signal::Quit);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
