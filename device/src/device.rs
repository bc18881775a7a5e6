use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use softlane_jit::{Backend, Jit};

use crate::execute::Engine;
use crate::pipeline::Compiler;
use crate::queue::{Monitor, Queue};
use crate::resource::AddressSpace;
use crate::{Error, Result, Submission};

const MAX_THREADS: usize = 1024;

/// How a device runs. Neither choice changes its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// By default, the fastest that the CPU has.
    pub backend: Option<Backend>,
    /// By default, one for each CPU that the process may use.
    pub threads: Option<NonZeroUsize>,
}

impl Config {
    /// Reads `SOFTLANE_BACKEND` and `SOFTLANE_THREADS`. An empty value or `auto` means the default.
    pub fn from_env() -> Result<Self> {
        Self::from_env_or(None, None)
    }

    /// As [`Self::from_env`], for whatever is not given.
    pub fn from_env_or(backend: Option<&str>, threads: Option<NonZeroUsize>) -> Result<Self> {
        let backend = backend.map_or_else(|| variable("SOFTLANE_BACKEND"), |name| parse("the back end ", name))?;
        Ok(Self { backend, threads: if threads.is_some() { threads } else { variable("SOFTLANE_THREADS")? } })
    }

    /// Fails if no device could be made with these settings.
    pub fn check(&self) -> Result<()> {
        if self.threads.is_some_and(|threads| threads.get() > MAX_THREADS) {
            return Err(Error::unsupported(format!("a pool of more than {MAX_THREADS} threads")));
        }
        self.jit().map(drop)
    }

    fn jit(&self) -> Result<Jit> {
        Ok(Jit::new(self.backend.unwrap_or_else(Backend::best))?)
    }
}

fn variable<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    parse(&format!("{name}="), &std::env::var_os(name).unwrap_or_default().to_string_lossy())
}

fn parse<T: FromStr<Err: Display>>(label: &str, text: &str) -> Result<Option<T>> {
    match text.trim() {
        "" | "auto" => Ok(None),
        text => text.parse().map(Some).map_err(|error| Error::invalid(format!("{label}{text}: {error}"))),
    }
}

/// A queue and the threads that serve it. Dropping the device cancels running work and joins the threads.
pub struct Device {
    queue: Queue,
}

impl Device {
    pub fn new(config: Config) -> Result<Self> {
        let threads = config.threads.or_else(|| std::thread::available_parallelism().ok());
        let threads = threads.map_or(1, NonZeroUsize::get).min(MAX_THREADS);
        Ok(Self { queue: Queue::new(Engine::new(config.jit()?), threads)? })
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

    /// Loses the device on purpose, which ends a runaway shader.
    pub fn cancel(&self, reason: &str) {
        self.monitor().lose(reason.into());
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
