//! Subgroup operations. A subgroup is the lanes of the kernel, and a ballot fits in its first 64 bits.

use rspirv::spirv::{BuiltIn, GroupOperation, Op};
use smallvec::smallvec;
use softlane_ir::{Binary, Builder, Type, Value};

use super::Lowerer;
use super::glsl::ignoring_nan;
use super::item::{Scalars, zip};
use super::number::{fit, join, lane_type, resize, signed, split};
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::{Effects, ScalarKind, Stage};

/// Applies a cross-lane operation on 32 bits to a value of any type.
fn by_words(b: &Builder, x: Value, operation: impl Fn(Value) -> Value) -> Value {
    match b.ty(x) {
        Type::Bool => b.ne(operation(b.select(x, 1, 0)), 0),
        ty @ (Type::I64 | Type::F64) => b.bitcast(join(b, split(b, b.bitcast(x, Type::I64)).map(operation)), ty),
        _ => operation(x),
    }
}

fn shuffle(b: &Builder, x: Value, lane: Value) -> Value {
    by_words(b, x, |word| b.permute(word, lane))
}

fn first(b: &Builder, x: Value) -> Value {
    by_words(b, x, |word| b.first_active(word))
}

fn all_lanes(b: &Builder) -> u64 {
    u64::MAX >> (64 - b.lanes())
}

/// For each lane, a bit for every lane whose number stands in `relation` to its own.
fn lane_mask(b: &Builder, relation: fn(&u32, &u32) -> bool, ty: Type, word: u32) -> Value {
    let lanes = b.lanes();
    let bits = |own| (0..lanes).filter(|other| relation(other, &own)).map(|other| 1u64 << other).sum::<u64>();
    b.table(ty, |own| bits(own).checked_shr(32 * word).unwrap_or(0))
}

impl Lowerer<'_> {
    pub fn subgroup_built_in(&self, built_in: BuiltIn, word: u32) -> Option<Value> {
        let b = self.b;
        let mask = |relation| lane_mask(b, relation, Type::I32, word);
        let value = match built_in {
            BuiltIn::SubgroupSize => b.value(b.lanes()),
            BuiltIn::SubgroupLocalInvocationId => b.lane(),
            BuiltIn::NumSubgroups => b.value(self.workgroup_invocations().div_ceil(b.lanes())),
            BuiltIn::SubgroupId => {
                b.div_unsigned(b.extract(self.built_in(BuiltIn::LocalInvocationIndex, 0), 0), b.lanes())
            }
            BuiltIn::SubgroupEqMask => mask(u32::eq),
            BuiltIn::SubgroupGeMask => mask(u32::ge),
            BuiltIn::SubgroupGtMask => mask(u32::gt),
            BuiltIn::SubgroupLeMask => mask(u32::le),
            BuiltIn::SubgroupLtMask => mask(u32::lt),
            _ => return None,
        };
        self.note_effect(Effects::SUBGROUPS);
        Some(value)
    }

    /// `operands` start after the scope.
    pub fn subgroup(&self, operands: Instruction) -> Result<Scalars> {
        use Op::*;
        let (b, op, lane) = (self.b, operands.op, self.b.lane());
        self.note_effect(Effects::SUBGROUPS);
        let predicate = || self.single(operands.id(0), Type::Bool);
        let everywhere = |x| b.not(b.any_active(b.not(x)));
        let each = |operation: &dyn Fn(Value) -> Value| zip([&self.data(operands.id(0))?], |[x]| operation(x));
        let from = |source: Value| each(&|x| shuffle(b, x, source));
        let second = || self.index(operands.id(1));
        let count = |bits| Ok(resize(b, bits, lane_type(self.program.scalar(operands.result_type)?)));
        if matches!(op, GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap) && self.program.stage == Stage::Fragment
        {
            self.note_effect(Effects::DERIVATIVES);
        }
        let result = match op {
            GroupNonUniformElect => b.eq(lane, b.first_active(lane)),
            GroupNonUniformAll | SubgroupAllKHR => everywhere(predicate()?),
            GroupNonUniformAny | SubgroupAnyKHR => b.any_active(predicate()?),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => everywhere(
                each(&|x| b.eq(x, first(b, x)))?.into_iter().fold(b.value(true), |all, same| b.and(all, same)),
            ),
            GroupNonUniformBallot | SubgroupBallotKHR => {
                let [low, high] = split(b, b.ballot(b.and(predicate()?, b.active())));
                return Ok(smallvec![low, high, b.value(0), b.value(0)]);
            }
            GroupNonUniformInverseBallot => {
                b.ne(b.and(self.ballot(operands.id(0))?, lane_mask(b, u32::eq, self.ballot_type(), 0)), 0)
            }
            GroupNonUniformBallotBitExtract => {
                let (words, index) = (self.array::<4>(operands.id(0), Type::I32)?, second()?);
                b.ne(b.and(b.shr(self.pick(b.shr(index, 5), &words), index), 1), 0)
            }
            GroupNonUniformBallotBitCount => {
                let counted = match operands.enumerant(0, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => u32::le,
                    GroupOperation::ExclusiveScan => u32::lt,
                    _ => |_: &u32, _: &u32| true,
                };
                count(b.count_ones(b.and(self.ballot(operands.id(1))?, lane_mask(b, counted, self.ballot_type(), 0))))?
            }
            GroupNonUniformBallotFindLSB => count(b.trailing_zeros(self.ballot(operands.id(0))?))?,
            GroupNonUniformBallotFindMSB => {
                count(b.sub(self.ballot_type().bits() - 1, b.leading_zeros(self.ballot(operands.id(0))?)))?
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => return each(&|x| first(b, x)),
            GroupNonUniformBroadcast | SubgroupReadInvocationKHR => {
                let source = second()?;
                let source = if b.as_constant(source).is_some() { source } else { b.first_active(source) };
                return each(&|x| by_words(b, x, |word| b.extract(word, source)));
            }
            GroupNonUniformShuffle => return from(second()?),
            GroupNonUniformShuffleXor => return from(b.xor(lane, second()?)),
            GroupNonUniformShuffleUp => return from(b.sub(lane, second()?)),
            GroupNonUniformShuffleDown => return from(b.add(lane, second()?)),
            GroupNonUniformRotateKHR => {
                let within = self.cluster(operands.ids_from(2).next())? - 1;
                return from(b.or(b.and(lane, !within), b.and(b.add(lane, second()?), within)));
            }
            GroupNonUniformQuadBroadcast => return from(b.or(b.and(lane, !3), b.and(second()?, 3))),
            GroupNonUniformQuadSwap => {
                let flip = (self.program.constant_word(operands.id(1))? % 3 + 1) as u8;
                return each(&|x| by_words(b, x, |word| b.quad_swizzle(word, [0, 1, 2, 3].map(|lane| lane ^ flip))));
            }
            _ => return self.subgroup_arithmetic(operands),
        };
        Ok(smallvec![result])
    }

    fn ballot_type(&self) -> Type {
        if self.b.lanes() > 32 { Type::I64 } else { Type::I32 }
    }

    /// The bits of a ballot that stand for lanes.
    fn ballot(&self, id: Id) -> Result<Value> {
        let (b, [low, high, ..]) = (self.b, self.array::<4>(id, Type::I32)?);
        Ok(b.and(if self.ballot_type() == Type::I64 { join(b, [low, high]) } else { low }, all_lanes(b)))
    }

    fn cluster(&self, size: Option<Id>) -> Result<u32> {
        let lanes = self.b.lanes();
        size.map_or(Ok(lanes), |size| Ok(self.program.constant_word(size)?.clamp(1, lanes).next_power_of_two()))
    }

    fn subgroup_arithmetic(&self, operands: Instruction) -> Result<Scalars> {
        use Op::*;
        let (b, op, (scalar, [value])) = (self.b, operands.op, self.operands(operands.skip(1))?);
        let (ty, lane, active) = (lane_type(scalar), b.lane(), b.active());
        let is_float =
            matches!(op, GroupNonUniformFAdd | GroupNonUniformFMul | GroupNonUniformFMin | GroupNonUniformFMax);
        let is_logical = (GroupNonUniformLogicalAnd..=GroupNonUniformLogicalXor).contains(&op);
        if is_float != (scalar.kind == ScalarKind::Float) || is_logical != (ty == Type::Bool) {
            return Err(malformed!("the operand has the wrong type"));
        }
        let number = |value: f32| softlane_ir::Operand::into_value(value, b, Some(ty));
        let (bits, most) = (|bits| b.constant(ty, bits), u64::MAX >> (65 - scalar.bits));
        let (binary, identity) = match op {
            GroupNonUniformIAdd | GroupNonUniformFAdd => (Binary::Add, bits(0)),
            GroupNonUniformIMul => (Binary::Mul, bits(1)),
            GroupNonUniformFMul => (Binary::Mul, number(1.0)),
            GroupNonUniformSMin => (Binary::Min, bits(most)),
            GroupNonUniformSMax => (Binary::Max, bits(!most)),
            GroupNonUniformUMin => (Binary::MinUnsigned, bits(u64::MAX)),
            GroupNonUniformUMax => (Binary::MaxUnsigned, bits(0)),
            GroupNonUniformFMin => (Binary::Min, number(f32::INFINITY)),
            GroupNonUniformFMax => (Binary::Max, number(f32::NEG_INFINITY)),
            GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => (Binary::And, bits(u64::MAX)),
            GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => (Binary::Or, bits(0)),
            GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => (Binary::Xor, bits(0)),
            _ => return Err(unsupported!("this instruction")),
        };
        let combine = |x, y| match b.binary(binary, x, y) {
            extreme if matches!(op, GroupNonUniformFMin | GroupNonUniformFMax) => ignoring_nan(b, extreme, x, y),
            combined => combined,
        };
        let steps = |size: u32| (0..size.ilog2()).map(|level| 1u32 << level);
        let reduce = |x, size| steps(size).fold(x, |x, step| combine(x, shuffle(b, x, b.xor(lane, step))));
        let earlier = |x, step: u32| b.select(b.ge(lane, step), shuffle(b, x, b.sub(lane, step)), identity);
        let scan = |x| steps(b.lanes()).fold(x, |x, step| combine(earlier(x, step), x));
        let (operation, cluster) =
            (operands.enumerant(0, GroupOperation::from_u32)?, self.cluster(operands.ids_from(2).next())?);
        let each = |x| {
            let x = if matches!(op, GroupNonUniformSMin | GroupNonUniformSMax) { signed(b, scalar, x) } else { x };
            let x = b.select(active, x, identity);
            Ok(fit(
                b,
                scalar,
                match operation {
                    GroupOperation::Reduce => by_words(b, reduce(x, b.lanes()), |word| b.extract(word, 0)),
                    GroupOperation::ClusteredReduce => reduce(x, cluster),
                    GroupOperation::InclusiveScan => scan(x),
                    GroupOperation::ExclusiveScan => earlier(scan(x), 1),
                    other => return Err(unsupported!("group operation {other:?}")),
                },
            ))
        };
        value.into_iter().map(each).collect()
    }
}
