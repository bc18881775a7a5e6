//! Machine code with virtual registers: what selection makes, allocation completes and encoding reads.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use iced_x86::{Code, Register};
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

/// Instructions that stay together, and that the register allocator sees as one.
///
/// Flags and [`TEMP`] do not outlive a node. Every register that it names and does not define, it uses.
#[derive(Clone, Debug)]
pub struct Node {
    pub insts: Range<u32>,
    /// What it defines. Only the first outlives the node.
    pub results: SmallVec<[Reg; 2]>,
    pub writes: Writes,
    /// Whether it must run even if nothing uses what it defines.
    pub effect: bool,
}

/// How a node writes its results.
#[derive(Clone, Copy, Debug)]
pub enum Writes {
    /// After it has read everything else.
    Late,
    /// At any time.
    Early,
    /// The result starts as a copy of this register.
    InPlace(Reg),
    /// Late, by one instruction whose two sources may be exchanged.
    Commuting,
    /// By one instruction with the sources of `x * y + z`, which becomes one of these 132, 213 and 231 forms.
    Fused(&'static [Form; 3]),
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
    Jump(Label, Vec<Reg>),
    /// The block's last node sets the flags. The first label is taken if the condition holds. Nothing else leads to
    /// either label, so copies between blocks are needed only before a jump.
    Branch(Flag, [Label; 2]),
    Return,
}

impl Exit {
    pub fn targets(&self) -> &[Label] {
        match self {
            Self::Jump(label, _) => std::slice::from_ref(label),
            Self::Branch(_, labels) => labels,
            Self::Return => &[],
        }
    }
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
    pub params: Vec<Reg>,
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
        self.registers += 1;
        Reg { id: self.registers as u32 - 1, size }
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
    pub fn node(&mut self, results: &[Reg], writes: Writes, effect: bool) {
        let insts = self.first_open..self.insts.len() as u32;
        self.first_open = insts.end;
        self.nodes.push(Node { insts, results: SmallVec::from_slice(results), writes, effect });
    }

    /// Ends a node that defines nothing.
    pub fn effect(&mut self) {
        self.node(&[], Writes::Late, true);
    }

    /// Ends a node that only defines `result`.
    pub fn define(&mut self, result: Reg, writes: Writes) -> Reg {
        self.node(&[result], writes, false);
        result
    }

    /// Ends a node with `result = opcode sources`.
    pub fn compute(&mut self, opcode: impl Opcode, size: Size, sources: &[Arg]) -> Reg {
        let result = self.reg(size);
        self.push(opcode, args![result]).args.extend_from_slice(sources);
        self.define(result, Writes::Late)
    }

    /// Ends a node with an instruction that changes its first operand, here a copy of `first`.
    pub fn update(&mut self, opcode: impl Opcode, first: Reg, sources: &[Arg]) -> Reg {
        let result = self.reg(first.size);
        self.push(opcode, args![result]).args.extend_from_slice(sources);
        self.define(result, Writes::InPlace(first))
    }

    pub fn insts(&self, node: &Node) -> &[Inst] {
        &self.insts[node.insts.start as usize..node.insts.end as usize]
    }
}
