//! Accesses of one lane, and the atomics of a batch in terms of them.

use smallvec::SmallVec;

use crate::{Access, AtomicOp, Binary, Builder, MemoryFlags, Op, Type, Value};

pub struct Scalar<'a> {
    pub b: &'a Builder,
    pub base: Value,
    pub access: Access,
    /// Whether anything reads the old values that an atomic gives.
    pub is_read: bool,
}

impl Scalar<'_> {
    pub fn load(&self, offset: Value, mask: Value) -> SmallVec<[Value; 4]> {
        self.b.inst(Op::Load(self.access), &[self.base, offset, mask], self.access.ty, self.access.count.into())
    }

    pub fn store(&self, offset: Value, values: &[Value]) {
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
            AtomicOp::ApplyToFloats(op) => combine_floats(b, op, [old, value]),
        };
        if self.access.flags.contains(MemoryFlags::EXCLUSIVE) {
            let old = self.load(offset, always)[0];
            self.store(offset, &[updated(old)]);
            return old;
        }
        let is_bitwise = matches!(op, AtomicOp::Apply(Binary::And | Binary::Or | Binary::Xor));
        if !matches!(op, AtomicOp::Apply(_) | AtomicOp::ApplyToFloats(_)) || is_bitwise && !self.is_read {
            return locked(op, value, expected);
        }
        let guess = b.var(self.load(offset, always)[0]);
        b.repeat(|done| {
            let old = b.get(guess);
            // A minimum or a maximum soon stops changing, and then needs no lock.
            b.jump_if(b.eq(updated(old), old), done);
            b.set(guess, locked(AtomicOp::CompareExchange, updated(old), old));
            b.jump_if(b.eq(b.get(guess), old), done);
        });
        b.get(guess)
    }

    /// Applies an atomic for each set bit of `lanes`, lowest first.
    pub fn each_lane(&self, op: AtomicOp, operands: [Value; 3], lanes: Value) -> Value {
        let b = self.b;
        let (result, remaining) = (b.var(b.zero(self.access.ty)), b.var(lanes));
        let apply = |lane: Value| {
            let old = self.atomic(op, operands.map(|operand| b.extract(operand, lane)));
            b.set(result, b.select(b.eq(b.lane(), lane), old, b.get(result)));
        };
        // Without a lock an atomic is so cheap that a loop would be most of its cost.
        if let Some(lanes) = b.as_constant(lanes).filter(|_| self.access.flags.contains(MemoryFlags::EXCLUSIVE)) {
            (0..b.lanes()).filter(|lane| lanes >> lane & 1 != 0).for_each(|lane| apply(b.value(lane)));
            return b.get(result);
        }
        b.if_then(b.ne(lanes, 0), || {
            b.repeat(|done| {
                let lanes = b.get(remaining);
                apply(b.narrow(b.trailing_zeros(lanes)));
                b.set(remaining, b.and(lanes, b.sub(lanes, 1)));
                b.jump_if(b.eq(b.get(remaining), 0), done);
            });
        });
        b.get(result)
    }

    /// Applies the values of all lanes of `mask` to one word, with one atomic. `op` has the identity `nothing`.
    pub fn combine_lanes(&self, (op, nothing): (Binary, u32), [offset, value]: [Value; 2], mask: Value) -> Value {
        let b = self.b;
        let below = |x, step: u32| b.select(b.ge(b.lane(), step), b.permute(x, b.sub(b.lane(), step)), nothing);
        let apply_all = || {
            let steps = (0..b.lanes().ilog2()).map(|step| 1 << step);
            let running = steps.fold(b.select(mask, value, nothing), |x, step| b.binary(op, x, below(x, step)));
            let (total, atomic) = (
                b.extract(running, b.lanes() - 1),
                if op == Binary::Add { AtomicOp::Add } else { AtomicOp::Apply(op) },
            );
            [b.binary(op, self.atomic(atomic, [offset, total, total]), below(running, 1))]
        };
        b.choose(b.any(mask), apply_all, || [b.zero(Type::I32)])[0]
    }

    /// Adds the same `step` to one counter for each set bit of `lanes`, with one atomic.
    pub fn count_lanes(&self, offset: Value, step: Value, lanes: Value) -> Value {
        let b = self.b;
        let add_all = || {
            let total = b.mul(b.count_ones(lanes), step);
            let earlier = b.count_ones(b.and(lanes, b.table(Type::I32, |lane| (1 << lane) - 1)));
            [b.add(self.atomic(AtomicOp::Add, [offset, total, total]), b.mul(earlier, step))]
        };
        b.choose(b.ne(lanes, 0), add_all, || [b.zero(Type::I32)])[0]
    }
}

/// The operation of an atomic whose operands may be combined first, and its identity.
pub fn associative(op: AtomicOp) -> Option<(Binary, u32)> {
    let op = match op {
        AtomicOp::Add => Binary::Add,
        AtomicOp::Apply(op) => op,
        AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::ApplyToFloats(_) => return None,
    };
    let identity = match op {
        Binary::Add | Binary::Or | Binary::Xor | Binary::MaxUnsigned => 0,
        Binary::And | Binary::MinUnsigned => u32::MAX,
        Binary::Min => i32::MAX as u32,
        Binary::Max => i32::MIN as u32,
        _ => return None,
    };
    Some((op, identity))
}

/// The operands and the result are the bits of floats.
fn combine_floats(b: &Builder, op: Binary, operands: [Value; 2]) -> Value {
    let bits = b.ty(operands[0]);
    let [x, y] = operands.map(|it| b.bitcast(it, if bits == Type::I64 { Type::F64 } else { Type::F32 }));
    let or = |number, other| if op == Binary::Add { number } else { b.select(b.eq(number, number), number, other) };
    b.bitcast(b.canonical_nan(b.binary(op, or(x, y), or(y, x))), bits)
}
