//! What only fragment shaders do: discard, take derivatives and interpolate on request.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};
use softlane_ir::{Type, Value};

use super::Lowerer;
use super::item::Scalars;
use super::number::fit;
use super::pointer::Root;
use crate::error::Result;
use crate::module::Instruction;
use crate::{Effects, InterpolateAt, Stage};

impl Lowerer<'_> {
    pub fn is_helper(&self) -> Value {
        let b = self.b;
        match self.program.stage {
            Stage::Fragment if self.demotes_in_place() => b.or(self.stage.is_helper(b), b.get(self.discarded)),
            Stage::Fragment => self.stage.is_helper(b),
            _ => b.value(false),
        }
    }

    pub fn terminate(&self) {
        self.note_effect(Effects::DISCARDS);
        self.b.set(self.discarded, true);
        self.b.jump(self.end);
    }

    pub fn demote(&self) {
        if !self.demotes_in_place() {
            return self.terminate();
        }
        self.note_effect(Effects::DISCARDS);
        self.b.set(self.discarded, true);
    }

    /// Whether a demoted invocation must go on, because others may read from it.
    fn demotes_in_place(&self) -> bool {
        let effects = self.usage.effects;
        self.is_survey()
            || effects.contains(Effects::DISCARDS) && effects.intersects(Effects::DERIVATIVES | Effects::SUBGROUPS)
    }

    pub fn derivative(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, op, scalar) = (self.b, instruction.op, self.scalar_of(instruction.id(0))?);
        self.note_effect(Effects::DERIVATIVES);
        let (across, down) = match op {
            Op::DPdxCoarse | Op::DPdyCoarse | Op::FwidthCoarse => ([[1; 4], [0; 4]], [[2; 4], [0; 4]]),
            _ => ([[1, 1, 3, 3], [0, 0, 2, 2]], [[2, 3, 2, 3], [0, 1, 0, 1]]),
        };
        let difference = |x, [to, from]: [[u8; 4]; 2]| b.sub(b.quad_swizzle(x, to), b.quad_swizzle(x, from));
        let derivative = |x| match op {
            Op::DPdx | Op::DPdxFine | Op::DPdxCoarse => difference(x, across),
            Op::DPdy | Op::DPdyFine | Op::DPdyCoarse => difference(x, down),
            _ => b.add(b.abs(difference(x, across)), b.abs(difference(x, down))),
        };
        Ok(self.typed(instruction.id(0), Type::F32)?.into_iter().map(|x| fit(b, scalar, derivative(x))).collect())
    }

    pub fn interpolate(&self, op: Glsl, operands: Instruction) -> Result<Scalars> {
        let at = match op {
            Glsl::InterpolateAtCentroid => {
                self.note_effect(Effects::CENTROID);
                InterpolateAt::Centroid
            }
            Glsl::InterpolateAtSample => InterpolateAt::Sample(self.index(operands.id(1))?),
            _ => self.array(operands.id(1), Type::F32).map(|[x, y]| InterpolateAt::Offset(x, y))?,
        };
        let pointer = self.pointer(operands.id(0))?;
        match pointer.root {
            Root::Input(slots) => self.load_input(slots, &pointer, Some(at)),
            // Some compilers pass a copy of the input, which can only be read as it is.
            _ => self.load(&pointer),
        }
    }
}
