//! Where the lanes of an access point, and what is known of the distances between them.

use iced_x86::Code;
use smallvec::SmallVec;
use softlane_ir::{Access, Binary, Definition, InstData, Pattern, Type, Value};

use super::{Selector, Shared};
use crate::x86::forms::STORE;
use crate::x86::machine::{Arg, Base, Index, Machine, Mem, Reg, Size, TEMP, args};

pub struct Addresses {
    pub start: Mem,
    /// For each lane, what it adds to `start` at run time, and the constant that it adds.
    lanes: SmallVec<[(Variable, i32); 32]>,
    /// The offsets that [`Variable::Stashed`] reads.
    offsets: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    None,
    Reg(Reg),
    /// The word at this place in the frame.
    Stashed(Mem),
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
        self.offsets.is_none() && self.lanes[earlier..][..count] == self.lanes[later..][..count]
    }

    /// The address of a lane, for the next instruction of the node being made.
    pub fn of(&self, lane: usize, m: &mut Machine) -> Mem {
        let (variable, constant) = self.lanes[lane];
        match variable {
            Variable::None => self.start.plus(constant),
            Variable::Reg(index) => self.start.plus(constant).indexed(Index::Reg(index)),
            Variable::Stashed(word) => {
                m.push(Code::Movsxd_r64_rm32, args![TEMP, word]);
                self.start.plus(constant).indexed(Index::Temp)
            }
        }
    }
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
            let word = if this.function.is_varying(offset) { this.extract(offset, lane) } else { this.scalar(offset) };
            this.m.compute(Code::Movsxd_r64_rm32, Size::Qword, &[Arg::Spillable(word)])
        })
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

    /// Scattered offsets will be read from `stash`, once [`Self::stash_offsets`] has put them there.
    pub(super) fn addresses(&mut self, inst: &InstData, access: Access, stash: Mem) -> Addresses {
        let (function, offset, lanes) = (self.function, inst.args[1], 0..self.function.lanes as usize);
        if let Pattern::Table(table) = access.pattern {
            let lanes = function.tables[table].iter().map(|&entry| (Variable::None, entry as i32)).collect();
            return Addresses { start: self.uniform_address(inst, access), lanes, offsets: None };
        }
        let start = self.pointer(inst.args[0]).plus(access.displacement);
        if access.pattern == Pattern::Scattered {
            let word = |lane| stash.plus(4 * (lane % self.isa.lanes()) as i32);
            let lanes = lanes.map(|lane| (Variable::Stashed(word(lane)), 0)).collect();
            return Addresses { start, lanes, offsets: Some(offset) };
        }
        let lanes = lanes.map(|lane| {
            let (row, entry) = match access.pattern {
                Pattern::Rows(length, table) => (length.into(), function.tables[table][lane] as i32),
                Pattern::QuadContiguous => (4, 4 * (lane as i32 % 4)),
                _ => (4, 0),
            };
            (Variable::Reg(self.index(offset, lane - lane % row)), entry)
        });
        let lanes = lanes.collect();
        Addresses { start, lanes, offsets: None }
    }

    /// Starts a node, in which the addresses of the part that holds `lane` can be had. Scalar loads from the stash
    /// are cheaper than moves out of a vector, and than the gather instructions on most CPUs.
    pub(super) fn stash_offsets(&mut self, addresses: &Addresses, lane: usize) -> bool {
        let (Some(offsets), Variable::Stashed(first)) = (addresses.offsets, addresses.lanes[0].0) else { return false };
        let part = self.part(offsets, lane / self.isa.lanes());
        self.m.push(STORE, args![first, part]);
        true
    }
}
