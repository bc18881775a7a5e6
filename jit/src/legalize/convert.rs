//! Conversions in terms of simpler ones.

use softlane_ir::Binary::{Add, And, Mul, Or, Shl, Shr, Sub, Xor};
use softlane_ir::Condition::Lt;
use softlane_ir::Conversion::{self, *};
use softlane_ir::Type::{self, F32, F64, I32, I64};
use softlane_ir::Unary::RoundEven;
use softlane_ir::{Op, Value};

use super::{Rewriter, Signature};

/// The difference between the exponent biases of `f32` and `f16`, in place in an `f32`.
const REBIAS: u64 = (127 - 15) << 23;

impl Rewriter<'_> {
    pub(super) fn expand_conversion(&self, conversion: Conversion, x: Value, to: Type) -> Option<Value> {
        let (from, varying) = (self.ty(x), self.is_varying(x));
        let in_vectors = self.target.computes(Signature { op: Op::Convert(conversion), from, to, varying: true });
        Some(match (conversion, from, to) {
            (UnsignedToFloat, I32, _) if !varying => self.convert(SignedToFloat, self.convert(ZeroExtend, x, I64), to),
            (HalfToFloat | FloatToHalf, ..) if in_vectors => return None,
            (UnsignedToFloat, I32, F32) => {
                let halves = [self.binary(And, x, 0xffff), self.binary(Shr, x, 16)];
                let [low, high] = halves.map(|half| self.convert(SignedToFloat, half, F32));
                self.binary(Add, self.binary(Mul, high, u64::from(65536f32.to_bits())), low)
            }
            (UnsignedToFloat, I32, F64) => {
                let centred = self.convert(SignedToFloat, self.binary(Xor, x, 1 << 31), F64);
                self.binary(Add, centred, 2_147_483_648f64.to_bits())
            }
            (SignedToFloat | UnsignedToFloat, I64, F64) => {
                let [low, high] = self.halves(x);
                let high = self.binary(Mul, self.convert(conversion, high, F64), 4_294_967_296f64.to_bits());
                self.binary(Add, high, self.convert(UnsignedToFloat, low, F64))
            }
            (UnsignedToFloat, I64, F32) => {
                // The bit that halving drops still decides ties.
                let large = self.compare(Lt, x, 0);
                let halved = self.binary(Or, self.binary(Shr, x, 1), self.binary(And, x, 1));
                let float = self.convert(SignedToFloat, self.select(large, halved, x), F32);
                self.select(large, self.binary(Add, float, float), float)
            }
            (RoundToSigned, ..) => self.convert(FloatToSigned, self.unary(RoundEven, x), to),
            (FloatToSigned, F32, I64) => self.convert(FloatToSigned, self.convert(FloatToFloat, x, F64), I64),
            (HalfToFloat, ..) => self.half_to_float(x),
            (FloatToHalf, ..) => self.float_to_half(x),
            _ => return None,
        })
    }

    fn half_to_float(&self, x: Value) -> Value {
        let magnitude = self.binary(And, x, 0x7fff);
        let normal = self.binary(Add, self.binary(Shl, magnitude, 13), REBIAS);
        let large = self.select(self.compare(Lt, magnitude, 0x7c00), normal, self.binary(Add, normal, REBIAS));
        let unit = u64::from((1f32 / 16_777_216.0).to_bits());
        let small = self.convert(Bitcast, self.binary(Mul, self.convert(SignedToFloat, magnitude, F32), unit), I32);
        let unsigned = self.select(self.compare(Lt, magnitude, 0x400), small, large);
        self.convert(Bitcast, self.binary(Or, unsigned, self.binary(Shl, self.binary(And, x, 0x8000), 16)), F32)
    }

    fn float_to_half(&self, x: Value) -> Value {
        let bits_of = |float: f32| u64::from(float.to_bits());
        let bits = self.convert(Bitcast, x, I32);
        let magnitude = self.binary(And, bits, 0x7fff_ffff);
        let below = |limit: u64| self.compare(Lt, magnitude, limit);

        // Adding a half leaves a denormal's bits, rounded, at the bottom of the mantissa.
        let sum = self.binary(Add, self.convert(Bitcast, magnitude, F32), bits_of(0.5));
        let small = self.binary(Sub, self.convert(Bitcast, sum, I32), bits_of(0.5));
        let truncated = self.binary(Shr, magnitude, 13);
        let rounded = self.binary(Add, self.binary(Sub, magnitude, REBIAS - 0xfff), self.binary(And, truncated, 1));
        let finite = self.select(below(bits_of(1.0 / 16384.0)), small, self.binary(Shr, rounded, 13));
        let nan = self.binary(Or, self.binary(And, truncated, 0x3ff), 0x7e00);
        let special = self.select(below(bits_of(f32::INFINITY) + 1), 0x7c00, nan);
        let unsigned = self.select(below(bits_of(65536.0)), finite, special);
        self.binary(Or, unsigned, self.binary(And, self.binary(Shr, bits, 16), 0x8000))
    }
}
