//! Stores. They go out in the order of the lanes, so that the highest wins where lanes overlap.

use iced_x86::Code::*;
use iced_x86::Register;
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Access, InstData, Pattern, Width};

use super::Selector;
use super::address::Addresses;
use super::load::{Row, rows};
use super::scalar::by_width;
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::inst::{Flag, Mark, Mem, Reg, Size, args};
use crate::x86::machine::Writes;

impl Selector<'_> {
    pub(super) fn store(&mut self, inst: &InstData, access: Access) {
        if access.pattern == Pattern::Uniform {
            return self.store_uniform(inst, access);
        }
        let (mask, addresses) = (inst.args[2], self.addresses(inst, access));
        let lanes = self.lanes_in_part(access.ty);
        for (part, first) in (0..self.function.lanes as usize).step_by(lanes).enumerate() {
            let words: SmallVec<[Reg; 4]> = inst.args[3..].iter().map(|&value| self.part(value, part)).collect();
            if self.function.constant(mask) == Some(1) {
                self.store_part(&addresses, first..first + lanes, &words, access.bytes() as usize);
                continue;
            }
            match (self.part(mask, part), access.pattern) {
                (mask, Pattern::QuadContiguous) => self.store_masked_quads(&addresses, first, words[0], mask),
                (mask, _) => self.store_masked(&addresses, first, words[0], mask),
            }
        }
    }

    /// Stores `size` bytes for each of `lanes`.
    fn store_part(&mut self, addresses: &Addresses, lanes: std::ops::Range<usize>, words: &[Reg], size: usize) {
        let regs: SmallVec<[Reg; 4]> = match *words {
            [x, y] => smallvec![self.binary(PUNPCKLDQ, x, y), self.binary(PUNPCKHDQ, x, y)],
            [x, y, z] => self.transpose([x, y, z, z]).into(),
            [x, y, z, w] => self.transpose([x, y, z, w]).into(),
            _ => words.into(),
        };
        let rows: SmallVec<[Row; 4]> = rows(lanes.start, lanes.len(), regs.len()).collect();
        if rows.len() == 1 && size >= 4 && addresses.is_run(&rows[0], size) {
            let mem = addresses.of(lanes.start, &mut self.m);
            self.m.push(STORE, args![mem, regs[0]]);
            return self.m.effect();
        }
        let in_quad = 16 / size.max(4);
        for quad in 0..self.isa.bytes() / 16 {
            for (row, &reg) in rows.iter().zip(&regs) {
                self.store_quad(addresses, &row[quad * in_quad..][..in_quad], reg, quad, size);
            }
        }
    }

    fn store_quad(&mut self, addresses: &Addresses, lanes: &[usize], reg: Reg, quad: usize, size: usize) {
        if size * lanes.len() == 16 && addresses.is_run(lanes, size) {
            let mem = addresses.of(lanes[0], &mut self.m);
            match quad {
                0 => self.m.push(STORE_QUAD, args![mem, reg.xmm()]),
                _ => self.m.push(EXTRACT_QUAD, args![mem, reg, quad as u8]),
            };
            return self.m.effect();
        }
        let x = self.quad(reg, quad);
        for (position, &lane) in (0u8..).zip(lanes) {
            let mem = addresses.of(lane, &mut self.m);
            match (size, position) {
                (1, _) => self.m.push(PEXTRB, args![mem, x, 4 * position]),
                (2, _) => self.m.push(PEXTRW, args![mem, x, 2 * position]),
                (4, 0) => self.m.push(MOVD_OUT, args![mem, x]),
                (4, _) => self.m.push(PEXTRD, args![mem, x, position]),
                (_, 0) => self.m.push(MOVQ_OUT, args![mem, x]),
                _ => self.m.push(PEXTRQ, args![mem, x, position]),
            };
            if size == 12 {
                self.m.push(PEXTRD, args![mem.plus(8), x, 2]);
            }
        }
        self.m.effect();
    }

    /// A contiguous part. AVX2's masked store is slow on AMD's CPUs, so it is kept for masks that need it.
    fn store_masked(&mut self, addresses: &Addresses, first: usize, x: Reg, mask: Reg) {
        let mem = addresses.of(first, &mut self.m);
        if self.isa == Isa::Avx512 {
            self.m.push(STORE, args![mem, x]).mask = Some(mask);
            return self.m.effect();
        }
        let is_full = self.is_full(mask);
        self.m.branch(is_full.not(), Mark::Detour);
        self.m.push(STORE, args![mem, x]);
        self.m.start_detour();
        self.m.push(Test_rm32_r32, args![Register::EAX, Register::EAX]);
        self.m.branch(Flag::EQUAL, Mark::Resume);
        self.m.push(VEX_Vpmaskmovd_m256_ymm_ymm, args![mem, mask, x]);
        self.m.jump(Mark::Resume);
        self.m.effect();
    }

    /// On AVX2 each quad is read, blended and written back, before the next is read.
    fn store_masked_quads(&mut self, addresses: &Addresses, first: usize, part: Reg, mask: Reg) {
        for quad in 0..self.isa.bytes() / 16 {
            let (x, mem) = (self.quad(part, quad), addresses.of(first + 4 * quad, &mut self.m));
            if self.isa == Isa::Avx512 {
                let mask = self.quad(mask, quad);
                self.m.push(STORE_QUAD, args![mem, x]).mask = Some(mask);
                self.m.effect();
                continue;
            }
            let (mask, old) = (self.quad(mask, quad), self.m.reg(Size::Xmm));
            self.m.push(LOAD_QUAD, args![old, mem]);
            self.m.push(VEX_Vblendvps_xmm_xmm_xmmm128_xmm, args![old, old, x, mask]);
            self.m.push(STORE_QUAD, args![mem, old]);
            self.m.node(&[old], Writes::Early, true);
        }
    }

    fn store_uniform(&mut self, inst: &InstData, access: Access) {
        let start = self.uniform_address(inst, access);
        for (skip, &value) in (0..).step_by(4).zip(&inst.args[3..]) {
            if access.ty.is_float() {
                let x = self.part(value, 0);
                self.m.push(by_width(access.ty, MOVD_OUT, MOVQ_OUT), args![start.plus(skip), x.xmm()]);
            } else {
                let x = self.scalar(value);
                self.store_scalar(start.plus(skip), x, access.width);
            }
            self.m.effect();
        }
    }

    pub(super) fn store_scalar(&mut self, mem: Mem, x: Reg, width: Width) {
        match (width, x.size) {
            (Width::U8, _) => self.m.push(Mov_rm8_r8, args![mem, x.sized(Size::Byte)]),
            (Width::U16, _) => self.m.push(Mov_rm16_r16, args![mem, x.sized(Size::Word)]),
            (Width::Full, Size::Qword) => self.m.push(Mov_rm64_r64, args![mem, x]),
            (Width::Full, _) => self.m.push(Mov_rm32_r32, args![mem, x]),
        };
    }
}
