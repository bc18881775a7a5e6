//! Arithmetic, comparisons, logic and bit operations, component by component.
//!
//! A sum fuses with a product exactly when the product's instruction is one of its operands, neither instruction has
//! NoContraction, and no output is Invariant. That depends on the module alone, so results are the same everywhere.

use rspirv::spirv::{Decoration, Op};
use softlane_ir::{Builder, Type, Value};

use super::Lowerer;
use super::item::{Item, Scalars, zip};
use super::number::{SINGLE, fit, is_integer, lane_type, resize, signed};
use crate::error::{Result, malformed};
use crate::module::Instruction;
use crate::{Scalar, ScalarKind};

/// A two-operand instruction on one component, or nothing if it does not take such operands.
pub fn binary(b: &Builder, op: Op, scalar: Scalar, x: Value, y: Value) -> Option<Value> {
    let is_shift = matches!(op, Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic);
    let y = if is_shift { resize(b, y, b.ty(x)) } else { y };
    if [x, y].iter().any(|&operand| b.ty(operand) != lane_type(scalar)) {
        return None;
    }
    let result = match (scalar.kind, op) {
        (ScalarKind::Float, _) => float_binary(b, op, x, y)?,
        (ScalarKind::Bool, Op::LogicalAnd) => b.and(x, y),
        (ScalarKind::Bool, Op::LogicalOr) => b.or(x, y),
        (ScalarKind::Bool, Op::LogicalEqual) => b.eq(x, y),
        (ScalarKind::Bool, Op::LogicalNotEqual) => b.ne(x, y),
        (ScalarKind::Bool, _) => return None,
        _ => integer_binary(b, op, scalar, x, y)?,
    };
    Some(fit(b, scalar, result))
}

fn float_binary(b: &Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    let differ = || b.or(b.lt(x, y), b.gt(x, y));
    Some(match op {
        Op::FAdd => b.add(x, y),
        Op::FSub => b.sub(x, y),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => b.mul(x, y),
        Op::FDiv => divide(b, x, y),
        Op::FRem => b.fma(b.trunc(divide(b, x, y)), b.neg(y), x),
        // Unfused, a quotient that rounds up to a whole number leaves zero rather than something negative.
        Op::FMod => b.sub(x, b.mul(b.floor(divide(b, x, y)), y)),
        Op::FOrdEqual => b.eq(x, y),
        Op::FUnordEqual => b.not(differ()),
        Op::FOrdNotEqual => differ(),
        Op::FUnordNotEqual => b.ne(x, y),
        Op::FOrdLessThan => b.lt(x, y),
        Op::FUnordLessThan => b.not(b.ge(x, y)),
        Op::FOrdGreaterThan => b.gt(x, y),
        Op::FUnordGreaterThan => b.not(b.le(x, y)),
        Op::FOrdLessThanEqual => b.le(x, y),
        Op::FUnordLessThanEqual => b.not(b.gt(x, y)),
        Op::FOrdGreaterThanEqual => b.ge(x, y),
        Op::FUnordGreaterThanEqual => b.not(b.lt(x, y)),
        _ => return None,
    })
}

/// A product where that gives the same bits: for a power of two whose reciprocal is normal.
pub fn divide(b: &Builder, x: Value, y: Value) -> Value {
    let divisor = b.as_constant(y).filter(|_| b.ty(y) == Type::F32).map(|bits| f32::from_bits(bits as u32));
    match divisor.filter(|divisor| divisor.to_bits() << 9 == 0 && divisor.is_normal() && divisor.recip().is_normal()) {
        Some(divisor) => b.mul(x, divisor.recip()),
        None => b.div(x, y),
    }
}

fn integer_binary(b: &Builder, op: Op, scalar: Scalar, x: Value, y: Value) -> Option<Value> {
    let with_signs = |apply: &dyn Fn(Value, Value) -> Value| apply(signed(b, scalar, x), signed(b, scalar, y));
    let remainder = |x, y| b.sub(x, b.mul(divide_signed(b, x, y), y));
    let mask = b.as_constant(y).filter(|divisor| divisor.is_power_of_two()).map(|divisor| divisor - 1);
    Some(match op {
        Op::IAdd => b.add(x, y),
        Op::ISub => b.sub(x, y),
        Op::IMul => b.mul(x, y),
        Op::UDiv => b.div_unsigned(x, y),
        Op::UMod if let Some(mask) = mask => b.and(x, mask),
        Op::UMod => b.sub(x, b.mul(b.div_unsigned(x, y), y)),
        Op::SDiv => with_signs(&|x, y| divide_signed(b, x, y)),
        Op::SRem => with_signs(&remainder),
        Op::SMod if let Some(mask) = mask.filter(|mask| mask.count_ones() < scalar.bits - 1) => b.and(x, mask),
        Op::SMod => with_signs(&|x, y| {
            let rest = remainder(x, y);
            b.select(b.and(b.ne(rest, 0), b.lt(b.xor(rest, y), 0)), b.add(rest, y), rest)
        }),
        Op::ShiftLeftLogical => b.shl(x, y),
        Op::ShiftRightLogical => b.shr(x, y),
        Op::ShiftRightArithmetic => b.shr_signed(signed(b, scalar, x), y),
        Op::BitwiseOr => b.or(x, y),
        Op::BitwiseXor => b.xor(x, y),
        Op::BitwiseAnd => b.and(x, y),
        Op::IEqual => b.eq(x, y),
        Op::INotEqual => b.ne(x, y),
        Op::ULessThan => b.lt_unsigned(x, y),
        Op::ULessThanEqual => b.le_unsigned(x, y),
        Op::UGreaterThan => b.gt_unsigned(x, y),
        Op::UGreaterThanEqual => b.ge_unsigned(x, y),
        Op::SLessThan => with_signs(&|x, y| b.lt(x, y)),
        Op::SLessThanEqual => with_signs(&|x, y| b.le(x, y)),
        Op::SGreaterThan => with_signs(&|x, y| b.gt(x, y)),
        Op::SGreaterThanEqual => with_signs(&|x, y| b.ge(x, y)),
        _ => return None,
    })
}

/// A positive constant divides the magnitude, which the builder does without dividing.
fn divide_signed(b: &Builder, x: Value, y: Value) -> Value {
    if b.ty(x) != Type::I32 || b.as_constant(y).is_none_or(|divisor| divisor as i32 <= 0) {
        return b.div(x, y);
    }
    let sign = b.shr_signed(x, 31);
    b.sub(b.xor(b.div_unsigned(b.abs(x), y), sign), sign)
}

fn unary(b: &Builder, op: Op, scalar: Scalar, x: Value) -> Option<Value> {
    Some(match (op, scalar.kind) {
        (Op::FNegate, ScalarKind::Float) => b.neg(x),
        (Op::IsNan, ScalarKind::Float) => b.ne(x, x),
        (Op::IsInf, ScalarKind::Float) => b.eq(b.abs(x), f32::INFINITY),
        (Op::LogicalNot, ScalarKind::Bool) => b.not(x),
        _ if !is_integer(scalar) => return None,
        (Op::SNegate, _) => fit(b, scalar, b.neg(x)),
        (Op::Not, _) => fit(b, scalar, b.not(x)),
        (Op::BitCount, _) => b.count_ones(x),
        (Op::BitReverse, _) => (0..scalar.bits.ilog2()).map(|level| 1 << level).fold(x, |x, width: u32| {
            let low_halves = u64::MAX / ((1 << width) + 1);
            b.or(b.shl(b.and(x, low_halves), width), b.and(b.shr(x, width), low_halves))
        }),
        _ => return None,
    })
}

fn wrong_operands() -> crate::Error {
    malformed!("the operands have the wrong type")
}

impl<'a> Lowerer<'a> {
    pub fn arithmetic(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, op, scalar) = (self.b, instruction.op, self.scalar_of(instruction.id(0))?);
        match op {
            Op::FAdd | Op::FSub if let Some(sum) = self.fused_sum(instruction, scalar)? => Ok(sum),
            Op::FDiv if let Some(quotient) = self.by_reciprocal(instruction, scalar)? => Ok(quotient),
            Op::UMod | Op::SMod if scalar.bits == 32 => self.modulo(instruction),
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => self.extended(instruction),
            Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => self.bit_field(instruction),
            _ if instruction.operands.len() == 1 => {
                let result = lane_type(self.program.scalar(instruction.result_type)?);
                let apply = |x| Ok(resize(b, unary(b, op, scalar, x).ok_or_else(wrong_operands)?, result));
                self.data(instruction.id(0))?.into_iter().map(apply).collect()
            }
            _ => self.pairwise(op, scalar, &self.data(instruction.id(0))?, &self.data(instruction.id(1))?),
        }
    }

    pub fn pairwise(&self, op: Op, scalar: Scalar, x: &[Value], y: &[Value]) -> Result<Scalars> {
        let mut fits = true;
        let result = zip([x, y], |[x, y]| {
            binary(self.b, op, scalar, x, y).unwrap_or_else(|| {
                fits = false;
                x
            })
        });
        if fits { result } else { Err(wrong_operands()) }
    }

    /// Whether the instruction's result may be fused with another's.
    pub fn may_contract(&self, instruction: Instruction) -> bool {
        !self.program.decorations(instruction.result).has(Decoration::NoContraction)
    }

    pub fn product(&self, instruction: Instruction) -> Result<Item<'a>> {
        let (scalar, factors) = self.operands(instruction)?;
        let value = self.pairwise(instruction.op, scalar, &factors[0], &factors[1])?;
        let fuses = scalar.bits >= 32 && !self.program.invariant && self.may_contract(instruction);
        Ok(if fuses { Item::Product { value, factors } } else { Item::Data(value) })
    }

    fn fused_sum(&self, instruction: Instruction, scalar: Scalar) -> Result<Option<Scalars>> {
        let b = self.b;
        let factors = |operand| match self.items.get(instruction.id(operand)) {
            Some(Item::Product { factors, .. }) => Some(factors),
            _ => None,
        };
        let subtracts = instruction.op == Op::FSub;
        let (side, [x, y]) = match (factors(0), factors(1)) {
            _ if !self.may_contract(instruction) || scalar.kind != ScalarKind::Float => return Ok(None),
            // Equal products must cancel, as in a cross product of parallel vectors.
            (Some(_), Some(_)) if subtracts => return Ok(None),
            (_, Some(factors)) => (1, factors),
            (Some(factors), _) => (0, factors),
            _ => return Ok(None),
        };
        let (_, operands) = self.operands::<2>(instruction)?;
        let fused = zip([x, y, &operands[1 - side]], |[x, y, z]| match (subtracts, side) {
            (false, _) => b.fma(x, y, z),
            (true, 0) => b.fma(x, y, b.neg(z)),
            (true, _) if b.as_constant(x).is_some() => b.fma(b.neg(x), y, z),
            (true, _) => b.fma(x, b.neg(y), z),
        });
        fused.map(Some)
    }

    fn integers<const N: usize>(&self, instruction: Instruction) -> Result<(Scalar, [Scalars; N])> {
        self.operands(instruction).and_then(|all| if is_integer(all.0) { Ok(all) } else { Err(wrong_operands()) })
    }

    /// Spares the divider, within Vulkan's precision, where three or more components share a divisor or it is a
    /// constant such as π. A round constant still divides, since its quotients are often meant to be exact.
    fn by_reciprocal(&self, instruction: Instruction, scalar: Scalar) -> Result<Option<Scalars>> {
        let (b, (_, [x, y])) = (self.b, self.operands(instruction)?);
        let is_worth_it = match b.as_constant(y[0]) {
            Some(bits) => bits as u8 != 0 && f32::from_bits(bits as u32).abs() < 65536.0,
            None => y.len() >= 3,
        };
        let is_allowed = scalar == SINGLE && !self.program.invariant && self.may_contract(instruction);
        if !is_worth_it || !is_allowed || y.iter().any(|&divisor| divisor != y[0]) {
            return Ok(None);
        }
        self.pairwise(Op::FMul, scalar, &x, &[b.div(1.0, y[0])]).map(Some)
    }

    /// A remainder, which a positive constant divisor makes a safe index.
    fn modulo(&self, instruction: Instruction) -> Result<Scalars> {
        let (scalar, [x, y]) = self.integers(instruction)?;
        let remainders = self.pairwise(instruction.op, scalar, &x, &y)?;
        for (&remainder, &divisor) in remainders.iter().zip(&y) {
            if let Some(divisor @ 1..0x8000_0000) = self.b.as_constant(divisor) {
                self.assume_bound(remainder, divisor as u32 - 1);
            }
        }
        Ok(remainders)
    }

    /// The instructions that give a low and a high part.
    fn extended(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, (scalar, [x, y])) = (self.b, self.integers(instruction)?);
        let op = match instruction.op {
            Op::IAddCarry => Op::IAdd,
            Op::ISubBorrow => Op::ISub,
            _ => Op::IMul,
        };
        let low = self.pairwise(op, scalar, &x, &y)?;
        let flag = |condition| b.select(condition, b.constant(lane_type(scalar), 1), 0);
        let high = zip([&x, &y, &low], |[x, y, low]| match instruction.op {
            Op::IAddCarry => flag(b.lt_unsigned(low, x)),
            Op::ISubBorrow => flag(b.lt_unsigned(x, y)),
            Op::UMulExtended if scalar.bits >= 32 => b.mul_high_unsigned(x, y),
            Op::UMulExtended => b.shr(b.mul(x, y), scalar.bits),
            _ if scalar.bits >= 32 => b.mul_high(x, y),
            _ => fit(b, scalar, b.shr(b.mul(signed(b, scalar, x), signed(b, scalar, y)), scalar.bits)),
        })?;
        Ok(low.into_iter().chain(high).collect())
    }

    fn bit_field(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, (scalar, [base])) = (self.b, self.integers(instruction)?);
        let (ty, first) = (lane_type(scalar), 1 + usize::from(instruction.op == Op::BitFieldInsert));
        let operand = |index| Ok(resize(b, self.index(instruction.id(first + index))?, ty));
        let (offset, count) = (operand(0)?, operand(1)?);
        let spare = b.sub(ty.bits(), count);
        // Shifts wrap, so an empty field needs a case of its own.
        let unless_empty = |x| b.select(b.eq(count, 0), b.zero(ty), x);
        let mask = || unless_empty(b.shr(b.constant(ty, u64::MAX), spare));
        match instruction.op {
            Op::BitFieldUExtract => zip([&base], |[x]| b.and(b.shr(x, offset), mask())),
            Op::BitFieldSExtract => {
                zip([&base], |[x]| fit(b, scalar, unless_empty(b.shr_signed(b.shl(x, b.sub(spare, offset)), spare))))
            }
            _ => zip([&base, &self.typed(instruction.id(1), ty)?], |[x, field]| {
                fit(b, scalar, b.xor(x, b.and(b.xor(x, b.shl(field, offset)), b.shl(mask(), offset))))
            }),
        }
    }
}
