//! Result ids, and tables indexed by them.

use std::fmt;

/// A SPIR-V result id. Zero names nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Id(pub u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// A map from ids that costs four bytes for each id without an entry.
#[derive(Clone, Debug)]
pub(crate) struct IdMap<T> {
    positions: Vec<u32>,
    entries: Vec<T>,
}

const ABSENT: u32 = u32::MAX;

impl<T> Default for IdMap<T> {
    fn default() -> Self {
        Self { positions: Vec::new(), entries: Vec::new() }
    }
}

impl<T> IdMap<T> {
    pub fn get(&self, id: Id) -> Option<&T> {
        self.entries.get(*self.positions.get(id.0 as usize)? as usize)
    }

    pub fn get_mut(&mut self, id: Id) -> Option<&mut T> {
        self.entries.get_mut(*self.positions.get(id.0 as usize)? as usize)
    }

    pub fn insert(&mut self, id: Id, value: T) {
        let index = id.0 as usize;
        if index >= self.positions.len() {
            self.positions.resize((index + 1).next_power_of_two(), ABSENT);
        }
        match self.entries.get_mut(self.positions[index] as usize) {
            Some(entry) => *entry = value,
            None => {
                self.positions[index] = self.entries.len() as u32;
                self.entries.push(value);
            }
        }
    }

    pub fn get_or_default(&mut self, id: Id) -> &mut T
    where
        T: Default,
    {
        if self.get(id).is_none() {
            self.insert(id, T::default());
        }
        &mut self.entries[self.positions[id.0 as usize] as usize]
    }

    /// The entries, in the order of their first insertion.
    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.entries.iter()
    }
}
