//! Memory, and the buffers and images that live in it.

mod buffer;
mod image;
mod memory;

pub use buffer::{Buffer, BufferView};
pub use image::{Image, ImageView, Sampler};
pub use memory::{MEMORY_ALIGNMENT, Memory, MemoryRange, Span};
