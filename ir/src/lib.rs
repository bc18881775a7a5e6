//! The `ir` crate.
