//! Machine code with virtual registers: what selection makes, allocation completes and encoding reads.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use iced_x86::{Code, Register};
use regalloc2::{Operand, RegClass, VReg};
use rustc_hash::FxHashMap;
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

pub const GENERAL: RegClass = RegClass::Int;
pub const VECTOR: RegClass = RegClass::Float;
pub const MASK: RegClass = RegClass::Vector;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg {
    pub id: VReg,
    pub size: Size,
}

impl Reg {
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

    pub fn indexed(self, index: Index) -> Self {
        Self { index, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arg {
    Reg(Reg),
    /// A register that may be read from its spill slot.
    Spillable(Reg),
    Fixed(Register),
    Mem(Mem),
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
    ($($arg:expr),*) => { &[$($crate::x86::machine::Arg::from($arg)),*] };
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

    /// The mark that this stands for, if it is no real instruction.
    pub fn mark(&self) -> Option<Mark> {
        match (self.code, &self.args[..]) {
            (Code::INVALID, &[Arg::Mark(mark)]) => Some(mark),
            _ => None,
        }
    }
}

/// Instructions that stay together, and that the register allocator sees as one.
///
/// Flags and [`TEMP`] do not outlive a node. Every register that it names and does not define, it uses.
#[derive(Clone, Debug)]
pub struct Node {
    pub insts: Range<u32>,
    /// Its definitions, and any uses that need a special constraint. Those that a definition reuses come first.
    pub operands: SmallVec<[Operand; 2]>,
    /// Whether it must run even if nothing uses what it defines.
    pub effect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Label(u32);
entity_impl!(Label, "label");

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

#[derive(Clone, Debug)]
pub enum Exit {
    Jump(Label, Vec<VReg>),
    /// The block's last node sets the flags. The first label is taken if the condition holds.
    Branch(Flag, [Label; 2]),
    Return,
}

#[derive(Debug)]
pub struct Block {
    pub label: Label,
    /// The last node stands for the exit.
    pub nodes: Range<usize>,
    pub exit: Exit,
    pub cold: bool,
}

#[derive(Default)]
pub struct LabelData {
    pub params: Vec<VReg>,
    /// The index of the block that starts here.
    pub block: usize,
}

pub struct Machine {
    pub isa: Isa,
    pub insts: Vec<Inst>,
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    pub labels: PrimaryMap<Label, LabelData>,
    /// How many virtual registers there are.
    pub registers: usize,
    pub pool: Vec<u8>,
    pooled: FxHashMap<SmallVec<[u8; 64]>, i32>,
    /// The bytes below [`FRAME`] that hold stashed vectors.
    pub stash_size: i32,
    /// Where the node being made starts.
    first_open: u32,
}

impl Machine {
    pub fn new(isa: Isa, capacity: usize) -> Self {
        Self {
            isa,
            insts: Vec::with_capacity(capacity),
            nodes: Vec::with_capacity(capacity),
            blocks: Vec::new(),
            labels: PrimaryMap::new(),
            registers: 0,
            pool: Vec::new(),
            pooled: FxHashMap::default(),
            stash_size: 0,
            first_open: 0,
        }
    }

    pub fn reg(&mut self, size: Size) -> Reg {
        let class = match size {
            Size::Byte | Size::Word | Size::Dword | Size::Qword => GENERAL,
            Size::Xmm | Size::Ymm | Size::Zmm => VECTOR,
            Size::Mask => MASK,
        };
        self.registers += 1;
        Reg { id: VReg::new(self.registers - 1, class), size }
    }

    /// Constant bytes, aligned to their size, which is a power of two.
    pub fn constant(&mut self, bytes: &[u8]) -> Mem {
        let start = *self.pooled.entry(SmallVec::from_slice(bytes)).or_insert_with(|| {
            let start = self.pool.len().next_multiple_of(bytes.len().min(64));
            self.pool.resize(start, 0);
            self.pool.extend(bytes);
            start as i32
        });
        Mem::new(Base::Pool, start)
    }

    /// Room in the frame for whole vectors.
    pub fn stash(&mut self, bytes: i32) -> Mem {
        self.stash_size += bytes;
        Mem::new(Base::Frame, -self.stash_size)
    }

    /// Adds an instruction to the node being made.
    pub fn push(&mut self, opcode: impl Opcode, args: &[Arg]) -> &mut Inst {
        let code = opcode.code(self.isa);
        debug_assert_ne!(code, Code::INVALID);
        self.insts.push_mut(Inst::new(code, args))
    }

    pub fn mark(&mut self, mark: Mark) {
        self.insts.push(Inst::new(Code::INVALID, &[Arg::Mark(mark)]));
    }

    pub fn start_detour(&mut self) {
        self.mark(Mark::Resume);
        self.mark(Mark::Detour);
    }

    pub fn branch(&mut self, flag: Flag, target: Mark) {
        self.push(flag.branch(), &[Arg::Mark(target)]);
    }

    pub fn jump(&mut self, target: Mark) {
        self.push(Code::Jmp_rel32_64, &[Arg::Mark(target)]);
    }

    /// Ends the node being made.
    pub fn node(&mut self, operands: &[Operand], effect: bool) {
        let insts = self.first_open..self.insts.len() as u32;
        self.first_open = insts.end;
        self.nodes.push(Node { insts, operands: SmallVec::from_slice(operands), effect });
    }

    /// Ends a node that writes `result` only after it has read everything else.
    pub fn define(&mut self, result: Reg) -> Reg {
        self.node(&[Operand::reg_def(result.id)], false);
        result
    }

    /// Ends a node that changes `result` in place, which starts as a copy of `from`.
    pub fn define_in_place(&mut self, result: Reg, from: Reg) -> Reg {
        self.node(&[Operand::reg_use(from.id), Operand::reg_reuse_def(result.id, 0)], false);
        result
    }

    /// Ends a node that may write `registers` at any time.
    pub fn define_early(&mut self, registers: &[Reg], effect: bool) {
        let operands: SmallVec<[Operand; 4]> = registers.iter().map(|reg| Operand::reg_def_at_start(reg.id)).collect();
        self.node(&operands, effect);
    }

    /// Ends a node with `result = opcode sources`.
    pub fn compute(&mut self, opcode: impl Opcode, size: Size, sources: &[Arg]) -> Reg {
        let result = self.reg(size);
        self.push(opcode, args![result]).args.extend_from_slice(sources);
        self.define(result)
    }

    /// Ends a node with an instruction that changes its first operand, here a copy of `first`.
    pub fn update(&mut self, opcode: impl Opcode, first: Reg, sources: &[Arg]) -> Reg {
        let result = self.reg(first.size);
        self.push(opcode, args![result]).args.extend_from_slice(sources);
        self.define_in_place(result, first)
    }

    pub fn insts(&self, node: &Node) -> &[Inst] {
        &self.insts[node.insts.start as usize..node.insts.end as usize]
    }
}
