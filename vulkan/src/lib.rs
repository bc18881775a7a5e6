//! The Vulkan C ABI over `softlane-device`. There is no rendering logic here.
//!
//! - `abi`: handles, pointers, structure chains, errors, and the table of entry points.
//! - `capabilities`: the tables of features, limits and extensions.
//! - `objects`: one file for each kind of API object.
//! - `commands`: the `vkCmd` functions.
//! - `present`: surfaces, swapchains and the window systems.
//!
//! # Safety
//! Every private `unsafe fn` of this crate has the same contract: its arguments obey the "Valid Usage" rules of the
//! Vulkan specification. Their bodies rely on nothing else, so they do not repeat that at each pointer.
#![allow(unsafe_op_in_unsafe_fn)]

#[cfg(not(target_pointer_width = "64"))]
compile_error!("handles are pointers, which needs a 64-bit target");

mod abi;
mod atomic_write;
mod capabilities;
mod commands;
mod convert;
pub mod journal;
mod objects;
mod present;
mod reporter;

pub use atomic_write::write_atomically;
pub use objects::instance::InstanceConfig;
pub use present::screenshot::Screenshot;
pub use softlane_device::{Backend, Config, Error};

/// The driver, without a loader. Instances take their settings from an [`InstanceConfig`], or else the environment.
pub fn entry() -> ash::Entry {
    let get_instance_proc_addr = abi::loader::vk_icdGetInstanceProcAddr;
    // SAFETY: this is a `vkGetInstanceProcAddr`, and it is linked in, so it outlives the entry.
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}
