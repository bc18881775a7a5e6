//! Uniform integers and conditions. In its register an `I32` is always zero-extended, and a `Bool` is zero or one.

use iced_x86::Code::{self, *};
use iced_x86::Register;
use softlane_ir::{Access, AtomicOp, Binary, Condition, Definition, InstData, Op, Type, Unary, Value};

use super::Selector;
use crate::x86::forms::{UCOMISD, UCOMISS};
use crate::x86::inst::{Arg, Base, FRAME, Flag, Index, Mem, Reg, Size, TEMP, args};
use crate::x86::machine::Writes;

pub fn size_of(ty: Type) -> Size {
    if ty.bits() == 64 { Size::Qword } else { Size::Dword }
}

/// The one of two things that suits a 32-bit or a 64-bit type.
pub fn by_width<T>(ty: Type, narrow: T, wide: T) -> T {
    if ty.bits() == 64 { wide } else { narrow }
}

impl Selector<'_> {
    pub(super) fn scalar(&mut self, value: Value) -> Reg {
        let size = size_of(self.function.ty(value));
        match self.function.values[value].definition {
            Definition::Constant(bits) => match u32::try_from(bits) {
                Ok(word) => self.m.compute(Mov_r32_imm32, Size::Dword, &[Arg::Imm32(word as i32)]).sized(size),
                Err(_) => self.m.compute(Mov_r64_imm64, size, &[Arg::Imm64(bits)]),
            },
            Definition::Param(index) => self.params[usize::from(index)],
            Definition::Scratch => self.m.compute(Mov_r64_rm64, size, args![FRAME]),
            _ => self.values[value].parts[0],
        }
    }

    /// A constant that an instruction can hold.
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        let (ty, bits) = (self.function.ty(value), self.function.constant(value)?);
        if ty == Type::Bool { Some(bits as i32) } else { ty.sign_extend(bits).try_into().ok() }
    }

    /// Of the codes for a register and for an immediate, each narrow and wide, the one for `y`, and its operand.
    fn second_operand(&mut self, y: Value, [with_register, with_immediate]: [[Code; 2]; 2]) -> (Code, Arg) {
        let wide = by_width(self.function.ty(y), 0, 1);
        match self.immediate(y) {
            Some(bits) => (with_immediate[wide], Arg::Imm32(bits)),
            None => (with_register[wide], Arg::Spillable(self.scalar(y))),
        }
    }

    pub(super) fn scalar_operation(&mut self, inst: &InstData) -> Reg {
        let (x, ty) = (inst.args[0], self.function.ty(inst.result()));
        match inst.op {
            Op::Unary(op) => self.scalar_unary(op, x, ty),
            Op::Binary(op) => self.scalar_binary(op, x, inst.args[1], ty),
            Op::Compare(condition) => {
                let flag = self.comparison(condition, x, inst.args[1]);
                self.set_if(flag)
            }
            Op::Select if [1, 2].map(|index| self.immediate(inst.args[index])) == [Some(1), Some(0)] => {
                let flag = self.flags(x);
                self.set_if(flag).sized(size_of(ty))
            }
            Op::Select => {
                let (if_true, if_false) = (self.scalar(inst.args[1]), self.scalar(inst.args[2]));
                let [first, second] =
                    by_width(ty, [Cmovo_r32_rm32, Cmovno_r32_rm32], [Cmovo_r64_rm64, Cmovno_r64_rm64]);
                let code = self.flags(x).code(first, second);
                self.m.update(code, if_false, &[Arg::Spillable(if_true)])
            }
            op => unreachable!("{op:?} of integers"),
        }
    }

    fn scalar_unary(&mut self, op: Unary, x: Value, ty: Type) -> Reg {
        let x = self.scalar(x);
        let code = match op {
            Unary::Not if ty == Type::Bool => return self.m.update(Xor_rm32_imm32, x, &[Arg::Imm32(1)]),
            Unary::Not => return self.m.update(by_width(ty, Not_rm32, Not_rm64), x, &[]),
            Unary::Neg => return self.m.update(by_width(ty, Neg_rm32, Neg_rm64), x, &[]),
            Unary::LeadingZeros => by_width(ty, Lzcnt_r32_rm32, Lzcnt_r64_rm64),
            Unary::TrailingZeros => by_width(ty, Tzcnt_r32_rm32, Tzcnt_r64_rm64),
            Unary::CountOnes => by_width(ty, Popcnt_r32_rm32, Popcnt_r64_rm64),
            _ => unreachable!("scalar {op:?}"),
        };
        self.m.compute(code, x.size, &[Arg::Spillable(x)])
    }

    fn scalar_binary(&mut self, op: Binary, x: Value, y: Value, ty: Type) -> Reg {
        let x = self.scalar(x);
        let codes = match op {
            Binary::Add => {
                let start = Mem::new(Base::Reg(x.sized(Size::Qword)), 0);
                let sum = match self.immediate(y) {
                    Some(bits) => start.plus(bits),
                    None => start.indexed(Index::Reg(self.scalar(y).sized(Size::Qword))),
                };
                return self.m.compute(by_width(ty, Lea_r32_m, Lea_r64_m), x.size, args![sum]);
            }
            Binary::Mul => {
                let codes = [[Imul_r32_rm32, Imul_r64_rm64], [Imul_r32_rm32_imm32, Imul_r64_rm64_imm32]];
                return match self.second_operand(y, codes) {
                    (code, y @ Arg::Imm32(_)) => self.m.compute(code, x.size, &[Arg::Spillable(x), y]),
                    (code, y) => self.m.update(code, x, &[y]),
                };
            }
            Binary::Shl | Binary::Shr | Binary::ShrSigned => return self.scalar_shift(op, x, y, ty),
            Binary::Sub => [[Sub_r32_rm32, Sub_r64_rm64], [Sub_rm32_imm32, Sub_rm64_imm32]],
            Binary::And => [[And_r32_rm32, And_r64_rm64], [And_rm32_imm32, And_rm64_imm32]],
            Binary::Or => [[Or_r32_rm32, Or_r64_rm64], [Or_rm32_imm32, Or_rm64_imm32]],
            Binary::Xor => [[Xor_r32_rm32, Xor_r64_rm64], [Xor_rm32_imm32, Xor_rm64_imm32]],
            _ => return self.double_width(op, x, y, ty),
        };
        let (code, y) = self.second_operand(y, codes);
        self.m.update(code, x, &[y])
    }

    fn scalar_shift(&mut self, op: Binary, x: Reg, amount: Value, ty: Type) -> Reg {
        let (by_constant, by_register) = match op {
            Binary::Shl => by_width(ty, (Shl_rm32_imm8, VEX_Shlx_r32_rm32_r32), (Shl_rm64_imm8, VEX_Shlx_r64_rm64_r64)),
            Binary::Shr => by_width(ty, (Shr_rm32_imm8, VEX_Shrx_r32_rm32_r32), (Shr_rm64_imm8, VEX_Shrx_r64_rm64_r64)),
            _ => by_width(ty, (Sar_rm32_imm8, VEX_Sarx_r32_rm32_r32), (Sar_rm64_imm8, VEX_Sarx_r64_rm64_r64)),
        };
        if let Some(bits) = self.function.constant(amount) {
            return self.m.update(by_constant, x, args![bits as u8 % ty.bits() as u8]);
        }
        let amount = self.scalar(amount);
        self.m.compute(by_register, x.size, &[Arg::Spillable(x), amount.into()])
    }

    /// The instructions that work in `rdx` and `rax`. They are rare, so `rdx` is put aside for them.
    fn double_width(&mut self, op: Binary, x: Reg, y: Value, ty: Type) -> Reg {
        let (y, result, stash) = (self.scalar(y), self.m.reg(x.size), self.stash);
        self.m.push(Mov_rm64_r64, args![stash, y.sized(Size::Qword)]);
        self.m.push(Mov_rm64_r64, args![stash.plus(8), Register::RDX]);
        self.m.push(Mov_r64_rm64, args![TEMP, x.sized(Size::Qword)]);
        let (code, answer) = match op {
            Binary::MulHigh => (Imul_rm64, Register::RDX),
            Binary::MulHighUnsigned => (Mul_rm64, Register::RDX),
            Binary::Div => {
                self.m.push(by_width(ty, Cdq, Cqo), &[]);
                (by_width(ty, Idiv_rm32, Idiv_rm64), TEMP)
            }
            Binary::DivUnsigned => {
                self.m.push(Xor_r32_rm32, args![Register::EDX, Register::EDX]);
                (by_width(ty, Div_rm32, Div_rm64), TEMP)
            }
            _ => unreachable!("scalar {op:?}"),
        };
        self.m.push(code, args![stash]);
        self.m.push(Mov_r64_rm64, args![TEMP, answer]);
        self.m.push(Mov_r64_rm64, args![Register::RDX, stash.plus(8)]);
        self.m.push(Mov_r64_rm64, args![result.sized(Size::Qword), TEMP]);
        self.m.define(result, Writes::Late)
    }

    /// Starts a node with instructions that set the flags, and gives the flag that then stands for `condition`.
    pub(super) fn flags(&mut self, condition: Value) -> Flag {
        match self.local_producer(condition).map(|inst| (inst.op, &inst.args[..])) {
            Some((Op::Unary(Unary::Not), &[x])) => self.flags(x).not(),
            Some((Op::Compare(condition), &[x, y])) => self.comparison(condition, x, y),
            Some((Op::Any, &[x])) => self.any(x),
            _ => {
                let bit = self.scalar(condition);
                self.m.push(Test_rm32_r32, args![bit, bit]);
                Flag::EQUAL.not()
            }
        }
    }

    fn comparison(&mut self, condition: Condition, x: Value, y: Value) -> Flag {
        let ty = self.function.ty(x);
        if ty.is_float() {
            // A NaN sets the flags as "below" does, so the test is turned round.
            let (x, y) = (self.part(x, 0), self.part(y, 0));
            self.m.push(by_width(ty, UCOMISS, UCOMISD), args![y.xmm(), x.xmm()]);
            return if condition == Condition::Lt { Flag::BELOW_OR_EQUAL.not() } else { Flag::BELOW.not() };
        }
        let flag = match condition {
            Condition::Eq => Flag::EQUAL,
            Condition::Ne => Flag::EQUAL.not(),
            Condition::Lt => Flag::LESS,
            Condition::Le => Flag::LESS_OR_EQUAL,
            Condition::LtUnsigned => Flag::BELOW,
            Condition::LeUnsigned => Flag::BELOW_OR_EQUAL,
        };
        let (x, y, flag) = if self.immediate(x).is_some() { (y, x, flag.mirrored()) } else { (x, y, flag) };
        let x = self.scalar(x);
        let (code, y) = self.second_operand(y, [[Cmp_r32_rm32, Cmp_r64_rm64], [Cmp_rm32_imm32, Cmp_rm64_imm32]]);
        self.m.push(code, &[x.into(), y]);
        flag
    }

    /// Ends a node that has set the flags.
    pub(super) fn set_if(&mut self, flag: Flag) -> Reg {
        self.m.push(flag.code(Seto_rm8, Setno_rm8), args![Register::AL]);
        self.m.compute(Movzx_r32_rm8, Size::Dword, args![Register::AL])
    }

    pub(super) fn atomic(&mut self, inst: &InstData, op: AtomicOp, access: Access) -> Reg {
        let (ty, mem, operand) = (access.ty, self.uniform_address(inst, access), self.scalar(inst.args[3]));
        let result = self.m.reg(operand.size);
        if op == AtomicOp::CompareExchange {
            let expected = self.scalar(inst.args[4]);
            self.m.push(Mov_r64_rm64, args![TEMP, expected.sized(Size::Qword)]);
            self.m.push(by_width(ty, Cmpxchg_rm32_r32, Cmpxchg_rm64_r64), args![mem, operand]).lock = true;
            self.m.push(Mov_r64_rm64, args![result.sized(Size::Qword), TEMP]);
            self.m.node(&[result], Writes::Late, true);
            return result;
        }
        let code = match op {
            AtomicOp::Add => by_width(ty, Xadd_rm32_r32, Xadd_rm64_r64),
            // These do not give the old value, which nothing reads.
            AtomicOp::Apply(Binary::And) => by_width(ty, And_rm32_r32, And_rm64_r64),
            AtomicOp::Apply(Binary::Or) => by_width(ty, Or_rm32_r32, Or_rm64_r64),
            AtomicOp::Apply(_) => by_width(ty, Xor_rm32_r32, Xor_rm64_r64),
            _ => by_width(ty, Xchg_rm32_r32, Xchg_rm64_r64),
        };
        self.m.push(code, args![mem, result]).lock = true;
        self.m.node(&[result], Writes::InPlace(operand), true);
        result
    }
}
