//! The loads whose guard is one scalar test: uniform loads, and tables within a number of bytes.

use iced_x86::Code::*;
use iced_x86::Register;
use smallvec::smallvec;
use softlane_ir::{Access, InstData, Pattern, Type, Width};

use super::Selector;
use super::address::is_fixed;
use super::scalar::{by_width, size_of};
use crate::legalize::reach;
use crate::x86::forms::{BROADCASTD, BROADCASTQ};
use crate::x86::inst::{Arg, Base, Flag, Index, Mark, Mem, Opcode, Reg, Size, TEMP, args};
use crate::x86::machine::{Machine, Writes};

impl Selector<'_> {
    pub(super) fn load_uniform(&mut self, inst: &InstData, access: Access) {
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
    pub(super) fn pointer_within_bounds(&mut self, inst: &InstData, access: Access, start: Mem) -> Reg {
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
