//! How C calls become Rust calls.

pub mod chain;
mod entry_points;
mod failure;
mod handle;
pub mod loader;
mod pointers;
mod shim;

pub use failure::{Failure, Result, Status, Unreturned};
pub use handle::{Allocator, Dispatchable, Handle, New, Pool, destroy};
pub use pointers::{Out, enumerate, enumerate_into, slice};
