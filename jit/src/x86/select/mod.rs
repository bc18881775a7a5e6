//! Instruction selection. This file follows the control flow; the others each take a family of instructions.
//!
//! An instruction may look through its operands to what made them, as a branch does to a comparison. Whatever that
//! leaves unused is dropped before allocation.

mod address;
mod convert;
mod guarded;
mod lanes;
mod load;
mod masks;
mod operands;
mod scalar;
mod store;
mod vector;

use cranelift_entity::SecondaryMap;
use iced_x86::Code;
use smallvec::SmallVec;
use softlane_ir::{self as ir, Binary, Function, InstData, Jump, Op, PARAMS, Statement, Type, Value};

use super::Isa;
use super::inst::{Arg, Mem, Reg, Size, TEMP, args};
use super::machine::{Block, Exit, Label, LabelData, Machine};
use crate::legalize::Legal;

/// The registers of one value.
type Parts = SmallVec<[Reg; 2]>;

pub fn run(legal: &Legal, isa: Isa) -> Machine {
    let function = &legal.function;
    let mut m = Machine::new(isa, 3 * function.insts.len());
    let params = [(); PARAMS].map(|()| m.reg(Size::Qword));
    let mut selector = Selector {
        legal,
        function,
        isa,
        params,
        values: SecondaryMap::with_capacity(function.values.len()),
        labels: SecondaryMap::new(),
        open: Open { label: m.labels.push(LabelData { params: params.into(), block: 0 }), first_node: 0, cold: false },
        loops: Vec::new(),
        shared: Vec::new(),
        stashed: Vec::new(),
        constant: None,
        stash: m.stash(8 * function.lanes as i32),
        m,
    };
    selector.region(&function.body);
    selector.m
}

struct Selector<'a> {
    legal: &'a Legal,
    function: &'a Function,
    isa: Isa,
    m: Machine,
    params: [Reg; PARAMS],
    values: SecondaryMap<Value, Selected>,
    labels: SecondaryMap<ir::Label, Option<Label>>,
    open: Open,
    loops: Vec<ir::Label>,
    /// What has been made on the way here for one instruction, and may serve the next.
    shared: Vec<(Shared, Reg)>,
    /// The vectors that were put in the frame before the open loops, which take lanes from them.
    stashed: Vec<(Value, Mem)>,
    /// The constant that the current instruction last put in a register.
    constant: Option<(u64, Reg)>,
    /// Memory for use within one node.
    stash: Mem,
}

#[derive(Clone, Default)]
struct Selected {
    parts: Parts,
    /// The innermost loop around the definition.
    within: Option<ir::Label>,
    /// For a uniform integer, a vector of it that comes straight from memory.
    broadcast: Option<Reg>,
}

#[derive(Clone, Copy, PartialEq)]
enum Shared {
    /// One lane of an offset, sign-extended.
    Index(Value, usize),
    /// One part of a value, with the low halves of its words first and then the high halves.
    Halves(Value, usize),
    /// One part of a value, in a register even if it is constant.
    Part(Value, usize),
    /// Four lanes of a vector or a mask, moved to the start.
    Quad(Reg, usize),
}

/// How far back [`Selector::share`] looks.
const REMEMBERED: usize = 48;

/// The block being filled.
#[derive(Clone, Copy)]
struct Open {
    label: Label,
    first_node: usize,
    cold: bool,
}

impl<'a> Selector<'a> {
    fn region(&mut self, region: &[Statement]) {
        let known = self.shared.len();
        for statement in region {
            self.constant = None;
            match *statement {
                Statement::Inst(inst) => self.inst(&self.function.insts[inst]),
                Statement::Block(label, ref body) => {
                    let (end, cold) = (self.declare(label), self.open.cold);
                    self.region(body);
                    self.start(end, cold);
                }
                Statement::Loop(entry, ref body) => {
                    let label = self.function.jumps[entry].target;
                    let outer = self.stashed.len();
                    self.stash_before_loop(body);
                    self.loops.push(label);
                    let head = self.declare(label);
                    self.jump(entry);
                    self.start(head, self.open.cold);
                    self.region(body);
                    self.loops.pop();
                    self.stashed.truncate(outer);
                }
                Statement::If(condition, ref body) => self.branch(condition, body),
                Statement::Jump(jump) => self.jump(jump),
                Statement::Return => self.finish(Exit::Return),
            }
        }
        self.shared.truncate(known);
    }

    fn declare(&mut self, label: ir::Label) -> Label {
        let mut params = Vec::new();
        for &param in &self.function.labels[label].params {
            let size = self.size(param);
            let parts: Parts = (0..self.part_count(param)).map(|_| self.m.reg(size)).collect();
            params.extend_from_slice(&parts);
            self.bind(param, parts);
        }
        *self.labels[label].insert(self.m.labels.push(LabelData { params, block: 0 }))
    }

    fn branch(&mut self, condition: Value, body: &[Statement]) {
        let (flag, cold) = (self.flags(condition), self.open.cold);
        let [then, otherwise] = [(); 2].map(|()| self.m.labels.push(LabelData::default()));
        self.finish(Exit::Branch(flag, [then, otherwise]));
        let leaves = match *body {
            [Statement::Return] => true,
            [Statement::Jump(jump)] => self
                .loops
                .last()
                .is_some_and(|&innermost| self.labels[self.function.jumps[jump].target] < self.labels[innermost]),
            _ => false,
        };
        self.start(then, cold || leaves || self.legal.unlikely.contains(condition));
        self.region(body);
        self.start(otherwise, cold);
    }

    fn jump(&mut self, jump: Jump) {
        let (function, mut args) = (self.function, Vec::new());
        let jump = &function.jumps[jump];
        for (&param, &arg) in function.labels[jump.target].params.iter().zip(&jump.args) {
            for part in 0..self.part_count(param) {
                let reg = if self.is_general(param) { self.scalar(arg) } else { self.part(arg, part) };
                args.push(reg);
            }
        }
        self.finish(Exit::Jump(self.labels[jump.target].expect("the target is open"), args));
    }

    fn start(&mut self, label: Label, cold: bool) {
        self.m.labels[label].block = self.m.blocks.len();
        self.open = Open { label, first_node: self.m.nodes.len(), cold };
    }

    fn finish(&mut self, exit: Exit) {
        self.m.effect();
        let Open { label, first_node, cold } = self.open;
        self.m.blocks.push(Block { label, nodes: first_node..self.m.nodes.len(), exit, cold });
    }

    fn inst(&mut self, inst: &InstData) {
        let parts = match inst.op {
            Op::Load(access) => return self.load(inst, access),
            Op::Store(access) => return self.store(inst, access),
            Op::Atomic(op, access) => smallvec::smallvec![self.atomic(inst, op, access)],
            // The CPU keeps this order by itself, so only the scheduler has to be told.
            Op::Fence => return self.m.effect(),
            Op::Call => return self.call(inst),
            Op::Convert(conversion) => self.convert(conversion, inst.args[0], inst.result()),
            op if !op.is_lanewise() => self.cross_lane(inst),
            _ if self.is_general(inst.result()) => smallvec::smallvec![self.scalar_operation(inst)],
            Op::Select => self.blend(inst),
            Op::Compare(condition) => self.compare(condition, inst),
            _ if self.function.ty(inst.result()) == Type::Bool => self.mask_logic(inst),
            Op::Fma => self.fma(inst),
            _ => self.arithmetic(inst),
        };
        self.bind(inst.result(), parts);
    }

    fn call(&mut self, inst: &InstData) {
        let operands: SmallVec<[Reg; 5]> = inst.args.iter().map(|&arg| self.scalar(arg).sized(Size::Qword)).collect();
        for operand in operands {
            self.m.push(Code::Push_r64, args![operand]);
        }
        self.m.push(Code::Mov_r64_imm64, args![TEMP, Arg::Imm64(super::call::gate(self.isa))]);
        self.m.push(Code::Call_rm64, args![TEMP]);
        self.m.effect();
    }

    fn bind(&mut self, value: Value, parts: Parts) {
        self.values[value] = Selected { parts, within: self.loops.last().copied(), broadcast: None };
    }

    fn share(&mut self, key: Shared, make: impl FnOnce(&mut Self) -> Reg) -> Reg {
        if let Some(&(_, reg)) = self.shared.iter().rev().take(REMEMBERED).find(|&&(other, _)| other == key) {
            return reg;
        }
        let reg = make(self);
        self.shared.push((key, reg));
        reg
    }

    /// The operands of `value`, if `op` makes it.
    fn operands_of(&self, value: Value, op: Binary) -> Option<[Value; 2]> {
        self.function.producer(value).filter(|inst| inst.op == Op::Binary(op)).map(|inst| [inst.args[0], inst.args[1]])
    }

    /// Whether `value` was made in the current loop.
    fn is_local(&self, value: Value) -> bool {
        self.values[value].within == self.loops.last().copied()
    }

    /// The instruction that makes `value`, unless doing its work here would bring it into a loop.
    fn local_producer(&self, value: Value) -> Option<&'a InstData> {
        self.function.producer(value).filter(|_| self.is_local(value))
    }

    /// Whether `value` lives in a general register.
    fn is_general(&self, value: Value) -> bool {
        !(self.function.is_varying(value) || self.function.ty(value).is_float())
    }

    fn size(&self, value: Value) -> Size {
        match self.function.ty(value) {
            ty if self.is_general(value) => scalar::size_of(ty),
            Type::Bool => self.isa.mask(),
            _ => self.isa.full(),
        }
    }

    fn part_count(&self, value: Value) -> usize {
        if self.function.is_varying(value) { self.parts_of(self.function.ty(value)) } else { 1 }
    }

    /// How many parts a varying value of this type has.
    fn parts_of(&self, ty: Type) -> usize {
        self.function.lanes as usize / self.lanes_in_part(ty)
    }

    fn lanes_in_part(&self, ty: Type) -> usize {
        if ty.bits() == 64 { self.isa.lanes() / 2 } else { self.isa.lanes() }
    }
}
