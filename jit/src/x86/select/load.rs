//! Loads. Lanes that take several words each are read whole, into *rows*, which are then transposed.

use iced_x86::Code::VEX_Vpmaskmovd_ymm_ymm_m256;
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Access, InstData, Pattern, Type, Value};

use super::address::Addresses;
use super::{Parts, Selector};
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::inst::{Base, Mem, Reg, Size, args};
use crate::x86::machine::Writes;

/// The lanes whose bytes make up a row, in order.
pub type Row = SmallVec<[usize; 16]>;

/// The `count` rows of the part that starts at lane `first`. Each quad of lanes keeps to its 128 bits of every row.
pub fn rows(first: usize, lanes: usize, count: usize) -> impl Iterator<Item = Row> {
    (0..count).map(move |row| (first..first + lanes).filter(|lane| lane % 4 * count / 4 == row).collect())
}

impl Selector<'_> {
    pub(super) fn load(&mut self, inst: &InstData, access: Access) {
        if access.pattern == Pattern::Uniform {
            return self.load_uniform(inst, access);
        }
        let (guard, mut addresses) = (inst.args[2], self.addresses(inst, access));
        let is_bounded = self.function.ty(guard) == Type::I32;
        if is_bounded {
            addresses.start = Mem::new(Base::Reg(self.pointer_within_bounds(inst, access, addresses.start)), 0);
        }
        let (lanes, count) = (self.lanes_in_part(access.ty), usize::from(access.count));
        let mut words: SmallVec<[Parts; 4]> = smallvec![Parts::new(); count];
        for part in 0..self.parts_of(access.ty) {
            let first = part * lanes;
            let twin = (0..part).find(|earlier| addresses.repeats([earlier * lanes, first], lanes));
            let loaded = match count {
                _ if !is_bounded && self.function.constant(guard) != Some(1) => {
                    smallvec![self.load_masked(&addresses, guard, part)]
                }
                _ if let Some(twin) = twin => words.iter().map(|word| word[twin]).collect(),
                1 => {
                    smallvec![self.assemble(&addresses, &(first..first + lanes).collect(), access.bytes() as usize, 0)]
                }
                3 => {
                    [self.load_words(&addresses, first, 2, 0), self.load_words(&addresses, first, 1, 8)].concat().into()
                }
                _ => self.load_words(&addresses, first, count, 0),
            };
            words.iter_mut().zip(loaded).for_each(|(word, reg)| word.push(reg));
        }
        inst.results().zip(words).for_each(|(result, parts)| self.bind(result, parts));
    }

    fn load_masked(&mut self, addresses: &Addresses, mask: Value, part: usize) -> Reg {
        let (mask, mem) = (self.part(mask, part), addresses.of(part * self.isa.lanes(), &mut self.m));
        if self.isa == Isa::Avx2 {
            return self.m.compute(VEX_Vpmaskmovd_ymm_ymm_m256, Size::Ymm, args![mask, mem]);
        }
        let result = self.m.reg(Size::Zmm);
        let inst = self.m.push(LOAD, args![result, mem]);
        (inst.mask, inst.zeroing) = (Some(mask), true);
        self.m.define(result, Writes::Late)
    }

    /// One, two or four words of each lane of a part, `skip` bytes past its address.
    fn load_words(&mut self, addresses: &Addresses, first: usize, count: usize, skip: i32) -> SmallVec<[Reg; 4]> {
        let rows: SmallVec<[Row; 4]> = rows(first, self.isa.lanes(), count).collect();
        let mut quads = (first..first + self.isa.lanes()).step_by(4);
        if count > 1 && quads.all(|lane| addresses.is_run(&[lane, lane + 1, lane + 2, lane + 3], 0)) {
            let row = self.assemble(addresses, &rows[0], 4 * count, skip);
            return (0..count as u8).map(|word| self.unary(PSHUFD, row, Some(word * 0b01_01_01_01))).collect();
        }
        let rows: SmallVec<[Reg; 4]> = rows.iter().map(|row| self.assemble(addresses, row, 4 * count, skip)).collect();
        match rows[..] {
            [a, b] => {
                [0b10_00_10_00, 0b11_01_11_01].into_iter().map(|order| self.shuffle(SHUFPS, a, b, order)).collect()
            }
            [a, b, c, d] => self.transpose([a, b, c, d]).into(),
            _ => rows,
        }
    }

    /// Transposes the four by four words in each 128 bits.
    pub(super) fn transpose(&mut self, [a, b, c, d]: [Reg; 4]) -> [Reg; 4] {
        let [[ab_low, cd_low], [ab_high, cd_high]] =
            [PUNPCKLDQ, PUNPCKHDQ].map(|form| [self.binary(form, a, b), self.binary(form, c, d)]);
        let [[x, y], [z, w]] = [(ab_low, cd_low), (ab_high, cd_high)]
            .map(|(ab, cd)| [PUNPCKLQDQ, PUNPCKHQDQ].map(|form| self.binary(form, ab, cd)));
        [x, y, z, w]
    }

    /// A vector of `size` bytes from each lane of `row`. Fewer than four are zero-extended to a word.
    fn assemble(&mut self, addresses: &Addresses, row: &Row, size: usize, skip: i32) -> Reg {
        let (whole, repeat, first, next) = match size {
            1 => (PMOVZXBD, None, None, PINSRB),
            2 => (PMOVZXWD, None, None, PINSRW),
            4 => (LOAD, Some(BROADCASTD), Some(MOVD_IN), PINSRD),
            8 => (LOAD, Some(BROADCASTQ), Some(MOVQ_IN), PINSRQ),
            _ => (LOAD, Some(BROADCAST_QUAD), None, LOAD_QUAD),
        };
        let at = |this: &mut Self, lane| addresses.of(lane, &mut this.m).plus(skip);
        if let Some(form) =
            if addresses.is_run(row, size) { Some(whole) } else { repeat.filter(|_| addresses.is_run(row, 0)) }
        {
            let mem = at(self, row[0]);
            return self.m.compute(form, self.isa.full(), args![mem]);
        }
        let mut regs: Parts = smallvec![self.m.reg(self.isa.full())];
        for (quad, lanes) in (0u8..).zip(row.chunks(16 / size.max(4))) {
            let (result, mem) = (regs[0], at(self, lanes[0]));
            if size >= 4 && addresses.is_run(lanes, size) {
                match quad {
                    0 => self.m.push(LOAD_QUAD, args![result.xmm(), mem]),
                    _ => self.m.push(INSERT_QUAD, args![result, result, mem, quad]),
                };
                continue;
            }
            if quad > 0 && regs.len() == 1 {
                regs.push(self.m.reg(self.isa.full()));
            }
            let (target, repeat) = (regs[regs.len() - 1], repeat.filter(|_| addresses.is_run(lanes, 0)));
            match (repeat, first) {
                (Some(form), _) => _ = self.m.push(form, args![target, mem]),
                (None, Some(form)) => _ = self.m.push(form, args![target.xmm(), mem]),
                (None, None) => {
                    self.clear(target);
                    self.m.push(next, args![target.xmm(), target.xmm(), mem, 0]);
                }
            }
            for (position, &lane) in (0..).step_by(size.max(4) / size).zip(lanes).skip(1).filter(|_| repeat.is_none()) {
                let mem = at(self, lane);
                self.m.push(next, args![target.xmm(), target.xmm(), mem, position as u8]);
            }
            if quad > 0 && repeat.is_some() && self.isa == Isa::Avx2 {
                self.m.push(PBLENDD, args![result, result, target, 0xf0]);
            } else if quad > 0 {
                self.m.push(INSERT_QUAD, args![result, result, target.xmm(), quad]);
            }
        }
        self.m.node(&regs, Writes::Early, false);
        regs[0]
    }
}
