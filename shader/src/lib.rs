//! The `shader` crate.
