use std::sync::Arc;
use std::time::Duration;

use softlane_check::{Diagnostics, Inbox};

use crate::execute::{Checking, Engine, Listener};
use crate::pipeline::Compiler;
use crate::queue::{Monitor, Queue};
use crate::resource::AddressSpace;
use crate::{Config, Result, Submission};

/// A queue and the threads that serve it. Dropping the device cancels running work and joins the threads.
pub struct Device {
    queue: Queue,
    config: Config,
    inbox: Inbox,
}

impl Device {
    pub fn new(config: Config) -> Result<Self> {
        let inbox = Inbox::default();
        let own = inbox.clone();
        Ok(Self { inbox, ..Self::with_listener(config, Box::new(move |diagnostics| own.post(diagnostics)))? })
    }

    /// A device whose findings and printed output go to `listener`, and not to [`Self::take_diagnostics`].
    pub fn with_listener(config: Config, listener: Listener) -> Result<Self> {
        let engine = Engine::new(config.jit()?, Checking::new(&config, listener));
        Ok(Self { queue: Queue::new(engine, config.threads(), config.timeout)?, config, inbox: Inbox::default() })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Queues the work and returns at once. A failure while it runs loses the device.
    pub fn submit(&self, submission: Submission) -> Result<()> {
        self.queue.submit(submission)
    }

    pub fn wait_idle(&self) -> Result<()> {
        self.queue.wait_idle()
    }

    /// Waits until `ready`, a condition on this device's flags, timelines and queries. Gives false on a timeout.
    pub fn wait(&self, timeout: Duration, ready: impl Fn() -> bool) -> Result<bool> {
        self.monitor().wait(timeout, ready)
    }

    /// What a timestamp query would give now, in nanoseconds.
    pub fn timestamp(&self) -> u64 {
        self.queue.engine().timestamp()
    }

    /// Loses the device on purpose, which ends a runaway shader.
    pub fn cancel(&self, reason: &str) {
        self.monitor().lose(reason.into());
    }

    /// The findings and the printed output since the last call. Those of a submission are there once it has ended:
    /// after [`Self::wait_idle`], even if that fails.
    pub fn take_diagnostics(&self) -> Diagnostics {
        self.inbox.take()
    }

    pub(crate) fn checking(&self) -> &Checking {
        &self.queue.engine().checking
    }

    pub(crate) fn monitor(&self) -> &Arc<Monitor> {
        &self.queue.engine().monitor
    }

    pub(crate) fn addresses(&self) -> &Arc<AddressSpace> {
        &self.queue.engine().addresses
    }

    pub(crate) fn compiler(&self) -> &Compiler {
        &self.queue.engine().compiler
    }
}
