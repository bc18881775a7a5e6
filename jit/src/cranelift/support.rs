//! What translation takes as it is. [`crate::legalize`] expands the rest.

use softlane_ir::Binary::*;
use softlane_ir::Conversion::*;
use softlane_ir::Type::{F32, F64, I32, I64};
use softlane_ir::Unary::*;
use softlane_ir::{Function, Op, Pattern, Value};

use crate::legalize::{Signature, Target, may_blend_quads};

pub struct Vectors128;

impl Target for Vectors128 {
    fn computes(&self, Signature { op, from, to, varying }: Signature) -> bool {
        match (op, from, to) {
            (Op::Convert(UnsignedToFloat | RoundToSigned | HalfToFloat | FloatToHalf), ..) => false,
            (Op::Binary(Div | DivUnsigned), I32 | I64, _) => false,
            (Op::Binary(Min | Max), F32 | F64, _) | (Op::Unary(Bytes(_)), ..) => varying,
            (Op::Binary(PairAdd | PairSub | PairMul | PairMulHighUnsigned | PairMulQ15 | PairDot), ..) => varying,
            (Op::Unary(LeadingZeros | TrailingZeros | CountOnes) | Op::Binary(MulHigh | MulHighUnsigned), ..) => {
                !varying
            }
            (Op::Convert(SignedToFloat), I64, _) | (Op::Convert(FloatToSigned), _, I64) => !varying,
            (Op::Binary(Min | Max | MinUnsigned | MaxUnsigned), I64, _) => !varying,
            _ => true,
        }
    }

    fn masks(&self, _: &Function, op: Op) -> bool {
        matches!(op, Op::Store(access) if access.pattern == Pattern::QuadContiguous && may_blend_quads(access))
    }

    fn checks_bounds(&self, _: &Function, _: Op, _: Value) -> bool {
        false
    }
}
