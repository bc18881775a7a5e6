//! The variables that are an invocation's own: Function, Private, and outputs outside tessellation control.
//!
//! They are SSA values, even under an index if few selects will do or they hold only constants. The rest lie in scratch
//! memory with the lanes interleaved, so that a uniform index reads or writes one whole vector.

use std::sync::Arc;

use smallvec::SmallVec;
use softlane_ir::{Address, Builder, Type, Value, Var};

use super::Lowerer;
use super::item::{Item, Scalars, map_scalars};
use super::number::{canonical, from_bits, lane_type, to_bits};
use super::pointer::{Pointer, Root};
use super::survey::{Usage, unknown};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::program::{Storage, packed_size};
use crate::{Effects, Layout, Varying};

/// A larger variable is in memory however it is used.
const MAX_REGISTER_BYTES: u32 = 16 << 10;
const MAX_BYTES: u32 = 1 << 20;
/// An index in registers chooses among at most this many places, with at most this many selects.
const MAX_CHOICES: usize = 8;
const MAX_SELECTS: usize = 16;

pub struct Local<'a> {
    home: Home,
    size: u32,
    /// For an output, the slot of each word.
    slots: &'a [Varying],
}

enum Home {
    Registers {
        /// One for each word. Both words of a 64-bit scalar have the same.
        cells: SmallVec<[Var; 4]>,
        /// The cells' values, inside a loop that leaves them alone. The builder could not know that yet.
        frozen: Option<Scalars>,
    },
    Memory(Value),
}

/// Scratch memory for a variable. Batches take turns with it unless barriers interleave them.
pub fn reserve(b: &Builder, usage: &Usage, size: u32) -> Value {
    let bytes = size * b.lanes();
    if !usage.effects.contains(Effects::BARRIERS) {
        return b.scratch(bytes);
    }
    b.add(b.scratch(bytes * b.batches()), b.zero_extend(b.mul(b.batch(), bytes)))
}

impl<'a> Lowerer<'a> {
    pub fn declare_globals(&mut self) -> Result<()> {
        let program = self.program;
        for variable in program.variables() {
            let slots = match &variable.storage {
                Storage::Private => &[][..],
                Storage::Output(slots) if program.interface.contains(&variable.id) => slots,
                _ => continue,
            };
            let pointer = self.global(variable);
            if let Root::Local(id) = pointer.root {
                self.declare_local(id, &variable.layout, slots, variable.initializer)?;
            } else if let Some(initializer) = variable.initializer {
                self.store(&pointer, &self.data(initializer)?)?;
                self.wait_for_group();
            }
        }
        Ok(())
    }

    pub fn declare_variable(&mut self, variable: Instruction) -> Result<Item<'a>> {
        let layout = &self.program.ty(self.program.pointee(variable.result_type)?)?.packed;
        self.declare_local(variable.result, layout, &[], variable.ids_from(1).next())?;
        Ok(Item::Pointer(self.start_trail(Pointer::new(Root::Local(variable.result), layout), variable.result, layout)))
    }

    fn declare_local(
        &mut self,
        id: Id,
        layout: &'a Arc<Layout>,
        slots: &'a [Varying],
        initializer: Option<Id>,
    ) -> Result<()> {
        self.allocate_local(id, layout, slots, initializer.is_none())?;
        match initializer {
            Some(value) => self.store(&Pointer::new(Root::Local(id), layout), &self.data(value)?),
            None => self.declare_twin(id, layout),
        }
    }

    pub fn allocate_local(&mut self, id: Id, layout: &Layout, slots: &'a [Varying], clears: bool) -> Result<()> {
        let (b, size) = (self.b, packed_size(layout));
        if size > MAX_BYTES {
            return Err(unsupported!("a variable of {size} bytes"));
        }
        self.note(|survey| survey.touch_local(id, true));
        let home = if size > MAX_REGISTER_BYTES || self.scratch.contains_key(&id) {
            self.note(|survey| {
                survey.indexed_local(id, size);
                survey.computed_local(id);
            });
            let base = *self.scratch.entry(id).or_insert_with(|| reserve(b, self.usage, size));
            if clears {
                self.clear(base, layout);
            }
            Home::Memory(base)
        } else {
            let mut cells = SmallVec::new();
            layout.for_each_scalar(0, &mut |_, scalar| {
                cells.extend(std::iter::repeat_n(b.var(b.zero(lane_type(scalar))), scalar.bits.div_ceil(32) as usize));
            });
            Home::Registers { cells, frozen: None }
        };
        self.locals.insert(id, Local { home, size, slots });
        Ok(())
    }

    /// The slots of a variable, if it is an output.
    pub fn output_slots(&self, id: Id) -> &'a [Varying] {
        self.locals.get(id).map_or(&[], |local| local.slots)
    }

    /// Zeroes a variable in memory, where every scalar is held as words.
    fn clear(&self, base: Value, layout: &Layout) {
        let (b, row) = (self.b, 4 * self.b.lanes());
        b.for_range(0, packed_size(layout) * b.lanes(), row, |start| b.store(self.column(base, start), 0));
    }

    /// Each lane's word in the row that starts `start` bytes into a variable's memory.
    fn column(&self, base: Value, start: Value) -> Address {
        let b = self.b;
        Address::new(base).offset(b.add(start, b.shl(b.lane(), 2))).all_lanes_valid().exclusive()
    }

    /// The address of each word after a pointer, by its offset.
    fn words(&self, base: Value, pointer: &Pointer) -> Result<impl Fn(u32) -> Address> {
        let (b, lanes, offset) = (self.b, self.b.lanes(), pointer.offset);
        let steps = self.clamped_steps(pointer)?;
        let start = steps.iter().fold(b.value(0), |sum, &(index, stride, _)| b.add(sum, b.mul(index, stride * lanes)));
        let first = self.column(base, start);
        Ok(move |word: u32| first.plus(((offset + word) * lanes) as i32))
    }

    fn local(&self, id: Id, pointer: &Pointer, writes: bool) -> Result<&Local<'a>> {
        let local = self.locals.get(id).ok_or_else(|| malformed!("{id} is not in the entry point's interface"))?;
        if pointer.offset + pointer.layout.size > local.size {
            return Err(malformed!("the array has no length"));
        }
        self.note(|survey| {
            survey.touch_local(id, writes);
            survey.outputs(super::interface::slots_at(local.slots, pointer));
        });
        Ok(local)
    }

    /// Tells the survey of an index that needs too many selects, and spares it building them.
    fn is_surveyed_index(&self, id: Id, size: u32, choices: usize, layout: &Layout) -> bool {
        let is_costly = choices > MAX_CHOICES || choices > 1 && choices * layout.size as usize > 4 * MAX_SELECTS;
        if is_costly {
            self.note(|survey| survey.indexed_local(id, size));
        }
        is_costly && self.is_survey()
    }

    pub fn load_local(&self, id: Id, pointer: &Pointer) -> Result<Scalars> {
        let (b, local) = (self.b, self.local(id, pointer, false)?);
        let (cells, frozen) = match &local.home {
            Home::Registers { cells, frozen } => (cells, frozen),
            &Home::Memory(base) => {
                let word = self.words(base, pointer)?;
                return Ok(map_scalars(pointer.layout, |offset, scalar| match lane_type(scalar) {
                    ty @ (Type::I32 | Type::F32) => b.load(ty, word(offset)),
                    Type::Bool => from_bits(b, scalar, b.load(Type::I32, word(offset))),
                    _ => from_bits(
                        b,
                        scalar,
                        super::number::join(b, [0, 4].map(|at| b.load(Type::I32, word(offset + at)))),
                    ),
                }));
            }
        };
        let read = |offset: u32| {
            frozen.as_ref().map_or_else(|| b.get(cells[offset as usize / 4]), |values| values[offset as usize / 4])
        };
        if pointer.steps.is_empty() {
            return Ok(map_scalars(pointer.layout, |offset, _| read(pointer.offset + offset)));
        }
        let choice = self.choice(pointer)?;
        let is_skipped = self.is_surveyed_index(id, local.size, choice.offsets.len(), pointer.layout);
        Ok(map_scalars(pointer.layout, |offset, scalar| match is_skipped {
            true => unknown(b, lane_type(scalar)),
            false => {
                self.pick(choice.key, &choice.offsets.iter().map(|start| read(start + offset)).collect::<Vec<_>>())
            }
        }))
    }

    pub fn store_local(&self, id: Id, pointer: &Pointer, value: &[Value]) -> Result<()> {
        let (b, local) = (self.b, self.local(id, pointer, true)?);
        let mut scalars = value.iter().copied();
        let mut each = |write: &dyn Fn(u32, crate::Scalar, Value)| {
            pointer.layout.for_each_scalar(0, &mut |offset, scalar| {
                write(offset, scalar, scalars.next().expect("it was checked"))
            });
        };
        self.note(|survey| {
            if !pointer.steps.is_empty() || value.iter().any(|&scalar| b.as_constant(scalar).is_none()) {
                survey.computed_local(id);
            }
        });
        match &local.home {
            &Home::Memory(base) => {
                let word = self.words(base, pointer)?;
                each(&|offset, scalar, value| match lane_type(scalar) {
                    Type::I32 | Type::F32 => b.store(word(offset), canonical(b, value)),
                    Type::Bool => b.store(word(offset), to_bits(b, scalar, value)),
                    _ => {
                        let [low, high] = super::number::split(b, to_bits(b, scalar, value));
                        b.store(word(offset), low);
                        b.store(word(offset + 4), high);
                    }
                });
            }
            Home::Registers { cells, .. } if pointer.steps.is_empty() => {
                each(&|offset, _, value| b.set(cells[(pointer.offset + offset) as usize / 4], value));
            }
            Home::Registers { cells, .. } => {
                let choice = self.choice(pointer)?;
                let is_skipped = self.is_surveyed_index(id, local.size, choice.offsets.len(), pointer.layout);
                each(&|offset, scalar, value| {
                    for (at, start) in (0u32..).zip(&choice.offsets) {
                        let cell = cells[(start + offset) as usize / 4];
                        b.set(
                            cell,
                            if is_skipped {
                                unknown(b, lane_type(scalar))
                            } else {
                                b.select(b.eq(choice.key, at), value, b.get(cell))
                            },
                        );
                    }
                });
            }
        }
        Ok(())
    }

    /// The value of a scalar variable in registers, if that is what the id points to.
    pub fn peek_local(&self, pointer: Id) -> Option<Value> {
        let id = match self.items.get(pointer) {
            Some(Item::Pointer(Pointer { root: Root::Local(id), .. })) => *id,
            _ => pointer,
        };
        match self.locals.get(id)? {
            Local { home: Home::Registers { frozen: Some(values), .. }, size: 4, .. } => Some(values[0]),
            Local { home: Home::Registers { cells, .. }, size: 4, .. } => Some(self.b.get(cells[0])),
            _ => None,
        }
    }

    /// Reads, ahead of a loop, the variables that it will not change. Gives those to thaw after it.
    pub fn freeze_locals(&mut self, header: Id) -> Vec<Id> {
        let mut ids = self.usage.loop_constants.get(&header).cloned().unwrap_or_default();
        ids.retain(|&id| match self.locals.get_mut(id) {
            Some(Local { home: Home::Registers { cells, frozen: frozen @ None }, .. }) => {
                *frozen = Some(cells.iter().map(|&cell| self.b.get(cell)).collect());
                true
            }
            _ => false,
        });
        ids
    }

    pub fn thaw_locals(&mut self, ids: &[Id]) {
        for &id in ids {
            if let Some(Local { home: Home::Registers { frozen, .. }, .. }) = self.locals.get_mut(id) {
                *frozen = None;
            }
        }
    }
}
