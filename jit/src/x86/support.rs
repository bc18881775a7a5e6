//! What selection takes as it is. [`crate::legalize`] expands the rest.

use softlane_ir::Binary::*;
use softlane_ir::Condition::{Eq, Lt, Ne};
use softlane_ir::Conversion::*;
use softlane_ir::Type::{Bool, F32, F64, I64};
use softlane_ir::Unary::*;
use softlane_ir::{Access, Function, Op, Pattern, Value, Width};

use super::Isa;
use crate::legalize::{Signature, Target, gaps, may_blend_quads, reach};

/// The widest access that may be copied to the frame when it is partly out of bounds.
const LONGEST_COPY: i64 = 4096;

impl Target for Isa {
    fn computes(&self, Signature { op, from, to, varying }: Signature) -> bool {
        let wide = *self == Self::Avx512;
        if !varying {
            return match (op, from) {
                (Op::Convert(Bitcast | SignExtend | ZeroExtend | Narrow | SignedToFloat | FloatToSigned), _) => true,
                (Op::Convert(_) | Op::Select | Op::Compare(Eq | Ne), F32 | F64) | (Op::Convert(_), _) => false,
                (_, F32 | F64) | (Op::Select | Op::Compare(_), _) => true,
                (Op::Unary(Not | Neg | LeadingZeros | TrailingZeros | CountOnes), _) => true,
                (Op::Binary(Add | Sub | Mul | And | Or | Xor | Shl | Shr | ShrSigned), _) => true,
                (Op::Binary(MulHigh | MulHighUnsigned), I64) => true,
                _ => false,
            };
        }
        match (op, from, to) {
            (Op::Convert(SignedToFloat | UnsignedToFloat), I64, F32) => false,
            (Op::Convert(FloatToSigned | RoundToSigned), F32, I64) => false,
            (Op::Convert(UnsignedToFloat), ..) | (Op::Convert(SignedToFloat), I64, _) => wide,
            (Op::Convert(FloatToSigned | RoundToSigned), _, I64) => wide,
            (Op::Select, Bool, _) => false,
            (Op::Convert(_) | Op::Select, ..) | (_, F32 | F64 | Bool, _) => true,
            (Op::Compare(Eq | Lt), ..) => true,
            (Op::Compare(_) | Op::Unary(LeadingZeros), ..) => wide,
            (Op::Unary(Neg | TrailingZeros | CountOnes) | Op::Binary(Div | DivUnsigned), ..) => false,
            (Op::Binary(MulHigh | MulHighUnsigned), I64, _) => false,
            (Op::Unary(Abs) | Op::Binary(Min | Max | MinUnsigned | MaxUnsigned | ShrSigned), I64, _) => wide,
            _ => true,
        }
    }

    fn masks(&self, function: &Function, op: Op) -> bool {
        match op {
            Op::Store(access) if access.pattern == Pattern::QuadContiguous => {
                *self == Self::Avx512 || may_blend_quads(access)
            }
            // A blend is faster than AVX2's masked store.
            Op::Store(access @ Access { pattern: Pattern::Table(_), .. })
                if *self == Self::Avx2 && may_blend_quads(access) =>
            {
                false
            }
            Op::Load(access) | Op::Store(access) => self.is_contiguous(function, access),
            _ => false,
        }
    }

    fn checks_bounds(&self, function: &Function, op: Op, limit: Value) -> bool {
        let Op::Load(access) = op else { return false };
        // In shared memory, whose size is constant, idle lanes often point outside. A mask then beats a copy.
        if function.constant(limit).is_some() && self.is_contiguous(function, access) {
            return false;
        }
        // In the copy, the zeros of one lane must not cover a part of another.
        let is_apart = gaps(function, access).all(|gap| gap == 0 || gap >= access.bytes().into());
        let reach = reach(function, access);
        is_apart && reach - i64::from(access.displacement) <= LONGEST_COPY && reach <= i32::MAX.into()
    }
}

impl Isa {
    /// Whether each part is one vector in memory.
    fn is_contiguous(self, function: &Function, access: Access) -> bool {
        let table = match access.pattern {
            Pattern::Table(table) => table,
            Pattern::Rows(length, table) if usize::from(length) >= self.lanes() => table,
            _ => return false,
        };
        let mut parts = function.tables[table].chunks(self.lanes());
        (access.bytes(), access.width) == (4, Width::Full)
            && parts.all(|part| part.windows(2).all(|pair| pair[1] == pair[0] + 4))
    }
}
