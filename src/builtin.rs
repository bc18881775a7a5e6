//! The driver that is linked into this program.

use std::num::NonZeroUsize;

use softlane_check::Checks;
use softlane_vulkan::{Config, InstanceConfig};

use crate::{Driver, Error};

/// softlane's own driver. What is not given here comes from the environment.
pub fn builtin_driver(backend: Option<&str>, threads: Option<NonZeroUsize>, checks: Checks) -> Result<Driver, Error> {
    let config = Config::from_env_or(backend, threads).and_then(|config| config.check().map(|()| config));
    let config = config.map_err(|cause| Error::new(cause.to_string()))?;
    Ok(Driver::builtin(softlane_vulkan::entry(), move |timeout, inbox| {
        let timeout = Some(config.timeout.map_or(timeout, |limit| limit.min(timeout)));
        InstanceConfig::new(Config { checks, timeout, ..config }).reporting_to(inbox)
    }))
}
