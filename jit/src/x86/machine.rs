//! Machine code with virtual registers: what selection makes, allocation completes and encoding reads.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, entity_impl};
use iced_x86::Code;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Isa;
use super::forms::Form;
use super::inst::{Arg, Base, Flag, Inst, Mark, Mem, Opcode, Reg, Size, args};

/// Instructions that stay together, and that the register allocator sees as one.
///
/// Flags and `TEMP` do not outlive a node. Every register that it names and does not define, it uses.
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
    /// The bytes below the frame pointer that hold stashed vectors.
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
