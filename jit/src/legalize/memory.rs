//! Masked loads and stores in terms of unmasked ones.

use softlane_ir::Binary::{Add, And, Max, Or, Sub};
use softlane_ir::Type::{Bool, I32, I64};
use softlane_ir::{
    Access, Condition, Conversion, Definition, Function, MemoryFlags, Op, Pattern, Statement, Unary, Value,
};

use super::{Rewriter, Values};

/// How far past its uniform offset the furthest lane of an access ends.
pub fn reach(function: &Function, access: Access) -> i64 {
    let furthest = match access.pattern {
        Pattern::Table(table) => function.tables[table].iter().copied().fold(0, u64::max),
        _ => 0,
    };
    furthest as i64 + i64::from(access.displacement) + i64::from(access.bytes())
}

/// The distance from each lane of a table to the next higher in memory.
pub fn gaps(function: &Function, access: Access) -> impl Iterator<Item = u64> + use<> {
    let mut starts =
        if let Pattern::Table(table) = access.pattern { function.tables[table].to_vec() } else { Vec::new() };
    starts.sort_unstable();
    (1..starts.len()).map(move |index| starts[index] - starts[index - 1])
}

/// Whether a masked store may write back what its idle lanes read, one quad after another.
pub fn may_blend_quads(access: Access) -> bool {
    access.flags.contains(MemoryFlags::EXCLUSIVE | MemoryFlags::ALL_LANES_VALID)
}

/// A load, or with values a store.
#[derive(Clone, Copy)]
struct Transfer<'a> {
    access: Access,
    base: Value,
    offset: Value,
    mask: Value,
    values: &'a [Value],
}

impl Transfer<'_> {
    fn is_load(self) -> bool {
        self.values.is_empty()
    }

    fn op(self) -> Op {
        if self.is_load() { Op::Load(self.access) } else { Op::Store(self.access) }
    }

    fn results(self) -> usize {
        if self.is_load() { self.access.count.into() } else { 0 }
    }

    fn at(self, pattern: Pattern, offset: Value) -> Self {
        Self { access: Access { pattern, ..self.access }, offset, ..self }
    }
}

impl Rewriter<'_> {
    pub(super) fn expand_access(&self, op: Op, args: &[Value]) -> Option<Values> {
        let (Op::Load(access) | Op::Store(access)) = op else { return None };
        let transfer = Transfer { access, base: args[0], offset: args[1], mask: args[2], values: &args[3..] };
        if self.ty(transfer.mask) == I32 {
            let is_legal = self.target.checks_bounds(&self.function.borrow(), op, args[2]);
            return (!is_legal).then(|| self.bounded(transfer, args[2]));
        }
        (!self.is_legal(transfer)).then(|| self.transfer(transfer))
    }

    /// One scalar test tells whether every lane is in bounds.
    fn bounded(&self, transfer: Transfer, limit: Value) -> Values {
        let Transfer { access, offset, .. } = transfer;
        let [start, size] = [offset, limit].map(|word| self.convert(Conversion::ZeroExtend, word, I64));
        let reach = reach(&self.function.borrow(), access);
        let exceeds = self.compare(Condition::Lt, size, self.binary(Add, start, reach as u64));
        if access.pattern == Pattern::Uniform {
            return self.transfer(Transfer { mask: self.unary(Unary::Not, exceeds), ..transfer });
        }
        self.full_or_partial(transfer, exceeds, || {
            let last_byte = access.displacement as u64 + u64::from(access.bytes()) - 1;
            let end = self.splat(self.binary(Max, self.binary(Sub, limit, last_byte), 0));
            let scattered = self.scattered(transfer);
            let mask = self.compare(Condition::LtUnsigned, scattered.offset, end);
            let is_native = self.target.masks(&self.function.borrow(), transfer.op());
            Transfer { mask, ..if is_native { transfer } else { scattered } }
        })
    }

    fn is_legal(&self, transfer: Transfer) -> bool {
        transfer.access.pattern == Pattern::Uniform
            || self.as_constant(transfer.mask) == Some(1)
            || self.target.masks(&self.function.borrow(), transfer.op())
    }

    fn transfer(&self, transfer: Transfer) -> Values {
        let Transfer { access, base, offset, mask, values } = transfer;
        if self.is_legal(transfer) {
            let args: Values = [base, offset, mask].iter().chain(values).copied().collect();
            let varying = access.pattern != Pattern::Uniform;
            return self.inst(transfer.op(), &args, access.ty, transfer.results() as u32, varying);
        }
        match access.pattern {
            _ if self.as_constant(mask) == Some(0) => {
                smallvec::smallvec![self.constant(access.ty, 0); transfer.results()]
            }
            Pattern::Scattered | Pattern::QuadUniform if transfer.is_load() => self.redirected_load(transfer),
            Pattern::Scattered if let Some(waste) = self.offset_of_waste(base) => {
                let waste = self.constant(I32, waste.wrapping_sub(access.displacement as u64));
                self.unmasked(Transfer { offset: self.select(mask, offset, waste), ..transfer })
            }
            _ if !transfer.is_load() && self.may_blend(access) => {
                let old = self.unmasked(Transfer { values: &[], ..transfer });
                let blended: Values = values.iter().zip(old).map(|(&new, old)| self.select(mask, new, old)).collect();
                self.unmasked(Transfer { values: &blended, ..transfer })
            }
            _ => self.full_or_partial(transfer, self.any(self.unary(Unary::Not, mask)), || self.scattered(transfer)),
        }
    }

    fn unmasked(&self, transfer: Transfer) -> Values {
        self.transfer(Transfer { mask: self.constant(Bool, 1), ..transfer })
    }

    /// If `base` is in scratch memory, the way from it to the spare bytes after that, where idle lanes may store.
    fn offset_of_waste(&self, base: Value) -> Option<u64> {
        let function = self.function.borrow();
        let (start, bytes) = match function.producer(base) {
            Some(inst) if inst.op == Op::Binary(Add) => (inst.args[0], function.constant(inst.args[1])?),
            _ => (base, 0),
        };
        u64::from(function.scratch_size)
            .checked_sub(bytes)
            .filter(|_| function.values[start].definition == Definition::Scratch)
    }

    /// Whether a store may write back what idle lanes read: it is allowed to, and no lanes overlap.
    fn may_blend(&self, access: Access) -> bool {
        let is_apart = |gap| gap >= access.bytes().into();
        matches!(access.pattern, Pattern::Table(_))
            && may_blend_quads(access)
            && gaps(&self.function.borrow(), access).all(is_apart)
    }

    /// Idle lanes read the bytes at the base, and then drop them.
    fn redirected_load(&self, transfer: Transfer) -> Values {
        let Transfer { access, mask, .. } = transfer;
        let reads = if access.pattern == Pattern::QuadUniform {
            let spread = |x, lanes| self.binary(Or, x, self.quad_swizzle(x, lanes));
            let active = self.select(mask, 1, self.constant(I32, 0));
            self.compare(Condition::Eq, [[1, 0, 3, 2], [2, 3, 0, 1]].into_iter().fold(active, spread), 1)
        } else {
            mask
        };
        let offset = self.select(reads, transfer.offset, self.constant(I32, access.displacement.wrapping_neg() as u64));
        let loaded = self.unmasked(Transfer { offset, ..transfer });
        loaded.into_iter().map(|value| self.select(mask, value, self.constant(access.ty, 0))).collect()
    }

    /// Usually every lane takes part, so that is tested for.
    fn full_or_partial<'a>(&self, transfer: Transfer, partial: Value, masked: impl FnOnce() -> Transfer<'a>) -> Values {
        let (done, results) = self.label(&[transfer.access.ty; 4][..transfer.results()], true);
        let body = self.nested(|| {
            self.unlikely.borrow_mut().insert(partial);
            let slow = self.nested(|| match masked() {
                direct if direct.is_load() || self.is_legal(direct) => self.jump(done, &self.transfer(direct)),
                store => self.for_each_lane(store.mask, done, |lane| {
                    let values: Values = store.values.iter().map(|&value| self.extract(value, lane)).collect();
                    let offset = self.extract(store.offset, lane);
                    self.unmasked(Transfer { values: &values, ..store.at(Pattern::Uniform, offset) });
                }),
            });
            self.push(Statement::If(partial, slow));
            self.jump(done, &self.unmasked(transfer));
        });
        self.push(Statement::Block(done, body));
        results
    }

    /// The same transfer with each lane's offset spelt out.
    fn scattered<'a>(&self, transfer: Transfer<'a>) -> Transfer<'a> {
        let offset = match transfer.access.pattern {
            Pattern::Table(table) => {
                let entries = self.function.borrow().tables[table].clone();
                self.binary(Add, self.splat(transfer.offset), self.table(I32, |lane| entries[lane as usize]))
            }
            Pattern::QuadContiguous => {
                let within = self.table(I32, |lane| u64::from(lane % 4 * 4));
                self.binary(Add, self.quad_swizzle(transfer.offset, [0; 4]), within)
            }
            _ => transfer.offset,
        };
        transfer.at(Pattern::Scattered, offset)
    }

    /// Runs `body` for each lane of `mask`, lowest first, and then jumps to `done`.
    fn for_each_lane(&self, mask: Value, done: softlane_ir::Label, body: impl FnOnce(Value)) {
        let (again, params) = self.label(&[I64], false);
        let entry = self.new_jump(again, &self.inst(Op::Ballot, &[mask], I64, 1, false));
        let (left, finished) = (params[0], self.nested(|| self.jump(done, &[])));
        let body = self.nested(|| {
            self.push(Statement::If(self.compare(Condition::Eq, left, 0), finished));
            body(self.convert(Conversion::Narrow, self.unary(Unary::TrailingZeros, left), I32));
            self.jump(again, &[self.binary(And, left, self.binary(Add, left, u64::MAX))]);
        });
        self.push(Statement::Loop(entry, body));
    }

    fn quad_swizzle(&self, x: Value, lanes: [u8; 4]) -> Value {
        if self.is_varying(x) { self.inst(Op::QuadSwizzle(lanes), &[x], self.ty(x), 1, true)[0] } else { x }
    }
}
