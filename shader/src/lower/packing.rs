//! GLSL.std.450's packing of vectors into integers.

use rspirv::spirv::GlslStd450Op as Glsl;

use super::Lowerer;
use super::convert::reinterpret;
use super::item::{Scalars, zip};
use super::number::{HALF, SINGLE, fit, lane_type, signed};
use crate::error::Result;
use crate::module::Instruction;
use crate::{Scalar, ScalarKind};

const WORD: Scalar = Scalar { kind: ScalarKind::Unsigned, bits: 32 };
const DOUBLE: Scalar = Scalar { kind: ScalarKind::Float, bits: 64 };

impl Lowerer<'_> {
    pub fn packing(&self, op: Glsl, operands: Instruction) -> Result<Scalars> {
        let b = self.b;
        let operand = |scalar| self.typed(operands.id(0), lane_type(scalar));
        let (kind, bits) = match op {
            Glsl::PackHalf2x16 => return reinterpret(b, &operand(SINGLE)?, HALF, WORD),
            Glsl::UnpackHalf2x16 => return reinterpret(b, &operand(WORD)?, WORD, HALF),
            Glsl::PackDouble2x32 => return reinterpret(b, &operand(WORD)?, WORD, DOUBLE),
            Glsl::UnpackDouble2x32 => return reinterpret(b, &operand(DOUBLE)?, DOUBLE, WORD),
            Glsl::PackSnorm4x8 | Glsl::UnpackSnorm4x8 => (ScalarKind::Signed, 8),
            Glsl::PackUnorm4x8 | Glsl::UnpackUnorm4x8 => (ScalarKind::Unsigned, 8),
            Glsl::PackSnorm2x16 | Glsl::UnpackSnorm2x16 => (ScalarKind::Signed, 16),
            _ => (ScalarKind::Unsigned, 16),
        };
        let (field, is_signed) = (Scalar { kind, bits }, kind == ScalarKind::Signed);
        let (low, scale) = (if is_signed { -1.0 } else { 0.0 }, ((1 << (bits - u32::from(is_signed))) - 1) as f32);
        if op <= Glsl::PackDouble2x32 {
            let fields =
                zip([&operand(SINGLE)?], |[x]| fit(b, field, b.round_to_int(b.mul(b.clamp(x, low, 1.0), scale))))?;
            return reinterpret(b, &fields, field, WORD);
        }
        zip([&reinterpret(b, &operand(WORD)?, WORD, field)?], |[x]| match is_signed {
            true => b.max(b.div(b.to_float(signed(b, field, x)), scale), low),
            false => b.div(b.to_float(x), scale),
        })
    }
}
