//! The driver that is linked into this program.

use std::num::NonZeroUsize;

use crate::{Driver, Error};

/// softlane's own driver.
pub fn builtin_driver(_backend: Option<&str>, _threads: Option<NonZeroUsize>) -> Result<Driver, Error> {
    Err(Error::new("this build has no driver of its own; pass --driver"))
}
