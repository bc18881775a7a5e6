//! Conversions.

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F64X2, I32X4, I64X2};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use smallvec::smallvec;
use softlane_ir::Conversion::{self, *};
use softlane_ir::{Type, Value};

use super::X86;
use super::translate::{Parts, Translator, scalar_type, vector_type};

impl Translator<'_> {
    pub fn convert(&mut self, conversion: Conversion, x: Value, result: Value) -> Parts {
        let (from, to) = (self.function.ty(x), self.function.ty(result));
        if !self.function.is_varying(result) {
            let x = self.scalar(x);
            return smallvec![self.convert_scalar(conversion, x, from, to)];
        }
        let parts = self.parts(x);
        match (conversion, from.bits(), to.bits()) {
            (Bitcast, ..) => parts.into_iter().map(|x| self.cast(x, vector_type(to))).collect(),
            (SignExtend, ..) => self.widen(&parts, |this, x| this.b.ins().swiden_low(x)),
            (ZeroExtend, ..) => self.widen(&parts, |this, x| this.b.ins().uwiden_low(x)),
            (Narrow, ..) => self.low_words(&parts),
            (SignedToFloat, _, 32) => {
                parts.into_iter().map(|x| self.b.ins().fcvt_from_sint(vector_type(to), x)).collect()
            }
            (SignedToFloat, ..) => self.widen(&parts, |this, x| {
                let wide = this.b.ins().swiden_low(x);
                this.b.ins().fcvt_from_sint(F64X2, wide)
            }),
            (FloatToFloat, 32, _) => self.widen(&parts, |this, x| this.b.ins().fvpromote_low(x)),
            (FloatToFloat, ..) => self.narrow(&parts, |this, x| this.b.ins().fvdemote(x)),
            (FloatToSigned, 32, _) => parts.into_iter().map(|x| self.truncate_singles(x)).collect(),
            (FloatToSigned, ..) => self.narrow(&parts, Self::truncate_doubles),
            _ => unreachable!("{conversion:?} of vectors"),
        }
    }

    /// Makes two parts of each. `make` widens the low half of a vector.
    pub fn widen(&mut self, parts: &[clif::Value], make: impl Fn(&mut Self, clif::Value) -> clif::Value) -> Parts {
        let both = |&x: &clif::Value| [x, self.shuffle(x, x, [2, 3, 2, 3])].map(|half| make(self, half));
        parts.iter().flat_map(both).collect()
    }

    /// Makes one part of each two. `make` narrows a vector into its low half.
    fn narrow(&mut self, parts: &[clif::Value], make: impl Fn(&mut Self, clif::Value) -> clif::Value) -> Parts {
        let join = |pair: &[clif::Value]| {
            let (low, high) = (make(self, pair[0]), make(self, pair[1]));
            self.shuffle(low, high, [0, 2])
        };
        parts.chunks(2).map(join).collect()
    }

    pub fn low_words(&mut self, parts: &[clif::Value]) -> Parts {
        let join = |pair: &[clif::Value]| {
            let words = self.shuffle(pair[0], pair[1], [0, 2, 4, 6]);
            self.cast(words, I32X4)
        };
        parts.chunks(2).map(join).collect()
    }

    fn truncate_singles(&mut self, x: clif::Value) -> clif::Value {
        if X86 {
            return self.b.ins().x86_cvtt2dq(I32X4, x);
        }
        let x = self.in_range(x, Type::F32, Type::I32);
        self.b.ins().fcvt_to_sint_sat(I32X4, x)
    }

    /// x86 has these three instructions only as a whole.
    fn truncate_doubles(&mut self, x: clif::Value) -> clif::Value {
        let (x, zero) = (self.in_range(x, Type::F64, Type::I32), self.vector(Type::I64, |_| 0));
        let wide = self.b.ins().fcvt_to_sint_sat(I64X2, x);
        self.b.ins().snarrow(wide, zero)
    }

    /// Makes NaN and what is too large minus infinity, which saturates to the most negative integer.
    fn in_range(&mut self, x: clif::Value, from: Type, to: Type) -> clif::Value {
        let [limit, lowest] = [2f64.powi(to.bits() as i32 - 1), f64::NEG_INFINITY].map(|number| {
            let bits = if from == Type::F32 { (number as f32).to_bits().into() } else { number.to_bits() };
            match from {
                _ if self.type_of(x).is_vector() => self.vector(from, |_| bits),
                Type::F32 => self.b.ins().f32const(number as f32),
                _ => self.b.ins().f64const(number),
            }
        });
        let fits = self.b.ins().fcmp(FloatCC::LessThan, x, limit);
        self.select(fits, x, lowest)
    }

    fn convert_scalar(&mut self, conversion: Conversion, x: clif::Value, from: Type, to: Type) -> clif::Value {
        let ty = scalar_type(to);
        match conversion {
            Bitcast => self.cast(x, ty),
            SignExtend => self.b.ins().sextend(ty, x),
            ZeroExtend => self.b.ins().uextend(ty, x),
            Narrow => self.b.ins().ireduce(ty, x),
            SignedToFloat => self.b.ins().fcvt_from_sint(ty, x),
            FloatToFloat if to == Type::F64 => self.b.ins().fpromote(ty, x),
            FloatToFloat => self.b.ins().fdemote(ty, x),
            FloatToSigned => {
                let x = self.in_range(x, from, to);
                self.b.ins().fcvt_to_sint_sat(ty, x)
            }
            _ => unreachable!("scalar {conversion:?}"),
        }
    }
}
