//! The API as a program uses it, for what scripts cannot reach.
//!
//! With `SOFTLANE_TEST_LOADER=1` the tests go through the system's loader, so that another driver or the validation
//! layer can check the tests themselves.
#![allow(clippy::undocumented_unsafe_blocks, reason = "each block is a Vulkan call with valid usage")]

mod capture;
mod checking;
mod compute;
mod descriptors;
mod desktop;
mod external;
mod harness;
mod interface;
mod lifetimes;
mod lines;
mod passes;
mod present;
mod samplers;
mod stages;
mod state;
mod sync;
mod transfers;
