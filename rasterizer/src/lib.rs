//! The `rasterizer` crate.
