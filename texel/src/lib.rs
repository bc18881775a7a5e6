//! The `texel` crate.
