//! The instructions that move values between lanes, or between vectors and scalars.

use iced_x86::{Code, Register};
use smallvec::smallvec;
use softlane_ir::{InstData, Op, Statement, Type, Value};

use super::operands::Source;
use super::scalar::{by_width, size_of};
use super::{Parts, Selector, Shared};
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::inst::{Arg, Index, Mem, Reg, Size, args};
use crate::x86::machine::Writes;

impl Selector<'_> {
    pub(super) fn cross_lane(&mut self, inst: &InstData) -> Parts {
        let (x, result, ty) = (inst.args[0], inst.result(), self.function.ty(inst.result()));
        match inst.op {
            Op::Splat => {
                let part = match ty {
                    Type::Bool => self.splat_mask(x),
                    Type::I32 | Type::I64 => self.splat_integer(x),
                    Type::F32 | Type::F64 => self.part(x, 0),
                };
                smallvec![part; self.parts_of(ty)]
            }
            Op::QuadSwizzle(from) => {
                let order = from.iter().rev().fold(0, |order, lane| order << 2 | lane);
                self.each_part(result, [x], |this, [x]| this.unary(by_width(ty, PSHUFD, PERMQ), x, Some(order)))
            }
            Op::Permute => self.each_part(result, [inst.args[1]], |this, [lanes]| this.permute(x, lanes)),
            Op::Extract => smallvec![match self.function.constant(inst.args[1]) {
                Some(lane) => self.extract(x, lane as usize % self.function.lanes as usize),
                None => self.extract_any(x, inst.args[1]),
            }],
            Op::Ballot => smallvec![self.ballot(x)],
            Op::FromBits => self.lanes_from_bits(x),
            Op::Any => {
                let flag = self.any(x);
                smallvec![self.set_if(flag)]
            }
            op => unreachable!("{op:?} in lowered IR"),
        }
    }

    pub(super) fn splat_integer(&mut self, x: Value) -> Reg {
        self.values[x].broadcast.unwrap_or_else(|| {
            let x = self.scalar(x);
            self.broadcast(x)
        })
    }

    /// A vector full of a general register.
    pub(super) fn broadcast(&mut self, x: Reg) -> Reg {
        let [direct, enter, spread] = match x.size {
            Size::Qword => [BROADCASTQ_GPR, MOVQ_IN, BROADCASTQ],
            _ => [BROADCASTD_GPR, MOVD_IN, BROADCASTD],
        };
        if self.isa == Isa::Avx512 {
            return self.m.compute(direct, Size::Zmm, args![x]);
        }
        let result = self.m.reg(Size::Ymm);
        self.m.push(enter, &[result.xmm().into(), Arg::Spillable(x)]);
        self.m.push(spread, args![result, result.xmm()]);
        self.m.define(result, Writes::Late)
    }

    /// Permutes every part of `x`, and chooses among them by the higher bits of `lanes`.
    fn permute(&mut self, x: Value, lanes: Source) -> Reg {
        let (lanes, mut bit) = (self.in_register(lanes), self.isa.lanes().ilog2());
        let permuted = (0..self.parts_of(Type::I32)).map(|part| {
            let part = self.source(x, part);
            self.binary(PERMD, lanes, part)
        });
        let mut candidates: Parts = permuted.collect();
        while candidates.len() > 1 {
            let is_odd = match self.isa {
                // A blend reads the sign bit only.
                Isa::Avx2 => self.m.compute(PSLLD, Size::Ymm, args![lanes, 31 - bit as u8]),
                Isa::Avx512 => {
                    self.binary_to(Size::Mask, PTESTMD, [lanes.into(), Source::constant(Type::I32, 1 << bit)], None)
                }
            };
            let blend = |pair: &[Reg]| self.blend_part(Type::I32, [is_odd, pair[1], pair[0]].map(Source::Reg));
            candidates = candidates.chunks(2).map(blend).collect();
            bit += 1;
        }
        candidates[0]
    }

    /// 128 bits of a vector, or the bits of a mask for them.
    pub(super) fn quad(&mut self, x: Reg, quad: usize) -> Reg {
        self.share(Shared::Quad(x, quad), |this| match (x.size, quad as u8) {
            (Size::Mask, 0) => x,
            (Size::Mask, quad) => this.m.compute(Code::VEX_Kshiftrw_kr_kr_imm8, Size::Mask, args![x, 4 * quad]),
            (_, 0) => x.xmm(),
            (_, quad) => this.m.compute(EXTRACT_QUAD, Size::Xmm, args![x, quad]),
        })
    }

    pub(super) fn extract(&mut self, x: Value, lane: usize) -> Reg {
        let ty = self.function.ty(x);
        let (in_part, in_quad) = (self.lanes_in_part(ty), by_width(ty, 4, 2));
        let part = self.part(x, lane / in_part);
        let (quad, position) = (self.quad(part, lane % in_part / in_quad), (lane % in_quad) as u8);
        match (ty.is_float(), position) {
            (false, 0) => self.m.compute(by_width(ty, MOVD_OUT, MOVQ_OUT), size_of(ty), args![quad]),
            (false, _) => self.m.compute(by_width(ty, PEXTRD, PEXTRQ), size_of(ty), args![quad, position]),
            (true, _) => {
                let order = by_width(ty, position, 0b11_10);
                let first = if position == 0 { quad } else { self.unary(PSHUFD, quad.sized(part.size), Some(order)) };
                self.m.compute(by_width(ty, BROADCASTD, BROADCASTQ), part.size, args![first.xmm()])
            }
        }
    }

    /// Stores the vectors that a loop over lanes reads, so that it need not store them each time round.
    pub(super) fn stash_before_loop(&mut self, body: &[Statement]) {
        for statement in body {
            if let Statement::Inst(inst) = *statement
                && let InstData { op: Op::Extract, ref args, .. } = self.function.insts[inst]
                && self.function.constant(args[1]).is_none()
                && !self.values[args[0]].parts.is_empty()
            {
                let stash = self.m.stash(8 * self.function.lanes as i32);
                self.store_parts(args[0], stash);
                self.m.effect();
                self.stashed.push((args[0], stash));
            }
        }
    }

    /// Starts a node.
    fn store_parts(&mut self, x: Value, stash: Mem) {
        let parts: Parts = (0..self.parts_of(self.function.ty(x))).map(|part| self.part(x, part)).collect();
        for (offset, part) in (0..).step_by(self.isa.bytes()).zip(parts) {
            self.m.push(STORE, args![stash.plus(offset), part]);
        }
    }

    /// A lane that is chosen at run time is read back from memory.
    fn extract_any(&mut self, x: Value, lane: Value) -> Reg {
        let (ty, lane) = (self.function.ty(x), self.scalar(lane));
        let stash = self.stashed.iter().find(|(value, _)| *value == x).map(|&(_, stash)| stash).unwrap_or_else(|| {
            self.store_parts(x, self.stash);
            self.stash
        });
        self.m.push(Code::Mov_r32_rm32, &[Register::EAX.into(), Arg::Spillable(lane)]);
        self.m.push(Code::And_rm32_imm32, &[Register::EAX.into(), Arg::Imm32(self.function.lanes as i32 - 1)]);
        let element = Mem { scale: by_width(ty, 4, 8), ..stash.indexed(Index::Temp) };
        match ty.is_float() {
            true => self.m.compute(by_width(ty, BROADCASTD, BROADCASTQ), self.isa.full(), args![element]),
            false => self.m.compute(by_width(ty, Code::Mov_r32_rm32, Code::Mov_r64_rm64), size_of(ty), args![element]),
        }
    }
}
