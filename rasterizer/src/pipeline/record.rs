//! How interface slots lie in memory between two stages.

use softlane_ir::{Address, Builder, Type, Value};
use softlane_shader::{Outputs, Shader, Slot};

/// One word for each slot, in order.
#[derive(Clone, Debug, Default)]
pub struct Record(Vec<Slot>);

impl FromIterator<Slot> for Record {
    fn from_iter<I: IntoIterator<Item = Slot>>(slots: I) -> Self {
        let mut slots = Vec::from_iter(slots);
        slots.sort_unstable();
        slots.dedup();
        Self(slots)
    }
}

impl Record {
    /// The outputs of one shader that the next reads.
    pub fn between(from: &Shader, to: &Shader) -> Self {
        let is_read = |slot: &Slot| to.inputs().iter().any(|input| input.slot == *slot);
        from.outputs().iter().map(|output| output.slot).filter(is_read).collect()
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.0.iter().copied()
    }

    pub fn words(&self) -> usize {
        self.0.len()
    }

    pub fn bytes(&self) -> i32 {
        self.0.len() as i32 * 4
    }

    pub fn word(&self, slot: Slot) -> Option<usize> {
        self.0.binary_search(&slot).ok()
    }

    /// Writes a whole record from a shader's outputs.
    pub fn store(&self, b: &Builder, address: Address, outputs: &Outputs) {
        let words = Vec::from_iter(self.0.iter().map(|&slot| outputs.get(slot).expect("records hold outputs")));
        for (group, words) in words.chunks(4).enumerate() {
            b.store_words(address.plus(group as i32 * 16), words);
        }
    }

    /// Reads a slot of a record that does not change, or zero if it has none. Neighbouring slots share a load.
    pub fn load(&self, b: &Builder, ty: Type, address: Address, slot: Slot) -> Value {
        let Some(word) = self.word(slot) else { return b.zero(ty) };
        let first = word & !3;
        let address = address.plus(first as i32 * 4).invariant().all_lanes_valid();
        b.load_words(ty, (self.words() - first).min(4), address)[word - first]
    }
}
