//! Building, taking apart and choosing composites, which mostly just rearranges scalars.

use rspirv::spirv::Op;
use smallvec::smallvec;
use softlane_ir::Type;

use super::Lowerer;
use super::item::{Item, Scalars, zip};
use crate::error::{Result, malformed};
use crate::module::{Id, Instruction};

impl Lowerer<'_> {
    pub fn composite(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, first, second) = (self.b, instruction.id(0), instruction.id(1));
        match instruction.op {
            Op::CompositeConstruct => instruction.ids_from(0).try_fold(Scalars::new(), |mut all, part| {
                all.extend_from_slice(&self.data(part)?);
                Ok(all)
            }),
            Op::CompositeExtract => {
                let part = self.part(first, instruction.words_from(1))?;
                match self.items.get(first) {
                    Some(Item::Data(whole)) => Ok(whole[part].into()),
                    _ => Ok(self.data(first)?[part].into()),
                }
            }
            Op::CompositeInsert => {
                let (mut whole, part, new) =
                    (self.data(second)?, self.part(second, instruction.words_from(2))?, self.data(first)?);
                if new.len() != part.len() {
                    return Err(malformed!("{first} has the wrong type"));
                }
                whole[part].copy_from_slice(&new);
                Ok(whole)
            }
            Op::VectorShuffle => {
                let (_, [x, y]) = self.operands(instruction)?;
                let component = |&index: &u32| {
                    x.iter().chain(&y).nth(index as usize).copied().unwrap_or_else(|| b.zero(b.ty(x[0])))
                };
                Ok(instruction.words_from(2).iter().map(component).collect())
            }
            Op::VectorExtractDynamic => {
                Ok(smallvec![self.pick(self.index(second)?, &self.operands::<1>(instruction)?.1[0])])
            }
            Op::VectorInsertDynamic => {
                let ((_, [vector, new]), index) = (self.operands(instruction)?, self.index(instruction.id(2))?);
                Ok((0u32..).zip(vector).map(|(at, old)| b.select(b.eq(index, at), new[0], old)).collect())
            }
            Op::Select => {
                let (yes, no) = (self.data(second)?, self.data(instruction.id(2))?);
                let layout = &self.program.ty(instruction.result_type)?.packed;
                self.check(layout, &yes).and(self.check(layout, &no))?;
                if yes.is_empty() {
                    return Ok(yes);
                }
                zip([&self.typed(first, Type::Bool)?, &yes, &no], |[condition, yes, no]| b.select(condition, yes, no))
            }
            Op::Any => Ok(self.typed(first, Type::Bool)?.into_iter().reduce(|x, y| b.or(x, y)).into_iter().collect()),
            _ => Ok(self.typed(first, Type::Bool)?.into_iter().reduce(|x, y| b.and(x, y)).into_iter().collect()),
        }
    }

    /// Which scalars of a composite its part has.
    pub fn part(&self, composite: Id, indices: &[u32]) -> Result<std::ops::Range<usize>> {
        let (ty, start) = self.program.part(self.type_of(composite), indices)?;
        Ok(start..start + self.program.ty(ty)?.scalars as usize)
    }
}
