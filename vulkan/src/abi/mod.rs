//! How C calls become Rust calls.

mod allocator;
pub mod chain;
mod entry_points;
mod failure;
mod handle;
mod lifetime;
pub mod loader;
mod pointers;
mod shim;

pub use allocator::{Allocator, Callbacks, Owned};
pub use failure::{Failure, Result, Status, Unreturned};
pub use handle::{Dispatchable, Handle};
pub use lifetime::{Pool, adopt, create, destroy};
pub use pointers::{Out, enumerate, enumerate_into, slice};
