//! Loads. Lanes that take several words each are read whole, into *rows*, which are then transposed.

use iced_x86::Code::*;
use iced_x86::Register;
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Access, InstData, Pattern, Type, Value, Width};

use super::address::{Addresses, is_fixed};
use super::scalar::{by_width, size_of};
use super::{Parts, Selector};
use crate::legalize::reach;
use crate::x86::Isa;
use crate::x86::forms::*;
use crate::x86::machine::{Arg, Base, Flag, Index, Machine, Mark, Mem, Opcode, Reg, Size, TEMP, Writes, args};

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

    fn load_uniform(&mut self, inst: &InstData, access: Access) {
        let (ty, mut start) = (access.ty, self.uniform_address(inst, access));
        let mut is_guarded =
            self.function.constant(inst.args[2]) != Some(1) || self.function.ty(inst.args[2]) == Type::I32;
        if access.count > 1 && std::mem::take(&mut is_guarded) {
            // One test does for all the words, if it yields a pointer.
            let (pointer, zeros) = (self.m.reg(Size::Qword), self.m.constant(&[0; 16]));
            self.guarded(inst, access, |m| _ = m.push(Lea_r64_m, args![pointer, start]));
            self.m.push(Lea_r64_m, args![pointer, zeros]);
            self.m.jump(Mark::Resume);
            start = Mem::new(Base::Reg(self.m.define(pointer, Writes::Late)), 0);
        }
        for (skip, result) in (0..).step_by(4).zip(inst.results()) {
            let read = |this: &mut Self, size| this.load_element(inst, access, start.plus(skip), size, is_guarded);
            // Whichever of the two is not used is dropped. In a shader's buffer a race could make them differ, and
            // one might then pass a bounds check for the other.
            let is_repeatable = is_fixed(self.function, inst, access);
            let vector = (ty.is_float() || is_repeatable).then(|| read(self, self.isa.full()));
            let reg = vector.filter(|_| ty.is_float()).unwrap_or_else(|| read(self, size_of(ty)));
            self.bind(result, smallvec![reg]);
            self.values[result].broadcast = vector;
        }
    }

    /// One element, in a general register or all through a vector.
    fn load_element(&mut self, inst: &InstData, access: Access, mem: Mem, size: Size, is_guarded: bool) -> Reg {
        let (result, is_vector) = (self.m.reg(size), size == self.isa.full());
        let broadcast = by_width(access.ty, BROADCASTD, BROADCASTQ).code(self.isa);
        let code = if is_vector { broadcast } else { scalar_load(access.width, access.ty) };
        if !is_guarded {
            return self.m.compute(code, size, args![mem]);
        }
        self.guarded(inst, access, |m| _ = m.push(code, args![result, mem]));
        let zeros = self.m.constant(&[0; 16]);
        self.m.push(code, args![result, zeros]);
        self.m.jump(Mark::Resume);
        self.m.define(result, Writes::Late)
    }

    /// Starts a node that runs `usual` if a load's uniform guard lets all of it through. The detour comes next.
    fn guarded(&mut self, inst: &InstData, access: Access, usual: impl FnOnce(&mut Machine)) {
        let guard = inst.args[2];
        let fails = if self.function.ty(guard) == Type::I32 {
            self.exceeds_bounds(inst, access)
        } else {
            self.flags(guard).not()
        };
        self.m.branch(fails, Mark::Detour);
        usual(&mut self.m);
        self.m.start_detour();
    }

    /// Starts a node that tests whether any lane of a load is out of bounds.
    fn exceeds_bounds(&mut self, inst: &InstData, access: Access) -> Flag {
        let (offset, limit, reach) = (inst.args[1], inst.args[2], reach(self.function, access) as i32);
        if let Some(end) = self.immediate(offset).filter(|&offset| offset >= 0).and_then(|at| at.checked_add(reach)) {
            let limit = self.scalar(limit);
            self.m.push(Cmp_rm32_imm32, &[Arg::Spillable(limit), Arg::Imm32(end)]);
            return Flag::BELOW;
        }
        let offset = self.scalar(offset);
        if let Some(limit) = self.immediate(limit).filter(|&limit| limit >= reach) {
            self.m.push(Cmp_rm32_imm32, &[offset.into(), Arg::Imm32(limit - reach)]);
        } else {
            let limit = self.scalar(limit).sized(Size::Qword);
            self.m.push(Lea_r64_m, args![TEMP, Mem::new(Base::Reg(offset.sized(Size::Qword)), reach)]);
            self.m.push(Cmp_r64_rm64, &[TEMP.into(), Arg::Spillable(limit)]);
        }
        Flag::BELOW_OR_EQUAL.not()
    }

    /// Points at `start` if every lane of a table load is in bounds. Otherwise it points at a copy in the frame, with
    /// zeros for the lanes that are not.
    fn pointer_within_bounds(&mut self, inst: &InstData, access: Access, start: Mem) -> Reg {
        let Pattern::Table(table) = access.pattern else { unreachable!("only tables keep their bounds") };
        let entries = self.function.tables[table].iter().flat_map(|&entry| (entry as u32).to_le_bytes());
        let entries = self.m.constant(&entries.collect::<Vec<u8>>());
        let span = reach(self.function, access) as i32 - access.displacement;
        let copy = self.m.stash((span as u32).next_multiple_of(64) as i32);
        let (base, offset) = (self.pointer(inst.args[0]), self.scalar(inst.args[1]).sized(Size::Qword));
        let (limit, [result, lane, word]) = (self.scalar(inst.args[2]), [(); 3].map(|()| self.m.reg(Size::Qword)));

        self.guarded(inst, access, |m| _ = m.push(Lea_r64_m, args![result, start]));
        self.m.push(Mov_r32_imm32, &[lane.sized(Size::Dword).into(), Arg::Imm32(self.function.lanes as i32 - 1)]);
        self.m.mark(Mark::Again);
        self.m.push(Lea_r64_m, args![result, entries]);
        let entry = Mem { scale: 4, ..Mem::new(Base::Reg(result), 0).indexed(Index::Reg(lane)) };
        self.m.push(Mov_r32_rm32, args![result.sized(Size::Dword), entry]);
        self.m.push(Lea_r32_m, args![Register::EAX, Mem::new(Base::Reg(offset), 0).indexed(Index::Reg(result))]);
        let end = Mem::new(Base::Temp, access.displacement + access.bytes() as i32);
        self.m.push(Lea_r64_m, args![word, end]);
        self.m.push(Cmp_r64_rm64, args![word, limit.sized(Size::Qword)]);
        self.m.push(Lea_r64_m, args![TEMP, base.plus(access.displacement).indexed(Index::Temp)]);
        let zeros = self.m.constant(&[0; 16]);
        self.m.push(Lea_r64_m, args![word, zeros]);
        self.m.push(Cmova_r64_rm64, args![TEMP, word]);
        let word = word.sized(size_of(access.ty));
        for skip in (0..4 * i32::from(access.count)).step_by(4) {
            self.m.push(scalar_load(access.width, access.ty), args![word, Mem::new(Base::Temp, skip)]);
            self.store_scalar(copy.plus(skip).indexed(Index::Reg(result)), word, access.width);
        }
        self.m.push(Dec_rm64, args![lane]);
        self.m.branch(Flag::LESS.not(), Mark::Again);
        self.m.push(Lea_r64_m, args![result, copy]);
        self.m.jump(Mark::Resume);
        self.m.node(&[result, lane, word], Writes::Early, false);
        result
    }
}

fn scalar_load(width: Width, ty: Type) -> iced_x86::Code {
    match width {
        Width::U8 => Movzx_r32_rm8,
        Width::U16 => Movzx_r32_rm16,
        Width::Full => by_width(ty, Mov_r32_rm32, Mov_r64_rm64),
    }
}
