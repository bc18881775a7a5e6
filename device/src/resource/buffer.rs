use std::sync::{Arc, OnceLock};

use softlane_texel::{Features, Format, View};

use super::addresses::Lease;
use super::memory::{Backing, Memory, MemoryRange};
use crate::{Device, Error, Result};

pub struct Buffer {
    size: usize,
    backing: Backing,
    address: OnceLock<Lease>,
}

impl Buffer {
    pub fn new(size: usize) -> Self {
        Self { size, backing: Backing::default(), address: OnceLock::new() }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn bind(&self, memory: &Arc<Memory>, offset: usize) -> Result<()> {
        self.backing.bind(memory, offset, self.size)
    }

    /// Whatever would lie past the buffer's end is left out, so a size of `usize::MAX` means "the rest".
    pub fn range(&self, offset: usize, size: usize) -> Result<MemoryRange> {
        self.backing.range(offset, size)
    }

    /// Where that device's shaders find the buffer, in submissions that start from now on.
    pub fn address(&self, device: &Device) -> Result<u64> {
        let whole = self.starting_at(0)?;
        Ok(self.address.get_or_init(|| device.addresses().lease(whole)).address())
    }

    pub fn starting_at(&self, offset: usize) -> Result<MemoryRange> {
        self.range(offset, usize::MAX)
    }
}

/// Part of a buffer, as texels.
pub struct BufferView {
    pub(crate) view: View,
    _memory: MemoryRange,
}

impl BufferView {
    pub fn new(memory: MemoryRange, format: Format) -> Result<Arc<Self>> {
        if !format.buffer_features().contains(Features::UNIFORM_TEXEL_BUFFER) {
            return Err(Error::unsupported(format!("a texel buffer of {format:?}")));
        }
        let view = View::buffer(format, memory.span().address(), memory.span().len() as u64);
        Ok(Arc::new(Self { view, _memory: memory }))
    }
}
