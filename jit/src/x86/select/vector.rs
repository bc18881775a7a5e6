//! Lane-wise arithmetic in vectors.

use softlane_ir::Type::{F32, F64, I32, I64};
use softlane_ir::{Binary, InstData, Op, Type, Unary, Value};

use super::operands::Source;
use super::scalar::by_width;
use super::{Parts, Selector};
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::inst::{Arg, Reg, Size, args};
use crate::x86::machine::Writes;

/// Added to a rounding mode, it keeps the instruction from recording an inexact result.
const QUIETLY: u8 = 8;

/// The 132, 213 and 231 forms for each sign of the product, and then of the addend.
const FUSED: [[[Form; 3]; 2]; 2] = [
    [[FMADD132PS, FMADD213PS, FMADD231PS], [FMSUB132PS, FMSUB213PS, FMSUB231PS]],
    [[FNMADD132PS, FNMADD213PS, FNMADD231PS], [FNMSUB132PS, FNMSUB213PS, FNMSUB231PS]],
];

impl Selector<'_> {
    pub(super) fn arithmetic(&mut self, inst: &InstData) -> Parts {
        let (result, ty) = (inst.result(), self.function.ty(inst.result()));
        match (inst.op, &inst.args[..]) {
            (Op::Binary(Binary::Xor), &[x, y]) if let Some(pair) = self.traded(x, y).or_else(|| self.traded(y, x)) => {
                self.each_part(result, pair, |this, sources| this.join_halves(sources))
            }
            (Op::Unary(op), &[x]) => self.each_part(result, [x], |this, [x]| this.vector_unary(op, ty, x)),
            (Op::Binary(op), &[x, y]) => {
                self.each_part(result, [x, y], |this, [x, y]| this.vector_binary(op, ty, x, y))
            }
            (op, _) => unreachable!("{op:?} is not arithmetic"),
        }
    }

    /// `[low, high]`, if `low ^ trade` is the low halves of the words of the one and the high halves of the other.
    fn traded(&self, low: Value, trade: Value) -> Option<[Value; 2]> {
        let [difference, mask] = self.operands_of(trade, Binary::And)?;
        let is_high = (self.function.ty(mask), self.function.constant(mask)) == (I32, Some(0xffff_0000));
        let [x, y] = self.operands_of(difference, Binary::Xor).filter(|_| is_high)?;
        [[x, y], [y, x]].into_iter().find(|pair| pair[0] == low)
    }

    fn join_halves(&mut self, [low, high]: [Source; 2]) -> Reg {
        if self.isa == Isa::Avx2 {
            return self.binary_to(Size::Ymm, PBLENDW, [low, high], Some(0b1010_1010));
        }
        let (low, high) = (self.in_register(low), self.in_register(high));
        let mask = self.anywhere(Source::constant(I32, 0xffff_0000), PTERNLOGD);
        // The truth table of "the second if the third, or else the first".
        self.m.update(PTERNLOGD, low, args![high, mask, 0xd8])
    }

    fn vector_unary(&mut self, op: Unary, ty: Type, x: Source) -> Reg {
        let (sign, round) = (1 << (ty.bits() - 1), by_width(ty, ROUNDPS, ROUNDPD));
        let (form, immediate) = match op {
            Unary::Not => return self.binary(PXOR, x, Source::ONES),
            Unary::Neg => return self.binary(PXOR, x, Source::constant(ty, sign)),
            Unary::Abs if ty.is_float() => return self.binary(PAND, x, Source::constant(ty, sign - 1)),
            Unary::Bytes(selectors) => {
                let in_lane =
                    |lane: usize| selectors.map(|from| if from < 4 { from + lane as u8 % 4 * 4 } else { 0x80 });
                let order = self.table(I32, |lane| u32::from_le_bytes(in_lane(lane)).into());
                return self.binary(PSHUFB, x, order);
            }
            Unary::Abs => (by_width(ty, PABSD, PABSQ), None),
            Unary::Sqrt => (by_width(ty, SQRTPS, SQRTPD), None),
            Unary::LeadingZeros => (by_width(ty, PLZCNTD, PLZCNTQ), None),
            Unary::RoundEven => (round, Some(QUIETLY)),
            Unary::Floor => (round, Some(QUIETLY + 1)),
            Unary::Ceil => (round, Some(QUIETLY + 2)),
            Unary::Trunc => (round, Some(QUIETLY + 3)),
            Unary::TrailingZeros | Unary::CountOnes => unreachable!("{op:?} of vectors"),
        };
        self.unary(form, x, immediate)
    }

    fn vector_binary(&mut self, op: Binary, ty: Type, x: Source, y: Source) -> Reg {
        let form = match (op, ty) {
            (Binary::Add, F32 | F64) => by_width(ty, ADDPS, ADDPD),
            (Binary::Sub, F32 | F64) => by_width(ty, SUBPS, SUBPD),
            (Binary::Mul, F32 | F64) => by_width(ty, MULPS, MULPD),
            (Binary::Div, F32 | F64) => by_width(ty, DIVPS, DIVPD),
            (Binary::Min, F32 | F64) => by_width(ty, MINPS, MINPD),
            (Binary::Max, F32 | F64) => by_width(ty, MAXPS, MAXPD),
            (Binary::Add, _) => by_width(ty, PADDD, PADDQ),
            (Binary::Sub, _) => by_width(ty, PSUBD, PSUBQ),
            (Binary::Mul, I64) if self.isa == Isa::Avx2 => return self.multiply_by_halves(x, y),
            (Binary::Mul, _) => by_width(ty, PMULLD, PMULLQ),
            (Binary::Min, _) => by_width(ty, PMINSD, PMINSQ),
            (Binary::Max, _) => by_width(ty, PMAXSD, PMAXSQ),
            (Binary::MinUnsigned, _) => by_width(ty, PMINUD, PMINUQ),
            (Binary::MaxUnsigned, _) => by_width(ty, PMAXUD, PMAXUQ),
            (Binary::And, _) => PAND,
            (Binary::Or, _) => POR,
            (Binary::Xor, _) => PXOR,
            (Binary::PairAdd, _) => PADDW,
            (Binary::PairSub, _) => PSUBW,
            (Binary::PairMul, _) => PMULLW,
            (Binary::PairMulHighUnsigned, _) => PMULHUW,
            (Binary::PairMulQ15, _) => PMULHRSW,
            (Binary::PairDot, _) => PMADDWD,
            (Binary::MulHigh, _) => return self.multiply_high(PMULDQ, x, y),
            (Binary::MulHighUnsigned, _) => return self.multiply_high(PMULUDQ, x, y),
            (Binary::Shl, _) => return self.shift(by_width(ty, [PSLLD, PSLLVD], [PSLLQ, PSLLVQ]), ty, x, y),
            (Binary::Shr, _) => return self.shift(by_width(ty, [PSRLD, PSRLVD], [PSRLQ, PSRLVQ]), ty, x, y),
            (Binary::ShrSigned, _) => return self.shift(by_width(ty, [PSRAD, PSRAVD], [PSRAQ, PSRAVQ]), ty, x, y),
            (Binary::Div | Binary::DivUnsigned, _) => unreachable!("{op:?} of integer vectors"),
        };
        if op.is_commutative(ty) { self.commutative(form, x, y) } else { self.binary(form, x, y) }
    }

    pub(super) fn shift(&mut self, [by_constant, by_lane]: [Form; 2], ty: Type, x: Source, amount: Source) -> Reg {
        let highest = ty.bits() - 1;
        if let Source::Repeated(bits) = amount {
            let x = self.in_register(x);
            return self.m.compute(by_constant, x.size, args![x, bits as u8 & highest as u8]);
        }
        let amount = self.binary(PAND, amount, Source::constant(ty, highest.into()));
        self.binary(by_lane, x, amount)
    }

    fn multiply_by_halves(&mut self, x: Source, y: Source) -> Reg {
        let half = Source::constant(I64, 32);
        let [x_high, y_high] = [x, y].map(|source| match source {
            Source::Repeated(bits) => Source::constant(I64, bits >> 32),
            _ => self.vector_binary(Binary::Shr, I64, source, half).into(),
        });
        let [low, one, other] = [(x, y), (x_high, y), (x, y_high)].map(|(x, y)| self.commutative(PMULUDQ, x, y));
        let cross = self.commutative(PADDQ, one, other);
        let high = self.vector_binary(Binary::Shl, I64, cross.into(), half);
        self.commutative(PADDQ, low, high)
    }

    /// `form` multiplies the even lanes only.
    fn multiply_high(&mut self, form: Form, x: Source, y: Source) -> Reg {
        let [x_odd, y_odd] = [x, y].map(|source| match source {
            Source::Repeated(_) => source,
            _ => self.unary(PSHUFD, source, Some(0b11_11_01_01)).into(),
        });
        let (even, odd) = (self.commutative(form, x, y), self.commutative(form, x_odd, y_odd));
        let highs = self.shuffle(SHUFPS, even, odd, 0b11_01_11_01);
        self.unary(PSHUFD, highs, Some(0b11_01_10_00))
    }

    pub(super) fn fma(&mut self, inst: &InstData) -> Parts {
        let is_single = self.function.ty(inst.result()) == F32;
        let [x, y, z] = [0, 1, 2].map(|index| match self.function.producer(inst.args[index]) {
            Some(inner) if is_single && inner.op == Op::Unary(Unary::Neg) => (inner.args[0], true),
            _ => (inst.args[index], false),
        });
        let forms = match is_single {
            true => &FUSED[usize::from(x.1 != y.1)][usize::from(z.1)],
            false => &[FMADD132PD, FMADD213PD, FMADD231PD],
        };
        self.each_part(inst.result(), [x.0, y.0, z.0], |this, sources| {
            let in_memory = sources.iter().rposition(|source| !matches!(source, Source::Reg(_)));
            let [x, y, z] = [0, 1, 2].map(|index| match in_memory == Some(index) {
                true => this.anywhere(sources[index], forms[0]),
                false => Arg::Spillable(this.in_register(sources[index])),
            });
            let result = this.m.reg(this.isa.full());
            this.m.push(forms[0], args![result, x, y, z]);
            this.m.define(result, Writes::Fused(forms))
        })
    }
}
