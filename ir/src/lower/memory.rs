//! Gives each memory instruction its mask and its cheapest pattern, and makes atomics scalar.

use smallvec::{SmallVec, smallvec};

use super::rebuild::Rebuild;
use crate::{
    Access, AtomicOp, Binary, Builder, Definition, InstData, MemoryFlags, Op, Pattern, Type, UNBOUNDED, Value, eval,
};

/// The lanes that have come to an instruction.
#[derive(Clone, Copy)]
pub struct Lanes {
    pub mask: Value,
    pub may_be_empty: bool,
}

/// Emits the lowered form of a load, a store or an atomic, and gives its results.
pub fn lower(copy: &Rebuild, inst: &InstData, access: Access, lanes: Lanes) -> SmallVec<[Value; 4]> {
    let b = copy.b;
    b.set_location(inst.location);
    let args = copy.values(&inst.args);
    let (base, offset, limit, values) = (args[0], args[1], args[2], &args[3..]);
    let is_varying = |index: usize| copy.old.is_varying(inst.args[index]);
    let is_uniform = !is_varying(1) && !is_varying(2) && access.pattern != Pattern::QuadContiguous;
    let is_bounded = b.as_constant(limit) != Some(UNBOUNDED.into());
    let in_bounds = if is_bounded { in_bounds(b, access, offset, limit) } else { b.value(true) };
    let any_lane = || if lanes.may_be_empty { b.and(in_bounds, b.any(lanes.mask)) } else { in_bounds };
    let mask = || b.and(lanes.mask, in_bounds);
    // Where the offset is uniform, a back end tests all lanes at once against the limit.
    let bounds = |access: Access| {
        let is_scalar = matches!(access.pattern, Pattern::Uniform | Pattern::Table(_)) && !is_varying(2);
        if is_scalar && b.as_constant(in_bounds).is_none() { limit } else { in_bounds }
    };
    let scalar = Scalar { b, base, access: Access { pattern: Pattern::Uniform, ..access } };
    match inst.op {
        Op::Load(_) if is_uniform => {
            let is_safe = is_bounded || access.flags.intersects(MemoryFlags::INVARIANT | MemoryFlags::ALL_LANES_VALID);
            scalar.load(offset, if is_safe { bounds(scalar.access) } else { any_lane() })
        }
        Op::Load(_) => {
            let (access, offset) = vector_pattern(copy, access, inst.args[1]);
            let is_safe = is_bounded || access.flags.contains(MemoryFlags::ALL_LANES_VALID);
            let guard = if is_safe { bounds(access) } else { lanes.mask };
            b.inst(Op::Load(access), &[base, offset, guard], access.ty, access.count.into())
        }
        Op::Store(_) if is_uniform => {
            b.if_then(any_lane(), || {
                let highest = b.narrow(b.sub(63, b.leading_zeros(b.ballot(lanes.mask))));
                scalar.store(offset, &values.iter().map(|&value| b.extract(value, highest)).collect::<Vec<_>>());
            });
            smallvec![]
        }
        Op::Store(_) => {
            let (access, offset) = vector_pattern(copy, access, inst.args[1]);
            let guard = if b.as_constant(lanes.mask) == Some(1) { bounds(access) } else { mask() };
            b.inst(Op::Store(access), &[&[base, offset, guard], values].concat(), access.ty, 0)
        }
        Op::Atomic(AtomicOp::Add, _) if is_uniform && !is_varying(3) && access.ty == Type::I32 && b.lanes() <= 32 => {
            smallvec![scalar.count_lanes(offset, values[0], b.narrow(b.ballot(mask())))]
        }
        Op::Atomic(op, _) => smallvec![scalar.each_lane(op, [offset, values[0], values[1]], b.ballot(mask()))],
        op => unreachable!("{op:?} does not touch memory"),
    }
}

fn in_bounds(b: &Builder, access: Access, offset: Value, limit: Value) -> Value {
    let last_byte = access.displacement + access.bytes() as i32 - 1;
    let in_quad = if access.pattern == Pattern::QuadContiguous { 12 } else { 0 };
    b.lt_unsigned(offset, b.max(b.sub(limit, last_byte + in_quad), 0))
}

/// The access and its offset operand, as a uniform offset and a table if that is what the old offset is.
fn vector_pattern(copy: &Rebuild, access: Access, offset: Value) -> (Access, Value) {
    let b = copy.b;
    if access.pattern != Pattern::QuadContiguous
        && let Some(Split { uniform, table }) = Split::of(copy, offset, 12)
    {
        // With no negative entry, the sum in 64 bits is the same as in 32 wherever it is in bounds.
        let lowest = table.iter().map(|&entry| entry as i32).min().unwrap_or(0);
        let table: Box<[u64]> = table.iter().map(|&entry| (entry as i32).abs_diff(lowest).into()).collect();
        if table.iter().all(|&entry| entry <= i32::MAX as u64) {
            return (Access { pattern: Pattern::Table(b.intern(table)), ..access }, b.add(uniform, lowest));
        }
    }
    (access, copy.value(offset))
}

/// An `I32` as the sum of a uniform value and a constant for each lane.
struct Split {
    uniform: Value,
    table: Box<[u64]>,
}

impl Split {
    fn of(copy: &Rebuild, value: Value, depth: u32) -> Option<Self> {
        let (old, b) = (copy.old, copy.b);
        if !old.is_varying(value) {
            return Some(Self { uniform: copy.value(value), table: vec![0; old.lanes as usize].into() });
        }
        if let Definition::Table(table) = old.values[value].definition {
            return Some(Self { uniform: b.zero(Type::I32), table: old.tables[table].clone() });
        }
        let (inst, depth) = (old.producer(value)?, depth.checked_sub(1)?);
        match inst.op {
            Op::Binary(op @ (Binary::Add | Binary::Sub)) => {
                let (x, y) = (Self::of(copy, inst.args[0], depth)?, Self::of(copy, inst.args[1], depth)?);
                let table = x.table.iter().zip(&y.table).map(|(&x, &y)| eval::binary(op, Type::I32, x, y)).collect();
                Some(Self { uniform: b.binary(op, x.uniform, y.uniform), table })
            }
            Op::Binary(op @ (Binary::Mul | Binary::Shl)) => {
                let (factor, x) = (old.constant(inst.args[1])?, Self::of(copy, inst.args[0], depth)?);
                let table = x.table.iter().map(|&x| eval::binary(op, Type::I32, x, factor)).collect();
                Some(Self { uniform: b.binary(op, x.uniform, factor), table })
            }
            _ => None,
        }
    }
}

/// Accesses of one lane.
struct Scalar<'a> {
    b: &'a Builder,
    base: Value,
    access: Access,
}

impl Scalar<'_> {
    fn load(&self, offset: Value, mask: Value) -> SmallVec<[Value; 4]> {
        self.b.inst(Op::Load(self.access), &[self.base, offset, mask], self.access.ty, self.access.count.into())
    }

    fn store(&self, offset: Value, values: &[Value]) {
        let args = [&[self.base, offset, self.b.value(true)], values].concat();
        self.b.inst(Op::Store(self.access), &args, self.access.ty, 0);
    }

    fn atomic(&self, op: AtomicOp, [offset, value, expected]: [Value; 3]) -> Value {
        let (b, always) = (self.b, self.b.value(true));
        let locked = |op, value, expected| {
            b.op(Op::Atomic(op, self.access), &[self.base, offset, always, value, expected], self.access.ty)
        };
        let updated = |old| match op {
            AtomicOp::Add => b.add(old, value),
            AtomicOp::Exchange => value,
            AtomicOp::CompareExchange => b.select(b.eq(old, expected), value, old),
            AtomicOp::Apply(op) => b.binary(op, old, value),
        };
        if self.access.flags.contains(MemoryFlags::EXCLUSIVE) {
            let old = self.load(offset, always)[0];
            self.store(offset, &[updated(old)]);
            return old;
        }
        if !matches!(op, AtomicOp::Apply(_)) {
            return locked(op, value, expected);
        }
        let guess = b.var(self.load(offset, always)[0]);
        b.repeat(|done| {
            let old = b.get(guess);
            b.set(guess, locked(AtomicOp::CompareExchange, updated(old), old));
            b.jump_if(b.eq(b.get(guess), old), done);
        });
        b.get(guess)
    }

    /// Applies an atomic for each set bit of `lanes`, lowest first.
    fn each_lane(&self, op: AtomicOp, operands: [Value; 3], lanes: Value) -> Value {
        let b = self.b;
        let (result, remaining) = (b.var(b.zero(self.access.ty)), b.var(lanes));
        b.repeat(|done| {
            let lanes = b.get(remaining);
            b.jump_if(b.eq(lanes, 0), done);
            let lane = b.narrow(b.trailing_zeros(lanes));
            let old = self.atomic(op, operands.map(|operand| b.extract(operand, lane)));
            b.set(result, b.select(b.eq(b.lane(), lane), old, b.get(result)));
            b.set(remaining, b.and(lanes, b.sub(lanes, 1)));
        });
        b.get(result)
    }

    /// Adds the same `step` to one counter for each set bit of `lanes`, with one atomic.
    fn count_lanes(&self, offset: Value, step: Value, lanes: Value) -> Value {
        let b = self.b;
        let add_all = || {
            let total = b.mul(b.count_ones(lanes), step);
            let earlier = b.count_ones(b.and(lanes, b.table(Type::I32, |lane| (1 << lane) - 1)));
            [b.add(self.atomic(AtomicOp::Add, [offset, total, total]), b.mul(earlier, step))]
        };
        b.choose(b.ne(lanes, 0), add_all, || [b.zero(Type::I32)])[0]
    }
}
