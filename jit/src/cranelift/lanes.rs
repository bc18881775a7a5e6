//! The instructions that move values between lanes, or between vectors and scalars.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use smallvec::smallvec;
use softlane_ir::{InstData, Op, Type, Value};

use super::memory::FLAGS;
use super::translate::{Parts, Translator, lanes_in_part, scalar_type, vector_type};

impl Translator<'_> {
    pub fn cross_lane(&mut self, inst: &InstData) -> Parts {
        let (x, ty) = (inst.args[0], self.function.ty(inst.result()));
        match inst.op {
            Op::Splat => {
                let x = self.scalar(x);
                let x = if ty == Type::Bool { self.b.ins().bmask(I32, x) } else { x };
                smallvec![self.b.ins().splat(vector_type(ty), x); self.parts_of(ty)]
            }
            Op::QuadSwizzle(from) if ty.bits() == 32 => {
                self.parts(x).into_iter().map(|quad| self.shuffle(quad, quad, from)).collect()
            }
            Op::QuadSwizzle([a, b, c, d]) => {
                let quads = self.parts(x);
                quads
                    .chunks(2)
                    .flat_map(|quad| [[a, b], [c, d]].map(|from| self.shuffle(quad[0], quad[1], from)))
                    .collect()
            }
            Op::Permute => self.permute(x, inst.args[1]),
            Op::Extract => smallvec![self.extract(x, inst.args[1])],
            Op::Ballot => {
                let zero = self.b.ins().iconst(I64, 0);
                smallvec![self.parts(x).into_iter().rev().fold(zero, |higher, quad| {
                    let (shifted, bits) = (self.b.ins().ishl_imm_u(higher, 4), self.b.ins().vhigh_bits(I32, quad));
                    let bits = self.b.ins().uextend(I64, bits);
                    self.b.ins().bor(shifted, bits)
                })]
            }
            Op::Any => {
                let either = self.parts(x).into_iter().reduce(|x, y| self.b.ins().bor(x, y));
                smallvec![self.b.ins().vany_true(either.expect("a mask has parts"))]
            }
            Op::FromBits => self.lanes_from_bits(x),
            op => unreachable!("{op:?} in lowered IR"),
        }
    }

    fn lanes_from_bits(&mut self, bits: Value) -> Parts {
        let (bits, mut parts) = (self.scalar(bits), Parts::new());
        for first in (0..self.function.lanes as usize).step_by(32) {
            let shifted = self.b.ins().ushr_imm_u(bits, first as i64);
            let word = self.b.ins().ireduce(I32, shifted);
            let words = self.b.ins().splat(I32X4, word);
            for quad in 0..self.parts_of(Type::Bool).min(8) {
                let own = self.vector(Type::I32, |lane| 1 << (4 * quad + lane));
                let kept = self.b.ins().band(words, own);
                parts.push(self.b.ins().icmp(IntCC::Equal, kept, own));
            }
        }
        parts
    }

    fn extract(&mut self, x: Value, lane: Value) -> clif::Value {
        let ty = self.function.ty(x);
        if let Some(lane) = self.function.constant(lane) {
            let lane = lane as usize % self.function.lanes as usize;
            let part = self.parts(x)[lane / lanes_in_part(ty)];
            return self.b.ins().extractlane(part, (lane % lanes_in_part(ty)) as u8);
        }
        let (stash, lane) = (self.stash(x), self.scalar(lane));
        self.stashed(stash, lane, ty)
    }

    fn permute(&mut self, x: Value, lanes: Value) -> Parts {
        let (stash, ty) = (self.stash(x), self.function.ty(x));
        let parts = self.parts(lanes).into_iter().map(|lanes| {
            self.vector_of(ty, |this, position| {
                let lane = this.b.ins().extractlane(lanes, position as u8);
                this.stashed(stash, lane, ty)
            })
        });
        parts.collect()
    }

    /// A part that is put together from scalars.
    pub fn vector_of(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, usize) -> clif::Value) -> clif::Value {
        let first = lane(self, 0);
        (1..lanes_in_part(ty)).fold(self.b.ins().scalar_to_vector(vector_type(ty), first), |vector, position| {
            let next = lane(self, position);
            self.b.ins().insertlane(vector, next, position as u8)
        })
    }

    /// Stores `x` on the stack, and gives its address.
    fn stash(&mut self, x: Value) -> clif::Value {
        let address = self.b.ins().stack_addr(I64, self.stash, 0);
        for (offset, part) in (0..).step_by(16).zip(self.parts(x)) {
            self.b.ins().store(FLAGS, part, address, offset);
        }
        address
    }

    fn stashed(&mut self, stash: clif::Value, lane: clif::Value, ty: Type) -> clif::Value {
        let lane = self.b.ins().band_imm_u(lane, i64::from(self.function.lanes - 1));
        let lane = self.b.ins().uextend(I64, lane);
        let offset = self.b.ins().ishl_imm_u(lane, i64::from(ty.bits().ilog2() - 3));
        let address = self.b.ins().iadd(stash, offset);
        self.b.ins().load(scalar_type(ty), FLAGS, address, 0)
    }
}
