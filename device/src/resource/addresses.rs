//! Buffer device addresses. They are virtual, `slot << 32 | offset`, so that shaders' accesses can be bounded.

use std::sync::{Arc, Mutex};

use crate::descriptor::{Slot, buffer_slot};
use crate::{MemoryRange, Span, lock};

/// Running work keeps the table that it has started with.
pub(crate) struct AddressSpace(Mutex<Arc<AddressTable>>);

#[derive(Clone)]
pub(crate) struct AddressTable {
    /// The first is always empty.
    pub slots: Vec<Slot>,
    /// Owns what the slots point to.
    ranges: Vec<Option<MemoryRange>>,
    free: Vec<usize>,
}

/// A slot, until it is dropped.
pub(crate) struct Lease {
    space: Arc<AddressSpace>,
    slot: usize,
}

impl AddressSpace {
    pub fn new() -> Arc<Self> {
        let table = AddressTable { slots: vec![buffer_slot(Span::empty())], ranges: vec![None], free: Vec::new() };
        Arc::new(Self(Mutex::new(Arc::new(table))))
    }

    pub fn snapshot(&self) -> Arc<AddressTable> {
        lock(&self.0).clone()
    }

    pub fn lease(self: &Arc<Self>, range: MemoryRange) -> Lease {
        let mut table = lock(&self.0);
        let table = Arc::make_mut(&mut table);
        let slot = table.free.pop().unwrap_or_else(|| {
            table.slots.push(Slot::default());
            table.ranges.push(None);
            table.slots.len() - 1
        });
        table.set(slot, Some(range));
        Lease { space: self.clone(), slot }
    }
}

impl AddressTable {
    fn set(&mut self, slot: usize, range: Option<MemoryRange>) {
        self.slots[slot] = buffer_slot(range.as_ref().map_or(Span::empty(), MemoryRange::span));
        self.ranges[slot] = range;
    }
}

impl Lease {
    pub fn address(&self) -> u64 {
        (self.slot as u64) << 32
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut table = lock(&self.space.0);
        let table = Arc::make_mut(&mut table);
        table.set(self.slot, None);
        table.free.push(self.slot);
    }
}
