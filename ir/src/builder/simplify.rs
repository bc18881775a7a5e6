//! Constant folding and algebraic identities. Every rule gives the same bits as the instruction that it replaces.

use smallvec::SmallVec;

use super::State;
use crate::{Binary, Condition, Conversion, Definition, Op, Type, Unary, Value, eval};

impl State {
    /// A simpler value for the instruction, if there is one. It may also put the operands in their usual order.
    pub(super) fn simplify(&mut self, op: Op, args: &mut [Value], ty: Type) -> Option<Value> {
        if let Some(folded) = self.fold(op, args, ty) {
            return Some(folded);
        }
        match op {
            Op::Unary(op @ (Unary::Not | Unary::Neg)) => self.inverse(op, args[0]),
            Op::Binary(op) => {
                let rank = |value: Value| (self.is_known(value), self.function.constant(value).is_some(), value);
                if op.is_commutative(ty) && rank(args[0]) > rank(args[1]) {
                    args.swap(0, 1);
                }
                if ty.is_float() { None } else { self.integer_identity(op, args[0], args[1], ty) }
            }
            Op::Compare(Condition::LtUnsigned) if self.function.constant(args[1]) == Some(0) => {
                Some(self.constant(ty, 0))
            }
            Op::Convert(Conversion::Bitcast) if self.function.ty(args[0]) == ty => Some(args[0]),
            Op::Convert(Conversion::Bitcast) => Some(self.operands_of(args[0], op)?[0]),
            Op::Select => self.select_identity(args[0], args[1], args[2], ty),
            _ => None,
        }
    }

    fn is_known(&self, value: Value) -> bool {
        matches!(self.function.values[value].definition, Definition::Constant(_) | Definition::Table(_))
    }

    fn known_lane(&self, value: Value, lane: u32) -> u64 {
        match self.function.values[value].definition {
            Definition::Constant(bits) => bits,
            Definition::Table(table) => self.function.tables[table][(lane % self.function.lanes) as usize],
            _ => unreachable!("{value} is not known"),
        }
    }

    fn operands_of(&self, value: Value, op: Op) -> Option<SmallVec<[Value; 4]>> {
        self.function.producer(value).filter(|inst| inst.op == op).map(|inst| inst.args.clone())
    }

    fn fold(&mut self, op: Op, args: &[Value], ty: Type) -> Option<Value> {
        let &last = args.last()?;
        if matches!(op, Op::Load(_)) || op.has_effect() || !args.iter().all(|&arg| self.is_known(arg)) {
            return None;
        }
        let lanes = 0..self.function.lanes;
        let first = |lane| self.known_lane(args[0], lane);
        let in_lane = |lane: u32| match op {
            Op::Splat => first(lane),
            Op::QuadSwizzle(from) => first(lane & !3 | u32::from(from[lane as usize & 3])),
            Op::Permute | Op::Extract => first(self.known_lane(last, lane) as u32),
            Op::Ballot => lanes.clone().map(|lane| first(lane) << lane).sum(),
            Op::Any => lanes.clone().map(first).fold(0, u64::max),
            Op::FromBits => first(lane) >> lane,
            _ => {
                let bits: SmallVec<[u64; 3]> = args.iter().map(|&arg| self.known_lane(arg, lane)).collect();
                eval::lanewise(op, self.function.ty(last), ty, &bits)
            }
        };
        if op != Op::FromBits && args.iter().all(|&arg| self.function.constant(arg).is_some()) {
            let bits = in_lane(0);
            return Some(self.constant(ty, bits));
        }
        let entries = lanes.clone().map(in_lane).collect();
        Some(self.table(ty, entries))
    }

    fn inverse(&mut self, op: Unary, x: Value) -> Option<Value> {
        let inst = self.function.producer(x)?;
        match inst.op {
            Op::Unary(inner) if inner == op => Some(inst.args[0]),
            Op::Compare(condition) => {
                let opposite = match condition {
                    Condition::Eq => Condition::Ne,
                    Condition::Ne => Condition::Eq,
                    _ if self.function.ty(inst.args[0]).is_float() => return None,
                    Condition::Lt => Condition::Le,
                    Condition::Le => Condition::Lt,
                    Condition::LtUnsigned => Condition::LeUnsigned,
                    Condition::LeUnsigned => Condition::LtUnsigned,
                };
                let swapped = [inst.args[1], inst.args[0]];
                Some(self.op(Op::Compare(opposite), &swapped, Type::Bool))
            }
            _ => None,
        }
    }

    fn with_constant(&mut self, op: Binary, x: Value, bits: u64) -> Value {
        let ty = self.function.ty(x);
        let y = self.constant(ty, bits);
        self.op(Op::Binary(op), &[x, y], ty)
    }

    fn integer_identity(&mut self, op: Binary, x: Value, y: Value, ty: Type) -> Option<Value> {
        use Binary::{Add, And, DivUnsigned, Mul, Or, Shl, Shr, ShrSigned, Sub, Xor};
        let ones = ty.all_ones();
        Some(match (op, self.function.constant(y)) {
            (Add | Or | Xor | Shl | Shr | ShrSigned, Some(0)) | (Mul, Some(1)) => x,
            (And | Mul, Some(0)) => y,
            (And, Some(bits)) if bits == ones => x,
            (Or, Some(bits)) if bits == ones => y,
            (Xor, Some(bits)) if bits == ones => self.op(Op::Unary(Unary::Not), &[x], ty),
            (Sub, Some(bits)) => self.with_constant(Add, x, bits.wrapping_neg()),
            (Mul, Some(bits)) if bits.is_power_of_two() => self.with_constant(Shl, x, bits.ilog2().into()),
            (DivUnsigned, Some(bits)) if bits.is_power_of_two() => self.with_constant(Shr, x, bits.ilog2().into()),
            (DivUnsigned, Some(divisor @ 3..)) if ty == Type::I32 => self.divide_by_constant(x, divisor),
            (And | Or, _) if x == y => x,
            (Sub | Xor, _) if x == y => self.constant(ty, 0),
            (Add | And | Or | Mul, _) if self.is_known(y) => {
                let inner = self.operands_of(x, Op::Binary(op)).filter(|inner| self.is_known(inner[1]))?;
                let both = self.op(Op::Binary(op), &[inner[1], y], ty);
                self.op(Op::Binary(op), &[inner[0], both], ty)
            }
            _ => return None,
        })
    }

    /// Granlund and Montgomery's multiplication by a 33-bit reciprocal.
    fn divide_by_constant(&mut self, x: Value, divisor: u64) -> Value {
        let bits = divisor.next_power_of_two().ilog2();
        let reciprocal = (((1 << bits) - divisor) << 32) / divisor + 1;
        let high = self.with_constant(Binary::MulHighUnsigned, x, reciprocal);
        let rest = self.op(Op::Binary(Binary::Sub), &[x, high], Type::I32);
        let half = self.with_constant(Binary::Shr, rest, 1);
        let sum = self.op(Op::Binary(Binary::Add), &[half, high], Type::I32);
        self.with_constant(Binary::Shr, sum, (bits - 1).into())
    }

    fn select_identity(&mut self, condition: Value, if_true: Value, if_false: Value, ty: Type) -> Option<Value> {
        if let Some(bits) = self.function.constant(condition) {
            return Some(if bits != 0 { if_true } else { if_false });
        }
        if if_true == if_false {
            return Some(if_true);
        }
        if let Some(negated) = self.operands_of(condition, Op::Unary(Unary::Not)) {
            return Some(self.op(Op::Select, &[negated[0], if_false, if_true], ty));
        }
        // Back ends then need no select of masks.
        (ty == Type::Bool).then(|| {
            let otherwise = self.op(Op::Unary(Unary::Not), &[condition], ty);
            let sides =
                [[condition, if_true], [otherwise, if_false]].map(|side| self.op(Op::Binary(Binary::And), &side, ty));
            self.op(Op::Binary(Binary::Or), &sides, ty)
        })
    }
}
