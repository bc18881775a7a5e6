//! Conversions.

use iced_x86::Code;
use smallvec::smallvec;
use softlane_ir::Conversion::{self, *};
use softlane_ir::Type::{F32, I32, I64};
use softlane_ir::{Binary, Value};

use super::operands::Source;
use super::scalar::{by_width, size_of};
use super::{Parts, Selector, Shared};
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::inst::{Arg, Reg, Size, args};

impl Selector<'_> {
    pub(super) fn convert(&mut self, conversion: Conversion, x: Value, result: Value) -> Parts {
        let (from, to) = (self.function.ty(x), self.function.ty(result));
        if !self.function.is_varying(result) {
            return smallvec![self.convert_scalar(conversion, x, result)];
        }
        let form = match (conversion, from.bits(), to.bits()) {
            (Bitcast, ..) => return self.each_part(result, [x], |this, [x]| this.in_register(x)),
            (HalfToFloat, ..) => return (0..self.parts_of(F32)).map(|part| self.half_to_float(x, part)).collect(),
            (FloatToHalf, ..) => return self.each_part(result, [x], |this, [x]| this.float_to_half(x)),
            (Narrow, ..) => return self.each_pair(x, Self::low_words),
            (SignExtend, ..) => PMOVSXDQ,
            (ZeroExtend, ..) => PMOVZXDQ,
            (SignedToFloat, 32, _) => by_width(to, CVTDQ2PS, CVTDQ2PD),
            (SignedToFloat, ..) => CVTQQ2PD,
            (UnsignedToFloat, 32, _) => by_width(to, CVTUDQ2PS, CVTUDQ2PD),
            (UnsignedToFloat, ..) => CVTUQQ2PD,
            (FloatToSigned, _, 32) => by_width(from, CVTTPS2DQ, CVTTPD2DQ),
            (FloatToSigned, ..) => CVTTPD2QQ,
            (RoundToSigned, _, 32) => by_width(from, CVTPS2DQ, CVTPD2DQ),
            (RoundToSigned, ..) => CVTPD2QQ,
            (FloatToFloat, ..) => by_width(to, CVTPD2PS, CVTPS2PD),
        };
        match (from.bits(), to.bits()) {
            (32, 64) => (0..self.parts_of(to))
                .map(|part| {
                    let both = self.part(x, part / 2);
                    self.widen(form, both, part % 2)
                })
                .collect(),
            (64, 32) => self.each_pair(x, |this, low, high| {
                let [low, high] = [low, high].map(|x| this.m.compute(form, this.isa.half(), &[Arg::Spillable(x)]));
                this.m.compute(INSERT_HALF, this.isa.full(), args![low.sized(this.isa.full()), high, 1])
            }),
            _ => self.each_part(result, [x], |this, [x]| this.unary(form, x, None)),
        }
    }

    /// Makes one part from each two of a 64-bit value.
    fn each_pair(&mut self, x: Value, make: impl Fn(&mut Self, Reg, Reg) -> Reg) -> Parts {
        let parts = (0..self.parts_of(I32)).map(|part| {
            let (low, high) = (self.part(x, 2 * part), self.part(x, 2 * part + 1));
            make(self, low, high)
        });
        parts.collect()
    }

    /// Applies `form` to the low or the high half of `x`.
    pub(super) fn widen(&mut self, form: Form, x: Reg, half: usize) -> Reg {
        let size = self.isa.half();
        let half = if half == 0 { x.sized(size) } else { self.m.compute(EXTRACT_HALF, size, args![x, 1]) };
        self.m.compute(form, self.isa.full(), args![half])
    }

    /// The low words of the 64-bit lanes of two vectors.
    pub(super) fn low_words(&mut self, low: Reg, high: Reg) -> Reg {
        if self.isa == Isa::Avx512 {
            let evens = self.table(I32, |lane| 2 * lane as u64);
            let evens = self.in_register(evens);
            return self.m.update(PERMT2D, low, args![evens, high]);
        }
        let mixed = self.shuffle(SHUFPS, low, high, 0b10_00_10_00);
        self.unary(PERMQ, mixed, Some(0b11_01_10_00))
    }

    /// Both halves of a word are usually wanted, so they are sorted once for the two.
    fn half_to_float(&mut self, x: Value, part: usize) -> Reg {
        let shifted =
            self.operands_of(x, Binary::Shr).filter(|&[_, amount]| self.function.constant(amount) == Some(16));
        let words = shifted.map_or(x, |[words, _]| words);
        let halves = self.share(Shared::Halves(words, part), |this| {
            let (words, pairs) = (this.source(words, part), this.isa.lanes() / 2);
            let order = this.table(I64, |lane| 0x0d0c_0908_0504_0100 + lane as u64 % 2 * 0x0202_0202_0202_0202);
            let in_quads = this.binary(PSHUFB, words, order);
            let order = this.table(I64, |lane| (2 * lane % pairs + 2 * lane / pairs) as u64);
            match this.isa {
                Isa::Avx2 => this.unary(PERMQ, in_quads, Some(0b11_01_10_00)),
                Isa::Avx512 => this.binary(PERMQ_BY_LANES, order, in_quads),
            }
        });
        self.widen(CVTPH2PS, halves, shifted.is_some().into())
    }

    fn float_to_half(&mut self, x: Source) -> Reg {
        let x = self.in_register(x);
        let packed = self.m.compute(CVTPS2PH, self.isa.half(), args![x, 0]);
        self.widen(PMOVZXWD, packed, 0)
    }

    fn convert_scalar(&mut self, conversion: Conversion, x: Value, result: Value) -> Reg {
        let (from, to) = (self.function.ty(x), self.function.ty(result));
        if from.is_float() {
            let form = match (conversion, from) {
                (Bitcast, _) => by_width(to, MOVD_OUT, MOVQ_OUT),
                (_, F32) => by_width(to, CVTTSS2SI_32, CVTTSS2SI_64),
                _ => by_width(to, CVTTSD2SI_32, CVTTSD2SI_64),
            };
            let x = self.part(x, 0);
            return self.m.compute(form, size_of(to), args![x.xmm()]);
        }
        match (conversion, from) {
            (Bitcast, _) => self.splat_integer(x),
            (ZeroExtend, _) => self.scalar(x).sized(Size::Qword),
            (SignExtend, _) => self.index(x, 0),
            (Narrow, _) => {
                let x = self.scalar(x).sized(Size::Dword);
                self.m.compute(Code::Mov_r32_rm32, Size::Dword, &[Arg::Spillable(x)])
            }
            (_, I32) if to == F32 => {
                let x = self.splat_integer(x);
                self.unary(CVTDQ2PS, x, None)
            }
            _ => {
                let form = if to == F32 { CVTSI2SS_64 } else { by_width(from, CVTSI2SD_32, CVTSI2SD_64) };
                let (x, zero) = (self.scalar(x), self.in_register(Source::ZERO));
                let float = self.m.compute(form, Size::Xmm, args![zero.xmm(), x]);
                self.m.compute(by_width(to, BROADCASTD, BROADCASTQ), self.isa.full(), args![float])
            }
        }
    }
}
