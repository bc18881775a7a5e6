//! The `script` crate.
