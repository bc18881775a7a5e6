//! Loads and stores, sent on by the kind of variable; and indexing of what has no addresses.

use smallvec::{SmallVec, smallvec};
use softlane_ir::Value;

use super::Lowerer;
use super::item::{Item, Scalars};
use super::pointer::{Outer, Pointer, Root};
use crate::Shape;
use crate::error::{Result, malformed, unsupported};
use crate::module::Id;

/// The most bytes that one load or store may move.
const MAX_SIZE: u32 = 1 << 22;

/// The places that a pointer may mean, when each index is kept within its array.
pub struct Choice {
    /// Which of the places it is.
    pub key: Value,
    pub offsets: SmallVec<[u32; 8]>,
}

impl<'a> Lowerer<'a> {
    pub fn load_item(&self, pointer: Id) -> Result<Item<'a>> {
        let pointer = self.pointer(pointer)?;
        if pointer.layout.shape == Shape::Opaque {
            self.handle(&pointer).map(Item::Handle)
        } else {
            self.load(&pointer).map(Item::Data)
        }
    }

    pub fn load(&self, pointer: &Pointer<'a>) -> Result<Scalars> {
        if let Some(elements) = self.elements(pointer)? {
            let elements = elements.iter().map(|element| self.load(element)).collect::<Result<Vec<_>>>()?;
            return Ok(elements.into_iter().flatten().collect());
        }
        let value = match pointer.root {
            Root::Local(id) => self.load_local(id, pointer),
            Root::Input(slots) => self.load_input(slots, pointer, None),
            Root::PatchOutput(slots) => self.load_patch_output(slots, pointer),
            _ => return self.load_memory(pointer),
        };
        value.inspect(|value| self.probe_load(pointer, value))
    }

    pub fn store(&self, pointer: &Pointer<'a>, value: &[Value]) -> Result<()> {
        if let Some(elements) = self.elements(pointer)? {
            let parts = value.chunks(value.len().div_ceil(elements.len().max(1)).max(1));
            return elements.iter().zip(parts).try_for_each(|(element, part)| self.store(element, part));
        }
        self.check(pointer.layout, value)?;
        if let Root::Local(_) | Root::PatchOutput(_) = pointer.root {
            self.probe_store(pointer, value);
        }
        match pointer.root {
            Root::Local(id) => self.store_local(id, pointer, value),
            Root::Input(_) | Root::PushConstants(_) => Err(malformed!("the variable is read-only")),
            Root::PatchOutput(slots) => self.store_patch_output(slots, pointer, value),
            _ => self.store_memory(pointer, value),
        }
    }

    /// The elements, if the pointer means a whole array of vertices or descriptors.
    fn elements(&self, pointer: &Pointer<'a>) -> Result<Option<Vec<Pointer<'a>>>> {
        let element = |index: u32, count| Pointer {
            outer: Outer::Element { index: self.b.value(index), count },
            ..pointer.clone()
        };
        match pointer.outer {
            _ if pointer.layout.size > MAX_SIZE => Err(unsupported!("a value of {} bytes", pointer.layout.size)),
            Outer::Whole { count: count @ Some(length @ ..1024) } => {
                Ok(Some((0..length).map(|index| element(index, count)).collect()))
            }
            Outer::Whole { .. } => Err(unsupported!("an array of this length as a value")),
            _ => Ok(None),
        }
    }

    /// `index`, or the last element where it is out of range.
    pub fn clamp_index(&self, index: Value, count: u32) -> Value {
        let last = count.saturating_sub(1);
        if self.upper_bound(index) <= last { index } else { self.b.min_unsigned(index, last) }
    }

    /// Each step's index, kept within its array, with its stride and the array's length.
    pub fn clamped_steps(&self, pointer: &Pointer) -> Result<SmallVec<[(Value, u32, u32); 2]>> {
        let steps = pointer.steps.iter().map(|step| match step.count {
            Some(count @ 1..) => Ok((self.clamp_index(step.index, count), step.stride, count)),
            _ => Err(malformed!("the array has no length")),
        });
        steps.collect()
    }

    pub fn choice(&self, pointer: &Pointer) -> Result<Choice> {
        let b = self.b;
        let mut choice = Choice { key: b.value(0), offsets: smallvec![pointer.offset] };
        for (index, stride, count) in self.clamped_steps(pointer)? {
            choice.key = b.add(b.mul(choice.key, count), index);
            choice.offsets =
                choice.offsets.iter().flat_map(|&start| (0..count).map(move |at| start + at * stride)).collect();
        }
        Ok(choice)
    }

    /// The value that `key`, which is in range, chooses.
    pub fn pick(&self, key: Value, values: &[Value]) -> Value {
        let (b, lanes) = (self.b, self.b.lanes() as usize);
        let ty = b.ty(values[0]);
        let is_table =
            values.len() > 4 && ty.bits() == 32 && values.iter().all(|&value| b.as_constant(value).is_some());
        if !is_table {
            let others = (1u32..).zip(&values[1..]);
            return others.fold(values[0], |picked, (at, &value)| b.select(b.eq(key, at), value, picked));
        }
        let parts = values.chunks(lanes).map(|part| {
            let entries: Vec<u64> = part.iter().filter_map(|&value| b.as_constant(value)).collect();
            b.permute(b.table(ty, |lane| entries[lane as usize % entries.len()]), key)
        });
        let parts = (0..).step_by(lanes).zip(parts);
        parts
            .reduce(|(_, picked), (first, part)| (first, b.select(b.ge(key, first), part, picked)))
            .expect("there are values")
            .1
    }
}
