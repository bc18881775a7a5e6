//! The driver that is linked into this program.

use std::num::NonZeroUsize;

use softlane_vulkan::{Config, InstanceConfig};

use crate::{Driver, Error};

/// softlane's own driver. What is not given here comes from the environment.
pub fn builtin_driver(backend: Option<&str>, threads: Option<NonZeroUsize>) -> Result<Driver, Error> {
    let config = Config::from_env_or(backend, threads).and_then(|config| config.check().map(|()| config));
    let config = config.map_err(|cause| Error::new(cause.to_string()))?;
    Ok(Driver::builtin(softlane_vulkan::entry(), InstanceConfig::new(config)))
}
