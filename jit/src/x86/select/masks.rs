//! Varying `Bool`s: vectors of whole 32-bit lanes on AVX2, and mask registers on AVX-512.

use iced_x86::Code::*;
use iced_x86::Register;
use softlane_ir::{Binary, Condition, InstData, Op, Type, Unary, Value};

use super::operands::Source;
use super::scalar::by_width;
use super::{Parts, Selector};
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::inst::{Arg, Flag, Reg, Size, args};
use crate::x86::machine::Writes;

impl Selector<'_> {
    /// The value under any negations of `mask`, and whether their number is odd.
    fn positive(&self, mask: Value) -> (Value, bool) {
        match self.function.producer(mask) {
            Some(inst) if inst.op == Op::Unary(Unary::Not) => {
                let (inner, negated) = self.positive(inst.args[0]);
                (inner, !negated)
            }
            _ => (mask, false),
        }
    }

    pub(super) fn compare(&mut self, condition: Condition, inst: &InstData) -> Parts {
        let (operands, ty) = ([inst.args[0], inst.args[1]], self.function.ty(inst.args[0]));
        if ty.bits() == 32 {
            return self.each_part(inst.result(), operands, |this, sources| this.compare_part(condition, ty, sources));
        }
        let parts = (0..self.parts_of(Type::Bool)).map(|part| {
            let [low, high] = [0, 1].map(|half| {
                let sources = operands.map(|operand| self.source(operand, 2 * part + half));
                self.compare_part(condition, ty, sources)
            });
            match self.isa {
                Isa::Avx2 => self.low_words(low, high),
                Isa::Avx512 => self.m.compute(VEX_Kunpckbw_kr_kr_kr, Size::Mask, args![high, low]),
            }
        });
        parts.collect()
    }

    fn compare_part(&mut self, condition: Condition, ty: Type, [x, y]: [Source; 2]) -> Reg {
        use Condition::{Eq, Le, LeUnsigned, Lt, LtUnsigned, Ne};
        if self.isa == Isa::Avx2 && !ty.is_float() {
            return match condition {
                Eq => self.commutative(by_width(ty, PCMPEQD, PCMPEQQ), x, y),
                _ => self.binary(by_width(ty, PCMPGTD, PCMPGTQ), y, x),
            };
        }
        // The predicates for the operands in order, and exchanged.
        let [straight, mirrored] = match (condition, ty.is_float()) {
            (Eq, _) => [0, 0],
            (Ne, _) => [4, 4],
            (Lt, true) => [1, 14],
            (Le, true) => [2, 13],
            (Lt | LtUnsigned, _) => [1, 6],
            (Le | LeUnsigned, _) => [2, 5],
        };
        let form = match condition {
            _ if ty.is_float() => by_width(ty, CMPPS, CMPPD),
            LtUnsigned | LeUnsigned => by_width(ty, PCMPUD, PCMPUQ),
            _ => by_width(ty, PCMPD, PCMPQ),
        };
        let (sources, predicate) = if matches!(x, Source::Reg(_)) { ([x, y], straight) } else { ([y, x], mirrored) };
        self.binary_to(self.isa.mask(), form, sources, Some(predicate))
    }

    pub(super) fn mask_logic(&mut self, inst: &InstData) -> Parts {
        let (result, x, y) = (inst.result(), inst.args[0], inst.args[inst.args.len() - 1]);
        let (logic, operands) = match (inst.op, self.positive(x), self.positive(y)) {
            (Op::Binary(Binary::And), (x, true), _) => (Logic::AndNot, [x, y]),
            (Op::Binary(Binary::And), _, (y, true)) => (Logic::AndNot, [y, x]),
            (Op::Binary(Binary::And), ..) => (Logic::And, [x, y]),
            (Op::Binary(Binary::Or), ..) => (Logic::Or, [x, y]),
            (Op::Binary(Binary::Xor), ..) => (Logic::Xor, [x, y]),
            (Op::Unary(Unary::Not), ..) => {
                return self.each_part(result, [x], |this, [x]| match x {
                    Source::Reg(x) if x.size == Size::Mask => this.m.compute(VEX_Knotw_kr_kr, Size::Mask, args![x]),
                    _ => this.binary(PXOR, x, Source::ONES),
                });
            }
            (op, ..) => unreachable!("{op:?} of masks"),
        };
        self.each_part(result, operands, |this, [x, y]| this.combine(logic, x, y))
    }

    fn combine(&mut self, logic: Logic, x: Source, y: Source) -> Reg {
        let (form, code) = match logic {
            Logic::And => (PAND, VEX_Kandw_kr_kr_kr),
            Logic::AndNot => (PANDN, VEX_Kandnw_kr_kr_kr),
            Logic::Or => (POR, VEX_Korw_kr_kr_kr),
            Logic::Xor => (PXOR, VEX_Kxorw_kr_kr_kr),
        };
        match (self.isa, logic) {
            (Isa::Avx2, Logic::AndNot) => self.binary(form, x, y),
            (Isa::Avx2, _) => self.commutative(form, x, y),
            (Isa::Avx512, _) => {
                let (x, y) = (self.in_register(x), self.in_register(y));
                self.m.compute(code, Size::Mask, args![x, y])
            }
        }
    }

    pub(super) fn blend(&mut self, inst: &InstData) -> Parts {
        let (result, (mask, negated)) = (inst.result(), self.positive(inst.args[0]));
        let [if_true, if_false] = if negated { [inst.args[2], inst.args[1]] } else { [inst.args[1], inst.args[2]] };
        let ty = self.function.ty(result);
        if ty.bits() == 32 {
            return self.each_part(result, [mask, if_true, if_false], |this, sources| this.blend_part(ty, sources));
        }
        let parts = (0..self.parts_of(ty)).map(|part| {
            let both = self.part(mask, part / 2);
            let mask = match self.isa {
                Isa::Avx2 => self.widen(PMOVSXDQ, both, part % 2),
                Isa::Avx512 if part % 2 == 0 => both,
                Isa::Avx512 => self.m.compute(VEX_Kshiftrw_kr_kr_imm8, Size::Mask, args![both, 8]),
            };
            let sources = [mask.into(), self.source(if_true, part), self.source(if_false, part)];
            self.blend_part(ty, sources)
        });
        parts.collect()
    }

    pub(super) fn blend_part(&mut self, ty: Type, [mask, if_true, if_false]: [Source; 3]) -> Reg {
        if self.isa == Isa::Avx2 {
            return match (if_true, if_false) {
                (_, Source::ZERO) => self.commutative(PAND, mask, if_true),
                (Source::ZERO, _) => self.binary(PANDN, mask, if_false),
                (Source::ONES, _) => self.commutative(POR, mask, if_false),
                _ => {
                    let (if_false, mask) = (self.in_register(if_false), self.in_register(mask));
                    let if_true = self.anywhere(if_true, BLENDVPS);
                    self.m.compute(BLENDVPS, Size::Ymm, args![if_false, if_true, mask])
                }
            };
        }
        let (form, mask) = (by_width(ty, PBLENDMD, PBLENDMQ), self.in_register(mask));
        let zeroing = if_false == Source::ZERO && matches!(if_true, Source::Reg(_));
        let (if_false, result) = (self.in_register(if zeroing { if_true } else { if_false }), self.m.reg(Size::Zmm));
        let if_true = self.anywhere(if_true, form);
        let inst = self.m.push(form, args![result, if_false, if_true]);
        (inst.mask, inst.zeroing) = (Some(mask), zeroing);
        self.m.define(result, Writes::Late)
    }

    /// Starts a node that sets the flags, and gives the flag that says whether `mask` has a true lane.
    pub(super) fn any(&mut self, mask: Value) -> Flag {
        let (mask, negated) = self.positive(mask);
        let mut all = self.part(mask, 0);
        for part in 1..self.parts_of(Type::Bool) {
            let next = self.source(mask, part);
            all = self.combine(if negated { Logic::And } else { Logic::Or }, all.into(), next);
        }
        match (self.isa, negated) {
            (Isa::Avx2, true) => return self.is_full(all).not(),
            (Isa::Avx2, false) => self.m.push(VEX_Vtestps_ymm_ymmm256, args![all, all]),
            (Isa::Avx512, _) => self.m.push(VEX_Kortestw_kr_kr, args![all, all]),
        };
        if negated { Flag::BELOW.not() } else { Flag::EQUAL.not() }
    }

    /// Starts a node that tests whether every lane of an AVX2 mask is true, and leaves its bits in `eax`.
    pub(super) fn is_full(&mut self, mask: Reg) -> Flag {
        self.m.push(VEX_Vmovmskps_r32_ymm, args![Register::EAX, mask]);
        self.m.push(Cmp_AL_imm8, args![Register::AL, 0xff]);
        Flag::EQUAL
    }

    pub(super) fn ballot(&mut self, mask: Value) -> Reg {
        let code = if self.isa == Isa::Avx2 { VEX_Vmovmskps_r32_ymm } else { VEX_Kmovw_r32_kr };
        (0..self.parts_of(Type::Bool))
            .rev()
            .fold(None, |higher, part| {
                let part = self.part(mask, part);
                let bits = self.m.compute(code, Size::Dword, args![part]).sized(Size::Qword);
                let Some(higher) = higher else { return Some(bits) };
                let shifted = self.m.update(Shl_rm64_imm8, higher, args![self.isa.lanes() as u8]);
                Some(self.m.update(Or_r64_rm64, shifted, args![bits]))
            })
            .expect("a mask has parts")
    }

    pub(super) fn lanes_from_bits(&mut self, bits: Value) -> Parts {
        let (bits, lanes, mut words) = (self.scalar(bits), self.isa.lanes(), None);
        let parts = (0..self.function.lanes as usize).step_by(lanes).map(|first| {
            let shifted = |this: &mut Self| match first {
                0 => bits.sized(Size::Dword),
                _ => this.m.compute(VEX_Rorx_r64_rm64_imm8, Size::Qword, args![bits, first as u8]).sized(Size::Dword),
            };
            if self.isa == Isa::Avx512 {
                let shifted = shifted(self);
                return self.m.compute(VEX_Kmovw_kr_r32, Size::Mask, args![shifted]);
            }
            if first % 32 == 0 {
                let shifted = shifted(self);
                words = Some(self.broadcast(shifted));
            }
            let own = self.table(Type::I32, |lane| 1 << (first % 32 + lane));
            let kept = self.binary(PAND, words.expect("the first part sets it"), own);
            self.binary(PCMPEQD, kept, own)
        });
        parts.collect()
    }

    /// A uniform `Bool` in every lane of one part.
    pub(super) fn splat_mask(&mut self, condition: Value) -> Reg {
        let bit = self.scalar(condition);
        let ones = self.m.update(Neg_rm32, bit, &[]);
        match self.isa {
            Isa::Avx2 => self.broadcast(ones),
            Isa::Avx512 => self.m.compute(VEX_Kmovw_kr_r32, Size::Mask, &[Arg::Reg(ones)]),
        }
    }
}

#[derive(Clone, Copy)]
enum Logic {
    And,
    /// Negates its first operand.
    AndNot,
    Or,
    Xor,
}
