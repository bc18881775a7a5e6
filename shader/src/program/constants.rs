//! Constants, specialised.

use half::f16;
use rspirv::spirv::{Decoration, Op};
use smallvec::{SmallVec, smallvec};

use super::Program;
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::{ScalarKind, Specialization, lower};

/// The most scalars in one value or Function variable.
pub(crate) const MAX_SCALARS: u32 = 1 << 20;

#[derive(Debug)]
pub(crate) struct Constant {
    pub ty: Id,
    /// Each scalar's bits as a lane holds them.
    pub bits: Bits,
}

pub(crate) type Bits = SmallVec<[u64; 4]>;

impl Program {
    pub fn constant(&self, id: Id) -> Result<&Constant> {
        self.constants.get(id).ok_or_else(|| malformed!("{id} is not a constant"))
    }

    pub fn is_constant(&self, id: Id) -> bool {
        self.constants.get(id).is_some()
    }

    /// The value of an integer constant.
    pub fn constant_word(&self, id: Id) -> Result<u32> {
        match self.constant(id)?.bits[..] {
            [bits] => u32::try_from(bits).map_err(|_| unsupported!("the size {bits}")),
            _ => Err(malformed!("{id} is not a scalar")),
        }
    }

    /// The number of scalars in a value of a type, if it is small enough to be one.
    pub fn value_scalars(&self, ty: Id) -> Result<usize> {
        match self.ty(ty)?.scalars {
            scalars @ ..=MAX_SCALARS => Ok(scalars as usize),
            scalars => Err(unsupported!("a value of {scalars} scalars")),
        }
    }

    pub(super) fn declare_constant(&mut self, instruction: Instruction, specialization: &Specialization) -> Result<()> {
        let ty = instruction.result_type;
        let scalars = self.value_scalars(ty)?;
        let specialized =
            self.decorations(instruction.result).get(Decoration::SpecId).and_then(|id| specialization.get(id));
        let literal = u64::from(instruction.word(0)) | u64::from(instruction.word(1)) << 32;
        let bits: Bits = match instruction.op {
            Op::ConstantTrue | Op::SpecConstantTrue => smallvec![self.lane_bits(ty, specialized.unwrap_or(1))?],
            Op::ConstantFalse | Op::SpecConstantFalse | Op::Constant | Op::SpecConstant => {
                smallvec![self.lane_bits(ty, specialized.unwrap_or(literal))?]
            }
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let mut bits = Bits::new();
                for part in instruction.ids_from(0) {
                    bits.extend_from_slice(&self.constant(part)?.bits);
                }
                bits
            }
            Op::ConstantNull | Op::Undef => smallvec![0; scalars],
            Op::SpecConstantOp => {
                lower::fold(self, Instruction { op: instruction.enumerant(0, Op::from_u32)?, ..instruction.skip(1) })?
            }
            _ => return Err(unsupported!("this constant")),
        };
        if bits.len() != scalars {
            return Err(malformed!("{} scalars do not make a value of type {ty}", bits.len()));
        }
        self.constants.insert(instruction.result, Constant { ty, bits });
        Ok(())
    }

    fn lane_bits(&self, ty: Id, literal: u64) -> Result<u64> {
        let scalar = self.scalar(ty)?;
        Ok(match (scalar.kind, scalar.bits) {
            (ScalarKind::Bool, _) => (literal != 0).into(),
            (ScalarKind::Float, 16) => f16::from_bits(literal as u16).to_f32().to_bits().into(),
            (_, bits) => literal & u64::MAX >> (64 - bits),
        })
    }
}
