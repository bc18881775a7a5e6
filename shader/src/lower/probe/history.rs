//! Probes for every access to memory that invocations share, and for all that orders such accesses.

use rspirv::spirv::{MemorySemantics, Op, Scope};
use softlane_ir::{Address, Type, Value};

use super::Columns;
use crate::lower::Lowerer;
use crate::lower::interface::to_words;
use crate::lower::memory::narrow_width;
use crate::lower::number::{split, to_bits};
use crate::lower::pointer::{Outer, Pointer, Root};
use crate::module::Instruction;
use crate::probe::{Datum, Event, Memory, Ordering, Piece, Touch, Verb};
use crate::program::{Storage, packed_size};
use crate::{ResourceKind, Stage, Varying};

/// A longer access takes several messages.
const MAX_PIECES: usize = 24;

/// A [`Piece`], as values.
struct Part {
    offset: u32,
    bytes: u32,
    old_and_new: Option<[Value; 2]>,
}

impl<'a> Lowerer<'a> {
    /// Whether invocations could race at all.
    fn keeps_history(&self) -> bool {
        let usage = self.usage;
        self.probes().history
            && self.is_observed()
            && (usage.shared_memory_size > 0
                || !usage.probes.written_buffers.is_empty()
                || self.program.stage == Stage::TessellationControl)
    }

    pub fn probe_begin(&self) {
        self.begin_barriers();
        if self.keeps_history() {
            self.send(0, self.b.value(true), |_| Event::Begin);
        }
    }

    pub fn probe_ordering(&self, ordering: Ordering) {
        if self.keeps_history() {
            self.send(self.instruction, self.b.value(true), |_| Event::Order(ordering));
        }
    }

    /// Before any instruction. Barriers and atomics may release what came before them.
    pub(super) fn probe_fence(&self, instruction: Instruction) {
        use MemorySemantics as Is;
        let operands = match instruction.op {
            Op::MemoryBarrier => instruction,
            op if op == Op::ControlBarrier || (Op::AtomicStore..=Op::AtomicXor).contains(&op) => instruction.skip(1),
            _ => return,
        };
        let [scope, semantics] = [0, 1].map(|index| self.program.constant_word(operands.id(index)).unwrap_or(0));
        let semantics = Is::from_bits_retain(semantics);
        // GLSL's `barrier()` covers shared memory alone, which the barrier itself orders.
        let adds_nothing = instruction.op == Op::ControlBarrier && !semantics.contains(Is::UNIFORM_MEMORY);
        if semantics.intersects(Is::RELEASE | Is::ACQUIRE_RELEASE | Is::SEQUENTIALLY_CONSISTENT) && !adds_nothing {
            let is_narrow = Scope::from_u32(scope) == Some(Scope::Subgroup);
            self.probe_ordering(if is_narrow { Ordering::SubgroupBarrier } else { Ordering::Fence });
        }
    }

    pub(super) fn probe_touch(&self, pointer: &Pointer<'a>, verb: Verb, address: Address, value: &[Value]) {
        if !self.probes().history {
            return;
        }
        let (binding, is_volatile) = match pointer.root {
            Root::Descriptor(_, it) if it.kind == ResourceKind::StorageBuffer => {
                (matches!(pointer.outer, Outer::None).then_some(it.binding), it.volatile)
            }
            Root::Shared | Root::Tagged(_) | Root::Addressed(_) => (None, false),
            _ => return,
        };
        let is_shared = matches!(pointer.root, Root::Shared);
        if !is_shared && !matches!(verb, Verb::Read | Verb::AtomicRead) {
            self.note(|survey| _ = survey.probes().written_buffers.insert(binding));
        }
        let (b, written) = (self.b, &self.usage.probes.written_buffers);
        if !self.keeps_history() || !is_shared && written.is_empty() {
            return;
        }
        // Before the memory model, shaders signalled through volatile buffers.
        let verb = match verb {
            Verb::Read if is_volatile => Verb::AtomicRead,
            Verb::Write if is_volatile => Verb::AtomicWrite,
            _ => verb,
        };
        let send = || {
            let mask = address.limit.map_or(b.value(true), |size| self.fits(pointer, size));
            let memory = |it: &mut Columns| match address.limit {
                Some(size) if !is_shared => Memory::Buffer { base: it.long(address.base), size: it.word(size) },
                _ => {
                    Memory::Group { size: self.usage.shared_memory_size, starts_written: self.is_initialized(pointer) }
                }
            };
            let parts = self.pieces(pointer, address, (verb == Verb::Write).then_some(value));
            self.send_touch(pointer, verb, [mask, self.byte_offset(pointer)], &parts, memory);
        };
        match address.limit {
            Some(size) if !is_shared && !written.contains(&None) && !written.contains(&binding) => {
                b.if_then(self.overlaps_written_buffer(address.base, size), send);
            }
            _ => send(),
        }
    }

    /// A buffer that the shader only reads matters if it is also bound where the shader writes.
    fn overlaps_written_buffer(&self, base: Value, size: Value) -> Value {
        let (b, written) = (self.b, self.usage.probes.written_buffers.iter().flatten());
        let starts_before_end = |start, base, size| b.lt_unsigned(start, b.add(base, b.zero_extend(size)));
        self.any_of(written.filter(|&&binding| self.bindings.count(binding) > 0).map(|&binding| {
            let other = self.bindings.buffer(b, binding, b.value(0));
            b.and(starts_before_end(base, other.base, other.size), starts_before_end(other.base, base, size))
        }))
    }

    /// Whether a shared variable has an initializer. One that a pointer or an alias chooses has if any has.
    fn is_initialized(&self, pointer: &Pointer) -> bool {
        let trail = pointer.trail.as_ref().filter(|it| it.start.is_none() && !self.program.has_workgroup_blocks());
        let mut variables = self.program.variables().filter(|it| matches!(it.storage, Storage::Workgroup { .. }));
        variables.any(|variable| {
            let is_it =
                |object| self.global(variable).trail.is_some_and(|it| std::sync::Arc::ptr_eq(&it.object, object));
            variable.initializer.is_some() && trail.is_none_or(|trail| is_it(&trail.object))
        })
    }

    fn pieces(&self, pointer: &Pointer, address: Address, stored: Option<&[Value]>) -> Vec<Part> {
        let (b, mut parts, mut stored) = (self.b, Vec::new(), stored.into_iter().flatten());
        pointer.layout.for_each_scalar(0, &mut |offset, scalar| {
            let bits = stored.next().map(|&value| to_bits(b, scalar, value));
            let words = bits.map(|bits| if scalar.bits == 64 { split(b, bits) } else { [bits; 2] });
            for word in 0..scalar.bits.div_ceil(32) {
                let (offset, bytes) = (offset + 4 * word, scalar.bytes().min(4));
                let at = address.plus(offset as i32);
                let old =
                    || narrow_width(scalar).map_or_else(|| b.load(Type::I32, at), |width| b.load_narrow(width, at));
                parts.push(Part { offset, bytes, old_and_new: words.map(|words| [old(), words[word as usize]]) });
            }
        });
        parts
    }

    /// For a load from the outputs of a control shader, or a store to them.
    pub(super) fn probe_patch_touch(&self, slots: &[Varying], pointer: &Pointer<'a>, stored: Option<&[Value]>) {
        let Some(choice) = self.keeps_history().then(|| self.choice(pointer).ok()).flatten() else { return };
        // The outputs are numbered as if they lay one after the other.
        let (b, mut offset, mut size) = (self.b, self.b.value(0), 0u32);
        for variable in self.program.variables() {
            let Storage::Output(own) = &variable.storage else { continue };
            let (bytes, count) = (packed_size(&variable.layout), variable.array.and_then(|it| it.count).unwrap_or(1));
            if std::ptr::eq(&own[..], slots) {
                let starts: Vec<_> = choice.offsets.iter().map(|&start| b.value(size + start)).collect();
                offset = b.add(self.pick(choice.key, &starts), b.mul(self.vertex(pointer).unwrap_or(offset), bytes));
            }
            size += bytes * count.min(super::control::MAX_PATCH_SIZE);
        }
        let words = |value: &[Value]| to_words(b, pointer.layout, value);
        let values = stored.and_then(|new| Some([words(&self.load_patch_output(slots, pointer).ok()?), words(new)]));
        let parts = (0..packed_size(pointer.layout) / 4).map(|word| {
            let old_and_new = values.as_ref().map(|values| values.each_ref().map(|words| words[word as usize]));
            Part { offset: 4 * word, bytes: 4, old_and_new }
        });
        let verb = if stored.is_some() { Verb::Write } else { Verb::Read };
        let (mask, memory) = (b.lt_unsigned(offset, size), Memory::Group { size, starts_written: false });
        self.send_touch(pointer, verb, [mask, offset], &parts.collect::<Vec<_>>(), |_| memory);
    }

    fn send_touch(
        &self,
        pointer: &Pointer,
        verb: Verb,
        [mask, offset]: [Value; 2],
        parts: &[Part],
        memory: impl Fn(&mut Columns) -> Memory,
    ) {
        for parts in parts.chunks(MAX_PIECES) {
            self.send(self.instruction, mask, |it| {
                let pieces = parts.iter().map(|&Part { offset, bytes, old_and_new }| {
                    let [old, new] = old_and_new.map_or([Datum::Constant(0); 2], |words| words.map(|x| it.word(x)));
                    Piece { offset, bytes, old, new }
                });
                let pieces = pieces.collect();
                Event::Touch(Touch {
                    verb,
                    place: it.place(pointer),
                    memory: memory(it),
                    offset: it.word(offset),
                    pieces,
                })
            });
        }
    }
}
