//! Buffers, push constants and shared memory. Every access carries its range unless it is known to fit.

use rspirv::spirv::Op;
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Address, AtomicOp, Binary, Type, Value, Width};
use softlane_texel::TexelLocation;

use super::Lowerer;
use super::item::{Item, Scalars, map_scalars};
use super::number::{bits_type, canonical, from_bits, lane_type, to_bits};
use super::pointer::{ELEMENT_BITS, Outer, Pointer, Root};
use super::survey::unknown;
use crate::error::{Result, malformed, unsupported};
use crate::module::Instruction;
use crate::probe::Verb;
use crate::{BufferRange, Effects, Layout, Scalar, ScalarKind, Shape};

/// A scalar of a value in memory.
#[derive(Clone, Copy)]
struct Field {
    offset: u32,
    scalar: Scalar,
    /// Its place among the scalars of the value.
    index: usize,
}

/// One field, or adjacent narrow ones that fill a word.
type Unit<'f> = &'f [Field];

/// Calls `access` on each run of units that one instruction can move: up to four adjacent words, or one of any other.
fn for_each_run(layout: &Layout, mut access: impl FnMut(&[Unit])) {
    let mut fields = SmallVec::<[Field; 16]>::new();
    layout.for_each_scalar(0, &mut |offset, scalar| fields.push(Field { offset, scalar, index: fields.len() }));
    fields.sort_by_key(|field| field.offset);
    let mut units = SmallVec::<[Unit; 16]>::new();
    for alike in fields.chunk_by(|x, y| x.scalar.bits == y.scalar.bits && x.offset + x.scalar.bits / 8 == y.offset) {
        let words = alike.chunks_exact((32 / alike[0].scalar.bits).max(1) as usize);
        units.extend(words.clone().chain(words.remainder().chunks(1)));
    }
    let are_adjacent = |x: &Unit, y: &Unit| unit_bits(x) == 32 && unit_bits(y) == 32 && x[0].offset + 4 == y[0].offset;
    units.chunk_by(are_adjacent).flat_map(|run| run.chunks(4)).for_each(&mut access);
}

fn unit_bits(unit: Unit) -> u32 {
    unit[0].scalar.bits * unit.len() as u32
}

/// The width of a unit that is less than a word.
fn partial_width(unit: Unit) -> Option<Width> {
    narrow_width(unit[0].scalar).filter(|_| unit.len() == 1)
}

pub fn narrow_width(scalar: Scalar) -> Option<Width> {
    [(8, Width::U8), (16, Width::U16)].into_iter().find(|width| width.0 == scalar.bits).map(|width| width.1)
}

impl<'a> Lowerer<'a> {
    pub fn load_memory(&self, pointer: &Pointer<'a>) -> Result<Scalars> {
        let b = self.b;
        let mut value = map_scalars(pointer.layout, |_, scalar| b.zero(lane_type(scalar)));
        self.with_address(pointer, |address| {
            for_each_run(pointer.layout, |run| {
                let (first, address) = (run[0][0].scalar, address.plus(run[0][0].offset as i32));
                let is_float = first.kind == ScalarKind::Float && first.bits >= 32;
                let loaded = match partial_width(run[0]) {
                    Some(width) => smallvec![b.load_narrow(width, address)],
                    None => {
                        b.load_words(if is_float { lane_type(first) } else { bits_type(first) }, run.len(), address)
                    }
                };
                for (unit, all) in run.iter().zip(loaded) {
                    for (place, &Field { scalar, index, .. }) in (0..).zip(*unit) {
                        let all = b.bitcast(all, bits_type(scalar));
                        let bits = if unit.len() > 1 {
                            b.and(b.shr(all, place * scalar.bits), (1 << scalar.bits) - 1)
                        } else {
                            all
                        };
                        value[index] = from_bits(b, scalar, bits);
                    }
                }
            });
            self.probe_access(pointer, Verb::Read, address, &value);
        })?;
        Ok(value)
    }

    pub fn store_memory(&self, pointer: &Pointer<'a>, value: &[Value]) -> Result<()> {
        let b = self.b;
        let bits = |field: &Field| match (field.scalar.kind, field.scalar.bits) {
            (ScalarKind::Float, 32 | 64) => canonical(b, value[field.index]),
            _ => to_bits(b, field.scalar, value[field.index]),
        };
        let word = |unit: &Unit| {
            (1..)
                .zip(&unit[1..])
                .fold(bits(&unit[0]), |word, (place, it)| b.or(word, b.shl(bits(it), place * it.scalar.bits)))
        };
        self.writing(!matches!(pointer.root, Root::Shared), || {
            self.with_address(pointer, |address| {
                self.probe_access(pointer, Verb::Write, address, value);
                for_each_run(pointer.layout, |run| {
                    let (words, address): (Scalars, _) =
                        (run.iter().map(word).collect(), address.plus(run[0][0].offset as i32));
                    match partial_width(run[0]) {
                        Some(width) => b.store_narrow(width, address, words[0]),
                        None => b.store_words(address, &words),
                    }
                });
            })
        })
    }

    /// Runs code that writes memory, in the invocations that are not helpers.
    pub fn writing(&self, is_visible: bool, write: impl FnOnce() -> Result<()>) -> Result<()> {
        if is_visible {
            self.note_effect(Effects::SIDE_EFFECTS);
        }
        let mut outcome = Ok(());
        self.b.if_then(self.b.not(self.is_helper()), || outcome = write());
        outcome
    }

    pub fn atomic(&self, instruction: Instruction) -> Result<Scalars> {
        let b = self.b;
        let pointee = self.program.pointee(self.type_of(instruction.id(0)))?;
        let scalar = self.program.scalar(pointee)?;
        if scalar.bits < 32 {
            return Err(unsupported!("an atomic on {} bits", scalar.bits));
        }
        let ty = bits_type(scalar);
        let operand = |index| Ok(to_bits(b, scalar, self.single(instruction.id(index), lane_type(scalar))?));
        let apply = |op| Ok((Some(AtomicOp::Apply(op)), operand(3)?));
        let (op, value) = match instruction.op {
            Op::AtomicLoad => (None, b.zero(ty)),
            Op::AtomicStore | Op::AtomicExchange => (Some(AtomicOp::Exchange), operand(3)?),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (Some(AtomicOp::CompareExchange), operand(4)?),
            Op::AtomicIIncrement => (Some(AtomicOp::Add), b.constant(ty, 1)),
            Op::AtomicIDecrement => (Some(AtomicOp::Add), b.constant(ty, u64::MAX)),
            Op::AtomicIAdd => (Some(AtomicOp::Add), operand(3)?),
            Op::AtomicISub => (Some(AtomicOp::Add), b.neg(operand(3)?)),
            Op::AtomicFAddEXT => (Some(AtomicOp::ApplyToFloats(Binary::Add)), operand(3)?),
            Op::AtomicFMinEXT => (Some(AtomicOp::ApplyToFloats(Binary::Min)), operand(3)?),
            Op::AtomicFMaxEXT => (Some(AtomicOp::ApplyToFloats(Binary::Max)), operand(3)?),
            Op::AtomicSMin => apply(Binary::Min)?,
            Op::AtomicUMin => apply(Binary::MinUnsigned)?,
            Op::AtomicSMax => apply(Binary::Max)?,
            Op::AtomicUMax => apply(Binary::MaxUnsigned)?,
            Op::AtomicAnd => apply(Binary::And)?,
            Op::AtomicOr => apply(Binary::Or)?,
            _ => apply(Binary::Xor)?,
        };
        let expected = if op == Some(AtomicOp::CompareExchange) { operand(5)? } else { value };
        let access = |address: Address| match op {
            None => b.load(ty, Address { flags: address.flags - softlane_ir::MemoryFlags::INVARIANT, ..address }),
            Some(AtomicOp::CompareExchange) => b.compare_exchange(address, value, expected),
            Some(op) => b.atomic(op, address, value),
        };
        let (mut old, item) = (b.zero(ty), self.item(instruction.id(0))?);
        let is_shared = matches!(item, Item::Pointer(Pointer { root: Root::Shared, .. }));
        let verb = match op {
            None => Verb::AtomicRead,
            Some(AtomicOp::Exchange) => Verb::AtomicWrite,
            Some(AtomicOp::CompareExchange) => Verb::CompareExchange,
            Some(_) => Verb::AtomicUpdate,
        };
        let mut run = || match &item {
            Item::Texel { image, coordinates, sample } => {
                let at = TexelLocation { coordinates, level: None, sample: Some(*sample) };
                old = self.texel_atomic(*image, at, ty, access, |view, old| {
                    self.probe_texel(verb, *image, view, at, pointee, &[from_bits(b, scalar, old)]);
                })?;
                Ok(())
            }
            _ => {
                let pointer = self.pointer(instruction.id(0))?;
                self.with_address(&pointer, |address| {
                    old = access(address);
                    self.probe_access(&pointer, verb, address, &[from_bits(b, scalar, old)]);
                })
            }
        };
        if op.is_some() {
            self.writing(!is_shared, run)?
        } else {
            // Unlike the other atomics, this is a plain access.
            run()?;
            self.fence(instruction.skip(1))?
        }
        Ok(smallvec![from_bits(b, scalar, old)])
    }

    pub fn array_length(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, mut pointer) = (self.b, self.pointer(instruction.id(0))?);
        self.descend(&mut pointer, b.value(instruction.word(1)))?;
        let Shape::Sequence(array) = &pointer.layout.shape else { return Err(malformed!("the member is no array")) };
        let (start, mut length) = (b.add(self.dynamic_offset(&pointer), pointer.offset), b.value(0));
        self.with_range(&pointer, |range, _| {
            length = b.div_unsigned(b.max(b.sub(range.size, start), 0), array.stride)
        })?;
        Ok(smallvec![length])
    }

    /// Runs `access` with the address of what a pointer points to; or not at all, if no memory is behind it.
    fn with_address(&self, pointer: &Pointer<'a>, access: impl FnOnce(Address)) -> Result<()> {
        let offset = self.dynamic_offset(pointer);
        let at = |base| Address::new(base).offset(offset).plus(pointer.offset as i32);
        if let Root::Shared = pointer.root {
            let (address, size) = (at(self.stage.shared_memory(self.b)).exclusive(), self.usage.shared_memory_size);
            let reach = |step: &super::pointer::Step| self.upper_bound(step.index).saturating_mul(step.stride);
            let end = pointer.steps.iter().map(reach).fold(pointer.offset + pointer.layout.size, u32::saturating_add);
            access(if end <= size { address.all_lanes_valid() } else { address.within(self.b.value(size)) });
            return Ok(());
        }
        self.with_range(pointer, |range, is_constant| {
            let address = at(range.base).within(range.size);
            access(if is_constant { address.invariant() } else { address });
        })
    }

    /// Gives `access` the buffer that a pointer is in, and whether nothing writes that.
    fn with_range(&self, pointer: &Pointer<'a>, access: impl FnOnce(BufferRange, bool)) -> Result<()> {
        let (b, bindings) = (self.b, self.bindings);
        match pointer.root {
            Root::PushConstants(variable) => {
                self.note(|survey| survey.push_constants(variable));
                access(bindings.push_constants(b), true);
            }
            Root::Descriptor(variable, descriptor) => {
                self.note(|survey| survey.resource(variable));
                let index = if let Outer::Element { index, .. } = pointer.outer { index } else { b.value(0) };
                if let count @ 1.. = bindings.count(descriptor.binding) {
                    self.for_each_distinct(b.min_unsigned(index, count - 1), |element| {
                        access(bindings.buffer(b, descriptor.binding, element), descriptor.constant);
                    });
                } else {
                    self.probe_bounds(pointer, Verb::Read, None, b.value(true));
                }
            }
            Root::Tagged(tag) => self.for_each_distinct(tag, |tag| access(self.tagged_buffer(tag), false)),
            Root::Addressed(slot) => {
                let range = |slot| bindings.addressed_memory(b, slot);
                let done = self.for_each_distinct(slot, |slot| range(slot).map(|range| access(range, false)));
                done.ok_or_else(|| unsupported!("buffer device addresses"))?;
            }
            _ => return Err(malformed!("the pointer is not into a buffer")),
        }
        Ok(())
    }

    /// The buffer that a uniform tag names; one without bytes if it names none.
    fn tagged_buffer(&self, tag: Value) -> BufferRange {
        let b = self.b;
        if self.is_survey() {
            return BufferRange { base: unknown(b, Type::I64), size: unknown(b, Type::I32) };
        }
        let mut range = BufferRange { base: b.scratch(0), size: b.value(0) };
        for (number, descriptor) in (1u32..).zip(self.usage.pointer_targets.values()) {
            if let count @ 1.. = self.bindings.count(descriptor.binding) {
                let element = self.clamp_index(b.and(tag, if count > 1 { (1 << ELEMENT_BITS) - 1 } else { 0 }), count);
                let (buffer, is_it) =
                    (self.bindings.buffer(b, descriptor.binding, element), b.eq(b.shr(tag, ELEMENT_BITS), number));
                range = BufferRange {
                    base: b.select(is_it, buffer.base, range.base),
                    size: b.select(is_it, buffer.size, range.size),
                };
            }
        }
        range
    }
}
