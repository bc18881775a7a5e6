//! One instruction and its operands.

use iced_x86::{Code, Register};
use smallvec::SmallVec;

use super::Isa;
use super::forms::Form;

/// Never allocated, so any node may use it between its instructions.
pub const TEMP: Register = Register::RAX;
/// Points at the function's scratch memory. Stashed and spilled values lie below it, so the stack is not used.
pub const FRAME: Register = Register::RBP;

/// Which part of which kind of register an operand names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
    Zmm,
    Mask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    General,
    Vector,
    Mask,
}

impl Class {
    pub const COUNT: usize = 3;
    pub const ALL: [Self; Self::COUNT] = [Self::General, Self::Vector, Self::Mask];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg {
    /// The number of a virtual register, which is written once; after allocation, that of a hardware register.
    pub id: u32,
    pub size: Size,
}

impl Reg {
    pub const NONE: Self = Self { id: u32::MAX, size: Size::Byte };

    pub fn index(self) -> usize {
        self.id as usize
    }

    pub fn class(self) -> Class {
        match self.size {
            Size::Byte | Size::Word | Size::Dword | Size::Qword => Class::General,
            Size::Xmm | Size::Ymm | Size::Zmm => Class::Vector,
            Size::Mask => Class::Mask,
        }
    }

    pub fn sized(self, size: Size) -> Self {
        Self { size, ..self }
    }

    pub fn xmm(self) -> Self {
        self.sized(Size::Xmm)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Reg(Reg),
    Frame,
    Temp,
    /// Where this virtual register is spilled.
    Slot(u32),
    /// The constants, which lie before the code. It takes no index.
    Pool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    None,
    Reg(Reg),
    Temp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mem {
    pub base: Base,
    pub index: Index,
    pub scale: u8,
    pub displacement: i32,
}

impl Mem {
    pub fn new(base: Base, displacement: i32) -> Self {
        Self { base, index: Index::None, scale: 1, displacement }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement.wrapping_add(bytes), ..self }
    }

    fn registers(&mut self) -> impl Iterator<Item = &mut Reg> {
        let base = if let Base::Reg(reg) = &mut self.base { Some(reg) } else { None };
        base.into_iter().chain(if let Index::Reg(reg) = &mut self.index { Some(reg) } else { None })
    }

    pub fn indexed(self, index: Index) -> Self {
        Self { index, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    Reg(Reg),
    /// A register that may be read from its spill slot.
    Spillable(Reg),
    /// This word of a vector, read from its spill slot. Scalar loads are cheaper than moves out of a vector.
    Word(Reg, u8),
    Fixed(Register),
    Mem(Mem),
    /// One element of the constants, in every lane.
    Broadcast(Mem),
    Imm8(u8),
    /// Sign-extended beside a 64-bit register.
    Imm32(i32),
    Imm64(u64),
    /// The target of a jump. As the operand of no instruction, it says where the mark is.
    Mark(Mark),
}

/// A place within a node. A rare case that stays inside its node costs the allocator no blocks and no moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// The rest of the node lies after the function's blocks.
    Detour,
    /// The end of what comes before the detour.
    Resume,
    Again,
}

impl Mark {
    pub const COUNT: usize = 3;
}

impl Arg {
    pub fn register(self) -> Option<Reg> {
        if let Self::Reg(reg) | Self::Spillable(reg) = self { Some(reg) } else { None }
    }
}

macro_rules! args_from {
    ($($ty:ty => $variant:ident),*) => {$(
        impl From<$ty> for Arg {
            fn from(operand: $ty) -> Self {
                Self::$variant(operand)
            }
        }
    )*};
}

args_from!(Reg => Reg, Register => Fixed, Mem => Mem, u8 => Imm8);

/// An array of operands of any kinds.
macro_rules! args {
    ($($arg:expr),*) => { &[$($crate::x86::inst::Arg::from($arg)),*] };
}
pub(super) use args;

/// A scalar instruction's code, or a vector instruction's [`Form`].
pub trait Opcode: Copy {
    fn code(self, isa: Isa) -> Code;
}

impl Opcode for Code {
    fn code(self, _: Isa) -> Code {
        self
    }
}

impl Opcode for Form {
    fn code(self, isa: Isa) -> Code {
        if isa == Isa::Avx512 { self.avx512 } else { self.avx2 }
    }
}

#[derive(Clone, Debug)]
pub struct Inst {
    pub code: Code,
    pub args: SmallVec<[Arg; 4]>,
    pub mask: Option<Reg>,
    /// Whether the lanes that the mask leaves out become zero.
    pub zeroing: bool,
    pub lock: bool,
}

impl Inst {
    pub fn new(code: Code, args: &[Arg]) -> Self {
        Self { code, args: SmallVec::from_slice(args), mask: None, zeroing: false, lock: false }
    }

    /// Visits each virtual register, saying whether it may be in memory.
    pub fn registers(&self, mut visit: impl FnMut(Reg, bool)) {
        self.mask.inspect(|&mask| visit(mask, false));
        for arg in &self.args {
            match *arg {
                Arg::Reg(reg) => visit(reg, false),
                Arg::Spillable(reg) => visit(reg, true),
                Arg::Mem(mut mem) => mem.registers().for_each(|reg| visit(*reg, false)),
                _ => {}
            }
        }
    }

    pub fn rename(&mut self, number: impl Fn(Reg) -> u32) {
        let rename = |reg: &mut Reg| reg.id = number(*reg);
        self.mask.iter_mut().for_each(rename);
        for arg in &mut self.args {
            match arg {
                Arg::Reg(reg) | Arg::Spillable(reg) => rename(reg),
                Arg::Mem(mem) => mem.registers().for_each(rename),
                _ => {}
            }
        }
    }

    /// The mark that this stands for, if it is no real instruction.
    pub fn mark(&self) -> Option<Mark> {
        match (self.code, &self.args[..]) {
            (Code::INVALID, &[Arg::Mark(mark)]) => Some(mark),
            _ => None,
        }
    }
}

/// A condition code, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag(u8);

impl Flag {
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const LESS: Self = Self(12);
    pub const LESS_OR_EQUAL: Self = Self(14);

    pub fn not(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// The condition that holds when the two sides of the comparison are exchanged.
    pub fn mirrored(self) -> Self {
        match self.0 {
            2 | 3 | 6 | 7 => Self(self.0 ^ 5),
            12..=15 => Self(self.0 ^ 3),
            _ => self,
        }
    }

    pub fn branch(self) -> Code {
        self.code(Code::Jo_rel32_64, Code::Jno_rel32_64)
    }

    /// This condition's member of the family whose first two members are given.
    pub fn code(self, overflow: Code, no_overflow: Code) -> Code {
        let step = no_overflow as usize - overflow as usize;
        Code::try_from(overflow as usize + step * usize::from(self.0)).expect("a family has sixteen members")
    }
}
