//! Drops the nodes that nothing needs, and has regalloc2 give the rest their registers.

use regalloc2::{
    Algorithm, Block, Inst, InstRange, MachineEnv, Operand, OperandKind, Output, PReg, PRegSet, RegAllocError,
    RegClass, RegallocOptions, VReg,
};
use smallvec::SmallVec;

use super::machine::{Arg, Base, Exit, GENERAL, Index, MASK, Machine, Node, VECTOR};

/// The unit of spill slots, in bytes.
pub const SLOT: usize = 8;

/// The live nodes of a [`Machine`], in regalloc2's terms.
pub struct Graph<'a> {
    pub machine: &'a Machine,
    /// Each instruction's node, and where its operands are.
    insts: Vec<(&'a Node, std::ops::Range<usize>)>,
    operands: Vec<Operand>,
    blocks: Vec<Links>,
    /// For each instruction that ends a block, whether it returns.
    returns: Vec<Option<bool>>,
}

struct Links {
    insts: InstRange,
    successors: SmallVec<[Block; 2]>,
    predecessors: SmallVec<[Block; 2]>,
}

impl<'a> Graph<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        // Definitions come before their uses, so one backward pass finds all that is needed.
        let mut needed = vec![false; machine.registers];
        let (mut insts, mut operands, mut lengths) = (Vec::new(), Vec::new(), Vec::new());
        for block in machine.blocks.iter().rev() {
            if let Exit::Jump(_, args) = &block.exit {
                args.iter().for_each(|arg| needed[arg.vreg()] = true);
            }
            let before = insts.len();
            for node in machine.nodes[block.nodes.clone()].iter().rev() {
                let is_needed = |operand: &Operand| operand.kind() == OperandKind::Def && needed[operand.vreg().vreg()];
                if node.effect || node.operands.iter().any(is_needed) {
                    let start = operands.len();
                    collect_operands(machine, node, &mut operands);
                    operands[start..].iter().for_each(|operand| needed[operand.vreg().vreg()] = true);
                    insts.push((node, start..operands.len()));
                }
            }
            lengths.push(insts.len() - before);
        }
        insts.reverse();

        let (mut blocks, mut returns) = (Vec::new(), Vec::new());
        for (block, length) in machine.blocks.iter().zip(lengths.into_iter().rev()) {
            let start = returns.len();
            returns.resize(start + length - 1, None);
            returns.push(Some(matches!(block.exit, Exit::Return)));
            let targets = match &block.exit {
                Exit::Jump(label, _) => std::slice::from_ref(label),
                Exit::Branch(_, labels) => labels,
                Exit::Return => &[][..],
            };
            blocks.push(Links {
                insts: InstRange::new(Inst::new(start), Inst::new(returns.len())),
                successors: targets.iter().map(|&label| Block::new(machine.labels[label].block)).collect(),
                predecessors: SmallVec::new(),
            });
        }
        for index in 0..blocks.len() {
            for successor in blocks[index].successors.clone() {
                blocks[successor.index()].predecessors.push(Block::new(index));
            }
        }
        Self { machine, insts, operands, blocks, returns }
    }

    pub fn node(&self, inst: Inst) -> &'a Node {
        self.insts[inst.index()].0
    }

    pub fn allocate(&self) -> Result<Output, RegAllocError> {
        let set = |class, numbers: &mut dyn Iterator<Item = usize>| numbers.map(|at| PReg::new(at, class)).collect();
        let vectors = self.machine.isa.vector_registers();
        let environment = MachineEnv {
            preferred_regs_by_class: [
                set(GENERAL, &mut [1, 2, 6, 7, 8, 9, 10, 11].into_iter()),
                set(VECTOR, &mut (0..vectors)),
                set(MASK, &mut (1..8)),
            ],
            non_preferred_regs_by_class: [
                set(GENERAL, &mut CALLEE_SAVED.into_iter()),
                PRegSet::empty(),
                PRegSet::empty(),
            ],
            scratch_by_class: [None; 3],
            fixed_stack_slots: Vec::new(),
        };
        let options =
            RegallocOptions { verbose_log: false, validate_ssa: cfg!(debug_assertions), algorithm: Algorithm::Ion };
        regalloc2::run(self, &environment, &options)
    }
}

/// `rbx` and `r12` to `r15`.
pub const CALLEE_SAVED: [usize; 5] = [3, 12, 13, 14, 15];

/// Appends one operand for each register that `node` names.
fn collect_operands(machine: &Machine, node: &Node, operands: &mut Vec<Operand>) {
    let start = operands.len();
    operands.extend(&node.operands);
    let mut add = |new: Operand| match operands[start..].iter_mut().find(|old| old.vreg() == new.vreg()) {
        Some(old) if *old == Operand::any_use(new.vreg()) => *old = new,
        Some(_) => {}
        None => operands.push(new),
    };
    for inst in machine.insts(node) {
        for arg in inst.args.iter().copied().chain(inst.mask.map(Arg::Reg)) {
            match arg {
                Arg::Reg(reg) => add(Operand::reg_use(reg.id)),
                Arg::Spillable(reg) => add(Operand::any_use(reg.id)),
                Arg::Mem(mem) | Arg::Broadcast(mem) => {
                    if let Base::Reg(reg) = mem.base {
                        add(Operand::reg_use(reg.id));
                    }
                    if let Index::Reg(reg) = mem.index {
                        add(Operand::reg_use(reg.id));
                    }
                }
                _ => {}
            }
        }
    }
}

impl regalloc2::Function for Graph<'_> {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        self.blocks[block.index()].insts
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.machine.labels[self.machine.blocks[block.index()].label].params
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.returns[inst.index()] == Some(true)
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.returns[inst.index()] == Some(false)
    }

    fn branch_blockparams(&self, block: Block, _: Inst, _: usize) -> &[VReg] {
        match &self.machine.blocks[block.index()].exit {
            Exit::Jump(_, args) => args,
            _ => &[],
        }
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst.index()].1.clone()]
    }

    fn inst_clobbers(&self, _: Inst) -> PRegSet {
        PRegSet::empty()
    }

    fn num_vregs(&self) -> usize {
        self.machine.registers
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.machine.isa.bytes() / SLOT } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.machine.blocks[block.index()].cold
    }
}
