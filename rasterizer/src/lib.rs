//! The `rasterizer` crate.

pub mod tessellator;
