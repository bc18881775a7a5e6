//! What the driver reports. Nothing here depends on the CPU, so a program takes the same paths on every machine.

pub mod extensions;
pub mod features;
pub mod formats;
pub mod limits;
pub mod properties;

pub const API_VERSION: u32 = ash::vk::API_VERSION_1_3;
