//! Growable memory for kernels to fill.

use std::ops::Deref;

use bytemuck::Pod;

/// Kernels work on whole batches, so they touch up to this many items past the ones that count.
pub const MAX_LANES: usize = 64;

/// A vector that is reused without being zeroed again.
pub struct Stock<T> {
    items: Vec<T>,
    len: usize,
}

impl<T> Default for Stock<T> {
    fn default() -> Self {
        Self { items: Vec::new(), len: 0 }
    }
}

impl<T: Pod> Stock<T> {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// At least `count` stale items past the end, to be written and then [kept](Self::keep).
    pub fn spare(&mut self, count: usize) -> &mut [T] {
        if self.items.len() < self.len + count {
            self.items.resize(self.len + count, T::zeroed());
        }
        &mut self.items[self.len..]
    }

    pub fn keep(&mut self, count: usize) {
        self.len += count;
    }

    /// Appends `count` records of `width` items, and gives the address at which a kernel is to write them.
    pub fn append(&mut self, count: usize, width: usize) -> u64 {
        let address = self.spare((count + MAX_LANES) * width).as_mut_ptr() as u64;
        self.keep(count * width);
        address
    }

    /// Where kernels find the items, and the spare ones after them.
    pub fn address(&self) -> u64 {
        self.items.as_ptr() as u64
    }
}

impl<T> Deref for Stock<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

impl<T> std::ops::DerefMut for Stock<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items[..self.len]
    }
}
