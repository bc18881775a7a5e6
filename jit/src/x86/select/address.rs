//! Where the lanes of an access point, and what is known of the distances between them.

use iced_x86::Code;
use smallvec::{SmallVec, smallvec};
use softlane_ir::{
    Access, Binary, Conversion, Definition, Function, InstData, MemoryFlags, Op, Pattern, Type, Value, Width,
};

use super::{Selector, Shared};
use crate::x86::inst::{Arg, Base, Index, Mem, Reg, Size, TEMP, args};
use crate::x86::machine::Machine;

pub struct Addresses {
    pub start: Mem,
    /// For each lane, what it adds to `start` at run time, and the constant that it adds.
    lanes: SmallVec<[(Variable, i32); 32]>,
}

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    None,
    Reg(Reg),
    /// This word of a vector. On most CPUs, a scalar load for each lane beats the gather instructions.
    Word(Reg, u8),
}

impl Addresses {
    /// Whether each of `lanes` points `step` bytes past the one before.
    pub fn is_run(&self, lanes: &[usize], step: usize) -> bool {
        lanes.windows(2).all(|pair| {
            let (this, next) = (self.lanes[pair[0]], self.lanes[pair[1]]);
            this.0 == next.0 && i64::from(this.1) + step as i64 == next.1.into()
        })
    }

    /// Whether the `count` lanes from each of two are known to point at the same places.
    pub fn repeats(&self, [earlier, later]: [usize; 2], count: usize) -> bool {
        self.lanes[earlier..][..count] == self.lanes[later..][..count]
    }

    /// The address of a lane, for the next instruction of the node being made.
    pub fn of(&self, lane: usize, m: &mut Machine) -> Mem {
        let (variable, constant) = self.lanes[lane];
        match variable {
            Variable::None => self.start.plus(constant),
            Variable::Reg(index) => self.start.plus(constant).indexed(Index::Reg(index)),
            Variable::Word(offsets, word) => {
                m.push(Code::Movsxd_r64_rm32, args![TEMP, Arg::Word(offsets, word)]);
                self.start.plus(constant).indexed(Index::Temp)
            }
        }
    }
}

/// Whether a load is of whole words that the driver vouches for, which are the same if they are read again.
pub fn is_fixed(function: &Function, load: &InstData, access: Access) -> bool {
    let is_unguarded = (function.ty(load.args[2]), function.constant(load.args[2])) == (Type::Bool, Some(1));
    is_unguarded && access.flags.contains(MemoryFlags::INVARIANT) && access.width == Width::Full
}

impl Selector<'_> {
    pub(super) fn pointer(&mut self, base: Value) -> Mem {
        match self.operands_of(base, Binary::Add) {
            Some([inner, bytes]) if let Some(bytes @ 0..0x100_0000) = self.immediate(bytes) => {
                self.pointer(inner).plus(bytes)
            }
            _ if self.function.values[base].definition == Definition::Scratch => Mem::new(Base::Frame, 0),
            _ => Mem::new(Base::Reg(self.scalar(base)), 0),
        }
    }

    /// One lane of an offset, sign-extended.
    pub(super) fn index(&mut self, offset: Value, lane: usize) -> Reg {
        self.share(Shared::Index(offset, lane), |this| {
            let word = this.word(offset, lane);
            this.m.compute(Code::Movsxd_r64_rm32, Size::Qword, &[word])
        })
    }

    /// Where one lane of 32 bits can be read most cheaply.
    fn word(&mut self, x: Value, lane: usize) -> Arg {
        let function = self.function;
        match function.producer(x).map(|inst| (inst, inst.op)) {
            Some((inst, Op::Extract)) if let Some(lane) = function.constant(inst.args[1]) => {
                self.word(inst.args[0], lane as usize % function.lanes as usize)
            }
            _ if self.is_general(x) => Arg::Spillable(self.scalar(x)),
            Some((inst, Op::Convert(Conversion::Bitcast))) => self.word(inst.args[0], lane),
            Some((inst, Op::Load(access)))
                if is_fixed(function, inst, access) && access.pattern != Pattern::Scattered =>
            {
                let skip = 4 * inst.results().take_while(|&result| result != x).count() as i32;
                let one =
                    Addresses { start: self.start_of(inst, access), lanes: smallvec![self.lane(inst, access, lane)] };
                Arg::Mem(one.of(0, &mut self.m).plus(skip))
            }
            _ => {
                let part = if function.is_varying(x) { lane / self.isa.lanes() } else { 0 };
                Arg::Word(self.part(x, part), (lane % self.isa.lanes()) as u8)
            }
        }
    }

    /// The address of an access whose offset is uniform, without its table.
    pub(super) fn uniform_address(&mut self, inst: &InstData, access: Access) -> Mem {
        let (start, offset) = (self.pointer(inst.args[0]).plus(access.displacement), inst.args[1]);
        match self.immediate(offset) {
            Some(bytes @ -0x100_0000..0x100_0000) => start.plus(bytes),
            // An offset that has passed its bounds check is not negative.
            None if self.function.ty(inst.args[2]) == Type::I32 => {
                start.indexed(Index::Reg(self.scalar(offset).sized(Size::Qword)))
            }
            _ => start.indexed(Index::Reg(self.index(offset, 0))),
        }
    }

    pub(super) fn addresses(&mut self, inst: &InstData, access: Access) -> Addresses {
        let start = self.start_of(inst, access);
        Addresses {
            start,
            lanes: (0..self.function.lanes as usize).map(|lane| self.lane(inst, access, lane)).collect(),
        }
    }

    fn start_of(&mut self, inst: &InstData, access: Access) -> Mem {
        match access.pattern {
            Pattern::Table(_) => self.uniform_address(inst, access),
            _ => self.pointer(inst.args[0]).plus(access.displacement),
        }
    }

    fn lane(&mut self, inst: &InstData, access: Access, lane: usize) -> (Variable, i32) {
        let (offset, entry) = (inst.args[1], |table| self.function.tables[table][lane] as i32);
        let (row, constant) = match access.pattern {
            Pattern::Table(table) => return (Variable::None, entry(table)),
            Pattern::Rows(length, table) => (length.into(), entry(table)),
            Pattern::QuadUniform => (4, 0),
            Pattern::QuadContiguous => (4, 4 * (lane as i32 % 4)),
            Pattern::Scattered | Pattern::Uniform => {
                let part = lane / self.isa.lanes();
                let offsets = self.share(Shared::Part(offset, part), |this| this.part(offset, part));
                return (Variable::Word(offsets, (lane % self.isa.lanes()) as u8), 0);
            }
        };
        (Variable::Reg(self.index(offset, lane - lane % row)), constant)
    }
}
