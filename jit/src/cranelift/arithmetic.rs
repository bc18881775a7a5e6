//! The lane-wise operations other than conversions. Scalars and vectors mostly take the same instruction.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{I8X16, I16X8, I32X4};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use smallvec::SmallVec;
use softlane_ir::{Binary, Condition, InstData, Op, Type, Unary, Value};

use super::X86;
use super::translate::{Parts, Translator, lanes_in_part};

impl Translator<'_> {
    pub fn lanewise(&mut self, inst: &InstData) -> Parts {
        let (result, ty) = (inst.result(), self.function.ty(inst.args[inst.args.len() - 1]));
        if let Op::Binary(op @ (Binary::Shl | Binary::Shr | Binary::ShrSigned)) = inst.op
            && let Some(amount) = self.uniform(inst.args[1])
        {
            let amount = self.scalar(amount);
            return self.like(result, inst.args[0]).into_iter().map(|x| self.binary(op, ty, x, amount)).collect();
        }
        let mut operands: SmallVec<[Parts; 3]> = inst.args.iter().map(|&arg| self.like(result, arg)).collect();
        let is_wide = self.function.is_varying(result) && ty.bits() == 64;
        if is_wide && inst.op == Op::Select {
            operands[0] = self.widen(&operands[0], |this, x| this.b.ins().swiden_low(x));
        }
        let parts = (0..operands[0].len()).map(|part| {
            let x = |index: usize| operands[index][part];
            match inst.op {
                Op::Unary(op) => self.unary(op, ty, x(0)),
                Op::Binary(op) => self.binary(op, ty, x(0), x(1)),
                Op::Compare(condition) => self.compare(condition, ty, x(0), x(1)),
                Op::Fma => self.b.ins().fma(x(0), x(1), x(2)),
                _ => self.select(x(0), x(1), x(2)),
            }
        });
        let parts: Parts = parts.collect();
        if is_wide && matches!(inst.op, Op::Compare(_)) { self.low_words(&parts) } else { parts }
    }

    /// The uniform value that every lane of `x` has, if that is known.
    fn uniform(&self, x: Value) -> Option<Value> {
        let splatted = self.function.producer(x).filter(|inst| inst.op == Op::Splat).map(|inst| inst.args[0]);
        if self.function.is_varying(x) { splatted } else { Some(x) }
    }

    fn unary(&mut self, op: Unary, ty: Type, x: clif::Value) -> clif::Value {
        let is_vector = self.type_of(x).is_vector();
        if let Unary::Bytes(selectors) = op {
            let in_lane = |lane: usize| selectors.map(|from| if from < 4 { from + 4 * lane as u8 } else { 0x80 });
            let order = self.vector(Type::I32, |lane| u32::from_le_bytes(in_lane(lane)).into());
            let [x, order] = [x, order].map(|vector| self.cast(vector, I8X16));
            let bytes = self.b.ins().swizzle(x, order);
            return self.cast(bytes, I32X4);
        }
        let ins = self.b.ins();
        match (op, ty.is_float()) {
            (Unary::Not, _) if ty == Type::Bool && !is_vector => ins.icmp_imm_u(IntCC::Equal, x, 0),
            (Unary::Not, _) => ins.bnot(x),
            (Unary::Neg, true) => ins.fneg(x),
            (Unary::Neg, false) => ins.ineg(x),
            (Unary::Abs, true) => ins.fabs(x),
            (Unary::Abs, false) => ins.iabs(x),
            (Unary::Sqrt, _) => ins.sqrt(x),
            (Unary::Floor, _) => ins.floor(x),
            (Unary::Ceil, _) => ins.ceil(x),
            (Unary::Trunc, _) => ins.trunc(x),
            (Unary::RoundEven, _) => ins.nearest(x),
            (Unary::LeadingZeros, _) => ins.clz(x),
            (Unary::TrailingZeros, _) => ins.ctz(x),
            (Unary::CountOnes, _) => ins.popcnt(x),
            (Unary::Bytes(_), _) => unreachable!("it has been handled"),
        }
    }

    fn binary(&mut self, op: Binary, ty: Type, x: clif::Value, y: clif::Value) -> clif::Value {
        use Binary::*;
        let by_lanes = self.type_of(y).is_vector();
        let ins = self.b.ins();
        match (op, ty.is_float()) {
            (Add, true) => ins.fadd(x, y),
            (Sub, true) => ins.fsub(x, y),
            (Mul, true) => ins.fmul(x, y),
            (Div, true) => ins.fdiv(x, y),
            (Min, true) => self.lesser(ty, [x, y], [x, y]),
            (Max, true) => self.lesser(ty, [y, x], [x, y]),
            (Add, _) => ins.iadd(x, y),
            (Sub, _) => ins.isub(x, y),
            (Mul, _) => ins.imul(x, y),
            (Div, _) => ins.sdiv(x, y),
            (DivUnsigned, _) => ins.udiv(x, y),
            (MulHigh, _) => ins.smulhi(x, y),
            (MulHighUnsigned, _) => ins.umulhi(x, y),
            (Min, _) => ins.smin(x, y),
            (Max, _) => ins.smax(x, y),
            (MinUnsigned, _) => ins.umin(x, y),
            (MaxUnsigned, _) => ins.umax(x, y),
            (And, _) => ins.band(x, y),
            (Or, _) => ins.bor(x, y),
            (Xor, _) => ins.bxor(x, y),
            (Shl | Shr | ShrSigned, _) if by_lanes => (0..lanes_in_part(ty) as u8).fold(x, |shifted, lane| {
                let [x, y] = [x, y].map(|vector| self.b.ins().extractlane(vector, lane));
                let one = self.binary(op, ty, x, y);
                self.b.ins().insertlane(shifted, one, lane)
            }),
            (Shl, _) => ins.ishl(x, y),
            (Shr, _) => ins.ushr(x, y),
            (ShrSigned, _) => ins.sshr(x, y),
            (PairAdd | PairSub | PairMul | PairMulHighUnsigned | PairMulQ15 | PairDot, _) => {
                let [x, y] = [x, y].map(|vector| self.cast(vector, I16X8));
                let pairs = self.of_pairs(op, x, y);
                self.cast(pairs, I32X4)
            }
        }
    }

    /// `if x < y { then } else { otherwise }`, spelt so that x86 makes one instruction of it.
    fn lesser(&mut self, ty: Type, [x, y]: [clif::Value; 2], [then, otherwise]: [clif::Value; 2]) -> clif::Value {
        let mask = self.b.ins().fcmp(FloatCC::LessThan, x, y);
        let mask = self.cast(mask, self.type_of(x));
        let chosen = self.b.ins().bitselect(mask, then, otherwise);
        if X86 {
            return chosen;
        }
        // Elsewhere that is no arithmetic, so adding -0 must flush a denormal.
        let minus_zero = self.vector(ty, |_| 1 << (ty.bits() - 1));
        self.b.ins().fadd(chosen, minus_zero)
    }

    fn of_pairs(&mut self, op: Binary, x: clif::Value, y: clif::Value) -> clif::Value {
        let is_signed = op != Binary::PairMulHighUnsigned;
        let product = |this: &mut Self, is_high| {
            let [x, y] = [x, y].map(|halves| match (is_signed, is_high) {
                (true, false) => this.b.ins().swiden_low(halves),
                (true, true) => this.b.ins().swiden_high(halves),
                (false, false) => this.b.ins().uwiden_low(halves),
                (false, true) => this.b.ins().uwiden_high(halves),
            });
            this.b.ins().imul(x, y)
        };
        let [low, high] = match op {
            Binary::PairAdd => return self.b.ins().iadd(x, y),
            Binary::PairSub => return self.b.ins().isub(x, y),
            Binary::PairMul => return self.b.ins().imul(x, y),
            Binary::PairMulQ15 if X86 => return self.b.ins().x86_pmulhrsw(x, y),
            _ => [false, true].map(|is_high| product(self, is_high)),
        };
        let [low, high] = match op {
            Binary::PairDot => return self.b.ins().iadd_pairwise(low, high),
            Binary::PairMulQ15 => [low, high].map(|product| {
                let half = self.vector(Type::I32, |_| 0x4000);
                let rounded = self.b.ins().iadd(product, half);
                self.b.ins().ishl_imm_u(rounded, 1)
            }),
            _ => [low, high],
        };
        self.shuffle(low, high, [1, 3, 5, 7, 9, 11, 13, 15])
    }

    fn compare(&mut self, condition: Condition, ty: Type, x: clif::Value, y: clif::Value) -> clif::Value {
        let (of_integers, of_floats) = match condition {
            Condition::Eq => (IntCC::Equal, FloatCC::Equal),
            Condition::Ne => (IntCC::NotEqual, FloatCC::NotEqual),
            Condition::Lt => (IntCC::SignedLessThan, FloatCC::LessThan),
            Condition::Le => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
            Condition::LtUnsigned => (IntCC::UnsignedLessThan, FloatCC::LessThan),
            Condition::LeUnsigned => (IntCC::UnsignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        };
        if ty.is_float() { self.b.ins().fcmp(of_floats, x, y) } else { self.b.ins().icmp(of_integers, x, y) }
    }

    pub fn select(&mut self, condition: clif::Value, if_true: clif::Value, if_false: clif::Value) -> clif::Value {
        let ty = self.type_of(if_true);
        if !ty.is_vector() {
            return self.b.ins().select(condition, if_true, if_false);
        }
        let [mask, x, y] = [condition, if_true, if_false].map(|vector| self.cast(vector, I32X4));
        let chosen = if X86 { self.b.ins().blendv(mask, x, y) } else { self.b.ins().bitselect(mask, x, y) };
        self.cast(chosen, ty)
    }
}
