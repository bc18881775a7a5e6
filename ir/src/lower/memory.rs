//! Gives each memory instruction its mask and its cheapest pattern, and makes atomics scalar.

use smallvec::{SmallVec, smallvec};

use super::rebuild::Rebuild;
use super::scalar::{Scalar, associative};
use super::shape::{Shape, Shapes};
use crate::{Access, AtomicOp, Binary, Builder, InstData, MemoryFlags, Op, Pattern, Type, UNBOUNDED, Value, Var};

/// The lanes that have come to an instruction.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub mask: Value,
    pub may_be_empty: bool,
    /// Whether they read its result.
    pub is_read: bool,
    pub is_in_loop: bool,
    /// Whether the results of the other lanes may be seen.
    pub reads_neighbours: bool,
}

/// Emits the lowered form of a load, a store or an atomic, and gives its results.
pub fn lower(copy: &Rebuild, shapes: &Shapes, inst: &InstData, access: Access, lanes: Lanes) -> SmallVec<[Value; 4]> {
    let b = copy.b;
    b.set_location(inst.location);
    let args = copy.values(&inst.args);
    let (base, offset, limit, values) = (args[0], args[1], args[2], &args[3..]);
    let is_varying = |index: usize| copy.old.is_varying(inst.args[index]);
    let is_uniform = !is_varying(1) && !is_varying(2) && access.pattern != Pattern::QuadContiguous;
    let is_bounded = b.as_constant(limit) != Some(UNBOUNDED.into());
    let in_bounds = if is_bounded { in_bounds(b, access, offset, limit) } else { b.value(true) };
    // A misaligned locked instruction faults on some CPUs, and stalls every core on others.
    let is_locked = matches!(inst.op, Op::Atomic(..)) && !access.flags.contains(MemoryFlags::EXCLUSIVE);
    let is_aligned = || b.eq(b.and(b.add(b.add(b.narrow(base), access.displacement), offset), access.bytes() - 1), 0);
    let in_bounds = if is_locked { b.and(in_bounds, is_aligned()) } else { in_bounds };
    let any_lane = || if lanes.may_be_empty { b.and(in_bounds, b.any(lanes.mask)) } else { in_bounds };
    let mask = || b.and(lanes.mask, in_bounds);
    // Where the offset is uniform, a back end tests all lanes at once against the limit.
    let bounds = |access: Access| {
        let is_scalar = matches!(access.pattern, Pattern::Uniform | Pattern::Table(_)) && !is_varying(2);
        if is_scalar && b.as_constant(in_bounds).is_none() { limit } else { in_bounds }
    };
    let scalar = Scalar { b, base, access: Access { pattern: Pattern::Uniform, ..access }, is_read: lanes.is_read };
    match inst.op {
        Op::Load(_) if is_uniform => {
            let is_safe = is_bounded || access.flags.intersects(MemoryFlags::INVARIANT | MemoryFlags::ALL_LANES_VALID);
            scalar.load(offset, if is_safe { bounds(scalar.access) } else { any_lane() })
        }
        Op::Load(_) => {
            let (access, offset) = vector_pattern(copy, access, inst.args[1], shapes.of(inst.args[1]));
            let is_safe = is_bounded || access.flags.contains(MemoryFlags::ALL_LANES_VALID);
            let guard = if is_safe { bounds(access) } else { lanes.mask };
            let gather = || b.inst(Op::Load(access), &[base, offset, guard], access.ty, access.count.into());
            let is_walk = lanes.is_in_loop && b.as_constant(lanes.mask).is_none() && is_bounded && !is_varying(2);
            if is_walk && access.pattern == Pattern::Scattered {
                one_if_all_agree(b, access, lanes, offset, |offset| scalar.load(offset, limit), gather)
            } else {
                gather()
            }
        }
        Op::Store(_) if is_uniform => {
            b.if_then(any_lane(), || {
                let highest = b.narrow(b.sub(63, b.leading_zeros(b.ballot(lanes.mask))));
                scalar.store(offset, &values.iter().map(|&value| b.extract(value, highest)).collect::<Vec<_>>());
            });
            smallvec![]
        }
        Op::Store(_) => {
            let (access, offset) = vector_pattern(copy, access, inst.args[1], shapes.of(inst.args[1]));
            let guard = if b.as_constant(lanes.mask) == Some(1) { bounds(access) } else { mask() };
            b.inst(Op::Store(access), &[&[base, offset, guard], values].concat(), access.ty, 0)
        }
        Op::Atomic(AtomicOp::Add, _) if is_uniform && !is_varying(3) && access.ty == Type::I32 && b.lanes() <= 32 => {
            smallvec![scalar.count_lanes(offset, values[0], b.narrow(b.ballot(mask())))]
        }
        Op::Atomic(op, _)
            if is_uniform
                && access.ty == Type::I32
                && !access.flags.contains(MemoryFlags::EXCLUSIVE)
                && let Some(op) = associative(op) =>
        {
            smallvec![scalar.combine_lanes(op, [offset, values[0]], mask())]
        }
        Op::Atomic(op, _) => smallvec![scalar.each_lane(op, [offset, values[0], values[1]], b.ballot(mask()))],
        op => unreachable!("{op:?} does not touch memory"),
    }
}

/// In a divergent loop, neighbouring lanes often walk the same list or tree. A test for that costs far less than a gather.
fn one_if_all_agree(
    b: &Builder,
    access: Access,
    lanes: Lanes,
    offset: Value,
    load_one: impl FnOnce(Value) -> SmallVec<[Value; 4]>,
    gather: impl FnOnce() -> SmallVec<[Value; 4]>,
) -> SmallVec<[Value; 4]> {
    let first = b.extract(offset, b.narrow(b.trailing_zeros(b.ballot(lanes.mask))));
    let results: SmallVec<[Var; 4]> = (0..access.count).map(|_| b.declare(access.ty)).collect();
    let give = |values: SmallVec<[Value; 4]>| results.iter().zip(values).for_each(|(&var, it)| b.set(var, it));
    b.if_else(b.any(b.and(lanes.mask, b.ne(offset, first))), || give(gather()), || give(load_one(first)));
    // What an idle lane gets depends on the width of the batch, which must not show.
    let keeps = if lanes.reads_neighbours { lanes.mask } else { b.value(true) };
    results.iter().map(|&var| b.select(keeps, b.get(var), b.zero(access.ty))).collect()
}

fn in_bounds(b: &Builder, access: Access, offset: Value, limit: Value) -> Value {
    let last_byte = access.displacement + access.bytes() as i32 - 1;
    let in_quad = if access.pattern == Pattern::QuadContiguous { 12 } else { 0 };
    b.lt_unsigned(offset, b.max(b.sub(limit, last_byte + in_quad), 0))
}

/// The access with the best pattern that the shape of its old offset allows, and the offset operand for that.
fn vector_pattern(copy: &Rebuild, access: Access, offset: Value, shape: &Shape) -> (Access, Value) {
    let (b, lanes) = (copy.b, 0..copy.old.lanes as usize);
    // With no negative entry, a sum in 64 bits is the same as in 32 wherever it is in bounds.
    let relative_to = |anchor: &dyn Fn(usize) -> usize| {
        let entries = lanes.clone().map(|lane| shape.entry(lane).wrapping_sub(shape.entry(anchor(lane))) as i32);
        entries
            .map(|entry| {
                entry.try_into().ok().filter(|&entry| entry + u64::from(access.displacement.unsigned_abs()) < FAR)
            })
            .collect::<Option<_>>()
            .map(|entries| b.intern(entries))
    };
    if shape.group == lanes.end && access.pattern != Pattern::QuadContiguous {
        let lowest = lanes.clone().min_by_key(|&lane| shape.entry(lane) as i32).unwrap_or(0);
        if let Some(table) = relative_to(&|_| lowest) {
            return (Access { pattern: Pattern::Table(table), ..access }, one_lane(copy, offset, lowest, DEPTH));
        }
    } else if shape.group >= 4
        && access.pattern == Pattern::Scattered
        && let Some(table) = relative_to(&|lane| lane - lane % shape.group)
    {
        return (Access { pattern: Pattern::Rows(shape.group as u8, table), ..access }, copy.value(offset));
    }
    (access, copy.value(offset))
}

/// Entries below this leave a back end room to add them to displacements in 32 bits.
const FAR: u64 = 1 << 30;

/// How many instructions [`one_lane`] repeats before it takes the lane from the vector.
const DEPTH: u32 = 8;

/// One lane of an old `I32`, worked out in scalars as far as that is cheap.
fn one_lane(copy: &Rebuild, value: Value, lane: usize, depth: u32) -> Value {
    let (old, b) = (copy.old, copy.b);
    match old.producer(value).map(|inst| (inst.op, &inst.args[..])) {
        _ if !old.is_varying(value) => copy.value(value),
        Some((Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl)), &[x, y])) if depth > 0 => {
            b.binary(op, one_lane(copy, x, lane, depth - 1), one_lane(copy, y, lane, depth - 1))
        }
        _ => b.extract(copy.value(value), lane as u32),
    }
}
