//! Memory, and the buffers and images that live in it.

mod addresses;
mod buffer;
mod image;
mod memory;

pub(crate) use addresses::AddressSpace;
pub use buffer::{Buffer, BufferView};
pub use image::{Image, ImageView, Sampler};
pub use memory::{MEMORY_ALIGNMENT, Memory, MemoryRange, Span};
