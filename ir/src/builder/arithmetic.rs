//! A method for each lane-wise and cross-lane operation. The types of the operands choose integer or float.

use super::{Builder, Operand};
use crate::{Binary, Condition, Conversion, Op, Type, Unary, Value};

macro_rules! unary {
    ($($name:ident $op:ident),*) => {$(
        #[doc = concat!("[`Unary::", stringify!($op), "`]")]
        pub fn $name(&self, x: Value) -> Value {
            self.unary(Unary::$op, x)
        }
    )*};
}

macro_rules! binary {
    ($($name:ident $op:ident),*) => {$(
        #[doc = concat!("[`Binary::", stringify!($op), "`]")]
        pub fn $name(&self, x: impl Operand, y: impl Operand) -> Value {
            self.binary(Binary::$op, x, y)
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $mirrored:ident $condition:ident),*) => {$(
        pub fn $name(&self, x: impl Operand, y: impl Operand) -> Value {
            self.compare(Condition::$condition, x, y)
        }

        pub fn $mirrored(&self, x: impl Operand, y: impl Operand) -> Value {
            self.compare(Condition::$condition, y, x)
        }
    )*};
}

impl Builder {
    unary!(not Not, neg Neg, abs Abs, sqrt Sqrt, floor Floor, ceil Ceil, trunc Trunc, round_even RoundEven);
    unary!(leading_zeros LeadingZeros, trailing_zeros TrailingZeros, count_ones CountOnes);
    binary!(add Add, sub Sub, mul Mul, div Div, div_unsigned DivUnsigned);
    binary!(mul_high MulHigh, mul_high_unsigned MulHighUnsigned);
    binary!(min Min, max Max, min_unsigned MinUnsigned, max_unsigned MaxUnsigned);
    binary!(and And, or Or, xor Xor, shl Shl, shr Shr, shr_signed ShrSigned);
    binary!(pair_add PairAdd, pair_sub PairSub, pair_mul PairMul, pair_mul_high_unsigned PairMulHighUnsigned);
    binary!(pair_mul_q15 PairMulQ15, pair_dot PairDot);
    comparisons!(lt gt Lt, le ge Le, lt_unsigned gt_unsigned LtUnsigned, le_unsigned ge_unsigned LeUnsigned);

    pub fn eq(&self, x: impl Operand, y: impl Operand) -> Value {
        self.compare(Condition::Eq, x, y)
    }

    pub fn ne(&self, x: impl Operand, y: impl Operand) -> Value {
        self.compare(Condition::Ne, x, y)
    }

    pub fn unary(&self, op: Unary, x: Value) -> Value {
        self.op(Op::Unary(op), &[x], self.ty(x))
    }

    pub fn binary(&self, op: Binary, x: impl Operand, y: impl Operand) -> Value {
        let (x, y, ty) = self.pair(x, y);
        debug_assert_eq!(ty, self.ty(y), "{op:?}");
        self.op(Op::Binary(op), &[x, y], ty)
    }

    pub fn compare(&self, condition: Condition, x: impl Operand, y: impl Operand) -> Value {
        match (self.pair(x, y), condition) {
            ((x, y, Type::Bool), Condition::Eq) => self.not(self.xor(x, y)),
            ((x, y, Type::Bool), Condition::Ne) => self.xor(x, y),
            ((x, y, ty), _) => {
                debug_assert_eq!(ty, self.ty(y), "{condition:?}");
                self.op(Op::Compare(condition), &[x, y], Type::Bool)
            }
        }
    }

    /// [`Unary::Bytes`]
    pub fn bytes(&self, x: Value, selectors: [u8; 4]) -> Value {
        self.unary(Unary::Bytes(selectors), x)
    }

    /// `x * y + z`, rounded once.
    pub fn fma(&self, x: Value, y: impl Operand, z: impl Operand) -> Value {
        let ty = self.ty(x);
        self.op(Op::Fma, &[x, y.into_value(self, Some(ty)), z.into_value(self, Some(ty))], ty)
    }

    /// By Horner's rule. The constant coefficient comes first.
    pub fn polynomial(&self, x: Value, coefficients: &[f32]) -> Value {
        let terms = coefficients.iter().rev().map(|&coefficient| self.value(coefficient));
        terms.reduce(|sum, coefficient| self.fma(sum, x, coefficient)).expect("a polynomial has coefficients")
    }

    /// Signed or float. A NaN gives `low`.
    pub fn clamp(&self, x: Value, low: impl Operand, high: impl Operand) -> Value {
        self.min(self.max(x, low), high)
    }

    pub fn select(&self, condition: Value, if_true: impl Operand, if_false: impl Operand) -> Value {
        let (if_true, if_false, ty) = self.pair(if_true, if_false);
        debug_assert_eq!(ty, self.ty(if_false));
        self.op(Op::Select, &[condition, if_true, if_false], ty)
    }

    pub fn convert(&self, conversion: Conversion, x: Value, to: Type) -> Value {
        self.op(Op::Convert(conversion), &[x], to)
    }

    /// The same bits as another type of the same width.
    pub fn bitcast(&self, x: Value, to: Type) -> Value {
        self.convert(Conversion::Bitcast, x, to)
    }

    /// A signed integer as an `F32`.
    pub fn to_float(&self, x: Value) -> Value {
        self.convert(Conversion::SignedToFloat, x, Type::F32)
    }

    /// [`Conversion::FloatToSigned`] to `I32`.
    pub fn to_int(&self, x: Value) -> Value {
        self.convert(Conversion::FloatToSigned, x, Type::I32)
    }

    /// [`Conversion::RoundToSigned`] to `I32`.
    pub fn round_to_int(&self, x: Value) -> Value {
        self.convert(Conversion::RoundToSigned, x, Type::I32)
    }

    pub fn sign_extend(&self, x: Value) -> Value {
        self.convert(Conversion::SignExtend, x, Type::I64)
    }

    pub fn zero_extend(&self, x: Value) -> Value {
        self.convert(Conversion::ZeroExtend, x, Type::I64)
    }

    pub fn narrow(&self, x: Value) -> Value {
        self.convert(Conversion::Narrow, x, Type::I32)
    }

    /// `x`, with any NaN that arithmetic may have made replaced by the positive quiet one. Bits that were only moved
    /// here from memory or from an integer are the same on every CPU already, and stay.
    pub fn canonical_nan(&self, x: Value) -> Value {
        use Conversion::{Bitcast, SignedToFloat, UnsignedToFloat};
        match self.producer(x) {
            Some((Op::Load(_) | Op::Convert(Bitcast | SignedToFloat | UnsignedToFloat), _)) => x,
            _ => self.select(self.eq(x, x), x, f32::from_bits(0x7fc0_0000)),
        }
    }

    /// [`Op::QuadSwizzle`]
    pub fn quad_swizzle(&self, x: Value, lanes: [u8; 4]) -> Value {
        self.op(Op::QuadSwizzle(lanes), &[x], self.ty(x))
    }

    /// [`Op::Permute`]
    pub fn permute(&self, x: Value, lane: Value) -> Value {
        self.op(Op::Permute, &[x, lane], self.ty(x))
    }

    /// [`Op::Extract`]
    pub fn extract(&self, x: Value, lane: impl Operand) -> Value {
        self.op(Op::Extract, &[x, self.value(lane)], self.ty(x))
    }

    /// [`Op::Ballot`]
    pub fn ballot(&self, x: Value) -> Value {
        self.op(Op::Ballot, &[x], Type::I64)
    }

    /// [`Op::Any`]
    pub fn any(&self, x: Value) -> Value {
        self.op(Op::Any, &[x], Type::Bool)
    }

    /// Whether `x` holds in any lane that has come here.
    pub fn any_active(&self, x: Value) -> Value {
        self.any(self.and(x, self.active()))
    }

    /// `x` in the lowest lane that has come here.
    pub fn first_active(&self, x: Value) -> Value {
        self.extract(x, self.narrow(self.trailing_zeros(self.ballot(self.active()))))
    }

    /// [`Op::FromBits`]
    pub fn lanes_from_bits(&self, bits: Value) -> Value {
        self.op(Op::FromBits, &[bits], Type::Bool)
    }
}
