//! The `vulkan` crate.
