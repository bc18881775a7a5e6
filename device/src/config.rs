//! A device's settings, and the environment variables that give them.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::str::FromStr;
use std::time::Duration;

use softlane_check::Checks;
use softlane_jit::{Backend, Jit};
use softlane_shader::SUBGROUP_SIZE;

use crate::{Error, Result};

const MAX_THREADS: usize = 1024;

/// How a device runs. Only the subgroup size can change its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Config {
    /// By default, the fastest that the CPU has.
    pub backend: Option<Backend>,
    /// By default, one for each CPU that the process may use.
    pub threads: Option<NonZeroUsize>,
    /// 8, 16, 32 or 64. By default, 16.
    pub subgroup_size: Option<u32>,
    /// What to check and trace: see [`crate::Device::take_diagnostics`].
    pub checks: Checks,
    /// The longest that one submission may run before the device is lost. By default, there is no limit.
    pub timeout: Option<Duration>,
}

impl Config {
    /// Reads `SOFTLANE_BACKEND`, `SOFTLANE_THREADS`, `SOFTLANE_SUBGROUP_SIZE` and `SOFTLANE_TIMEOUT`, where nothing or
    /// `auto` means the default; and the variables of [`Checks::from_env`].
    pub fn from_env() -> Result<Self> {
        Self::from_env_or(None, None)
    }

    /// As [`Self::from_env`], for whatever is not given.
    pub fn from_env_or(backend: Option<&str>, threads: Option<NonZeroUsize>) -> Result<Self> {
        let backend = backend.map_or_else(|| variable("SOFTLANE_BACKEND"), |name| parse("the back end ", name))?;
        let threads = if threads.is_some() { threads } else { variable("SOFTLANE_THREADS")? };
        Ok(Self {
            backend,
            threads,
            subgroup_size: variable("SOFTLANE_SUBGROUP_SIZE")?,
            checks: Checks::from_env().map_err(Error::Invalid)?,
            timeout: variable("SOFTLANE_TIMEOUT")?.map(|Seconds(limit)| limit).filter(|limit| !limit.is_zero()),
        })
    }

    /// Fails if no device could be made with these settings.
    pub fn check(&self) -> Result<()> {
        self.jit().map(drop)
    }

    pub fn subgroup_size(&self) -> u32 {
        self.subgroup_size.unwrap_or(SUBGROUP_SIZE)
    }

    pub fn threads(&self) -> usize {
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok());
        threads.map_or(1, NonZeroUsize::get).min(MAX_THREADS)
    }

    pub(crate) fn jit(&self) -> Result<Jit> {
        if self.threads.is_some_and(|threads| threads.get() > MAX_THREADS) {
            return Err(Error::unsupported(format!("a pool of more than {MAX_THREADS} threads")));
        }
        if let Some(size) = self.subgroup_size.filter(|size| ![8, 16, 32, 64].contains(size)) {
            return Err(Error::invalid(format!("a subgroup has 8, 16, 32 or 64 invocations, not {size}")));
        }
        Ok(Jit::new(self.backend.unwrap_or_else(Backend::best))?)
    }
}

struct Seconds(Duration);

impl FromStr for Seconds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration.map(Self).ok_or("expected a number of seconds, or 0 for no limit")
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
