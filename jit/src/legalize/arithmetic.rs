//! Arithmetic in terms of simpler arithmetic.

use softlane_ir::Binary::{self, *};
use softlane_ir::Condition::{Eq, Le, LeUnsigned, Lt, LtUnsigned, Ne};
use softlane_ir::Conversion::{FloatToSigned, Narrow, SignExtend, SignedToFloat, UnsignedToFloat, ZeroExtend};
use softlane_ir::Type::{Bool, F32, F64, I32, I64};
use softlane_ir::Unary::{Abs, CountOnes, LeadingZeros, Neg, Not, TrailingZeros, Trunc};
use softlane_ir::{Op, Value, eval};

use super::{Rewriter, Signature};

impl Rewriter<'_> {
    pub(super) fn expand_arithmetic(&self, signature: Signature, args: &[Value]) -> Option<Value> {
        let (ty, x, y) = (signature.from, args[0], args[args.len() - 1]);
        let sign = 1u64 << (ty.bits() - 1);
        Some(match (signature.op, ty) {
            (Op::Select, Bool) => self.binary(Xor, y, self.binary(And, x, self.binary(Xor, args[1], y))),
            (Op::Unary(Neg), I32 | I64) => self.binary(Sub, self.constant(ty, 0), x),
            (Op::Unary(Abs), I32 | I64) => self.binary(Max, x, self.unary(Neg, x)),
            (Op::Unary(CountOnes), _) => self.count_ones(x),
            (Op::Unary(LeadingZeros), _) => {
                let smear = |x, step: u32| self.binary(Or, x, self.binary(Shr, x, 1 << step));
                self.unary(CountOnes, self.unary(Not, (0..ty.bits().ilog2()).fold(x, smear)))
            }
            (Op::Unary(TrailingZeros), _) => {
                let below = self.binary(And, self.unary(Not, x), self.binary(Sub, x, 1));
                match self.target.computes(Signature { op: Op::Unary(LeadingZeros), ..signature }) {
                    true => self.binary(Sub, self.constant(ty, ty.bits().into()), self.unary(LeadingZeros, below)),
                    false => self.unary(CountOnes, below),
                }
            }
            (Op::Binary(Min), I32 | I64) => self.select(self.compare(Lt, x, y), x, y),
            (Op::Binary(Max), I32 | I64) => self.select(self.compare(Lt, y, x), x, y),
            (Op::Binary(MinUnsigned), _) => self.select(self.compare(LtUnsigned, x, y), x, y),
            (Op::Binary(MaxUnsigned), _) => self.select(self.compare(LtUnsigned, y, x), x, y),
            (Op::Binary(op @ (Div | DivUnsigned)), I32) => self.divide_in_doubles(op, x, y),
            (Op::Binary(Mul), I64) => self.multiply_by_halves(x, y),
            (Op::Binary(ShrSigned), I64) => {
                let signs = self.unary(Neg, self.binary(Shr, x, 63));
                self.binary(Xor, self.binary(Shr, self.binary(Xor, x, signs), y), signs)
            }
            (Op::Binary(op @ (MulHigh | MulHighUnsigned)), I32) => {
                let widen = |x| self.convert(if op == MulHigh { SignExtend } else { ZeroExtend }, x, I64);
                self.halves(self.binary(Mul, widen(x), widen(y)))[1]
            }
            (Op::Compare(Ne), I32 | I64) => self.unary(Not, self.compare(Eq, x, y)),
            (Op::Compare(LtUnsigned), I32) if let Some(end @ 1..) = self.as_constant(y) => {
                self.compare(LeUnsigned, x, end - 1)
            }
            (Op::Compare(LtUnsigned), I32) => self.unary(Not, self.compare(LeUnsigned, y, x)),
            (Op::Compare(LeUnsigned), I32) => self.compare(Eq, self.binary(MinUnsigned, x, y), x),
            (Op::Compare(condition @ (LtUnsigned | LeUnsigned)), _) => {
                let signed = if condition == LtUnsigned { Lt } else { Le };
                self.compare(signed, self.binary(Xor, x, sign), self.binary(Xor, y, sign))
            }
            (Op::Compare(Le), I32 | I64) => self.unary(Not, self.compare(Lt, y, x)),
            _ => return None,
        })
    }

    /// The bits of `1 / x`, if `x` is a constant float that may be divided by in that way: a power of two whose
    /// reciprocal is normal too.
    pub(super) fn exact_reciprocal(&self, x: Value) -> Option<u64> {
        let (ty, bits) = (self.ty(x), self.as_constant(x)?);
        let (one, mantissa) = match ty {
            F32 => (1f32.to_bits().into(), f32::MANTISSA_DIGITS - 1),
            F64 => (1f64.to_bits(), f64::MANTISSA_DIGITS - 1),
            _ => return None,
        };
        let magnitude = eval::unary(Abs, ty, bits);
        (bits.trailing_zeros() >= mantissa && (1..2 * one).contains(&magnitude))
            .then(|| eval::binary(Div, ty, one, bits))
    }

    /// The low and high words of an `I64`.
    pub(super) fn halves(&self, x: Value) -> [Value; 2] {
        [x, self.binary(Shr, x, 32)].map(|half| self.convert(Narrow, half, I32))
    }

    /// Scalar division, with the divisors that make hardware trap taken out.
    pub(super) fn guarded_division(&self, op: Binary, x: Value, y: Value) -> Value {
        let ty = self.ty(x);
        let by_zero = self.compare(Eq, y, 0);
        let by_minus_one = if op == Div { self.compare(Eq, y, u64::MAX) } else { self.constant(Bool, 0) };
        let divisor = self.select(self.binary(Or, by_zero, by_minus_one), 1, y);
        let quotient = self.inst(Op::Binary(op), &[x, divisor], ty, 1, false)[0];
        self.select(by_zero, 0, self.select(by_minus_one, self.unary(Neg, x), quotient))
    }

    /// Signed, by a shift or by Granlund and Montgomery's reciprocal.
    pub(super) fn divide_by_constant(&self, x: Value, divisor: u64) -> Value {
        let (bits, signs) = (u64::from(divisor.next_power_of_two().ilog2()), self.binary(ShrSigned, x, 31));
        if divisor.is_power_of_two() {
            return self.binary(ShrSigned, self.binary(Add, x, self.binary(And, signs, divisor - 1)), bits);
        }
        let high = self.binary(Add, x, self.binary(MulHigh, x, (1 << (31 + bits)) / divisor + 1));
        self.binary(Sub, self.binary(ShrSigned, high, bits - 1), signs)
    }

    /// A double has bits to spare, so its quotient truncates to the exact one.
    fn divide_in_doubles(&self, op: Binary, x: Value, y: Value) -> Value {
        let widen = |x| self.convert(if op == Div { SignedToFloat } else { UnsignedToFloat }, x, F64);
        let quotient = self.binary(Div, widen(x), widen(y));
        let whole = if op == Div {
            self.convert(FloatToSigned, quotient, I32)
        } else {
            let centred = self.binary(Sub, self.unary(Trunc, quotient), 2_147_483_648f64.to_bits());
            self.binary(Xor, self.convert(FloatToSigned, centred, I32), 1 << 31)
        };
        self.select(self.compare(Eq, y, 0), 0, whole)
    }

    fn multiply_by_halves(&self, x: Value, y: Value) -> Value {
        let ([x_low, x_high], [y_low, y_high]) = (self.halves(x), self.halves(y));
        let cross = self.binary(Add, self.binary(Mul, x_low, y_high), self.binary(Mul, x_high, y_low));
        let high = self.binary(Add, self.binary(MulHighUnsigned, x_low, y_low), cross);
        let [low, high] = [self.binary(Mul, x_low, y_low), high].map(|half| self.convert(ZeroExtend, half, I64));
        self.binary(Or, low, self.binary(Shl, high, 32))
    }

    fn count_ones(&self, x: Value) -> Value {
        let every_byte = |byte: u8| u64::from_le_bytes([byte; 8]);
        let twos = self.binary(Sub, x, self.binary(And, self.binary(Shr, x, 1), every_byte(0x55)));
        let [low, high] = [twos, self.binary(Shr, twos, 2)].map(|half| self.binary(And, half, every_byte(0x33)));
        let fold = |x, step: u32| self.binary(Add, x, self.binary(Shr, x, 1 << step));
        let bytes = self.binary(And, fold(self.binary(Add, low, high), 2), every_byte(0x0f));
        self.binary(And, (3..self.ty(x).bits().ilog2()).fold(bytes, fold), 0x7f)
    }
}
