//! The `jit` crate.
