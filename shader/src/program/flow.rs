//! The control flow of a function, arranged so that it can be written as nested blocks and loops.
//!
//! This follows Ramsey's "Beyond Relooper". Each header also counts as branching to its merge block and continue
//! target, so invocations reconverge exactly where the module says.

use rspirv::spirv::{LoopControl, Op, StorageClass};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Program;
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};

const MAX_CALL_DEPTH: usize = 128;

#[derive(Debug)]
pub(crate) struct Flow {
    /// In reverse postorder, so a loop runs from its header to just before its merge block.
    pub blocks: Vec<Block>,
    /// At most one block returns, and it is in no loop.
    pub returns_once: bool,
    cost: u32,
}

#[derive(Debug)]
pub(crate) struct Block {
    pub label: Id,
    pub exit: Exit,
    pub dominator: usize,
    /// Branches to it are jumps; any other block is written in place of its only branch.
    pub is_join: bool,
    /// The joins that this block immediately dominates, in order.
    pub joins: SmallVec<[usize; 2]>,
    pub heads: Option<Loop>,
    /// Roughly how many IR instructions it makes, with those of the functions that it calls.
    pub cost: u32,
    /// It has an index that, if constant, would keep a variable in registers or spare a bounds check.
    pub has_variable_index: bool,
}

/// Where a block goes: to indices of [`Flow::blocks`].
#[derive(Debug)]
pub(crate) enum Exit {
    Branch(usize),
    Conditional(Id, [usize; 2]),
    Switch {
        selector: Id,
        default: usize,
        cases: Vec<(usize, Vec<u64>)>,
    },
    /// Out of the function.
    Leave,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub merge: usize,
    /// The block that branches back, if one does.
    pub latch: Option<usize>,
    pub control: LoopControl,
    /// The results made inside that may be used outside.
    pub escaping: Vec<Id>,
}

/// The nearest block that dominates two.
fn common_dominator(blocks: &[Block], mut one: usize, mut other: usize) -> usize {
    while one != other {
        (one, other) = (blocks[one.max(other)].dominator, one.min(other));
    }
    one
}

impl Flow {
    /// The blocks that every whole iteration of a loop passes, in order.
    pub fn spine(&self, header: usize, latch: usize) -> Vec<usize> {
        let before = |&at: &usize| match self.blocks[at].dominator {
            _ if at <= header => None,
            // The header dominates the continue target by declaring it, so go by the real branches.
            dominator if dominator == header => {
                let sources = (header..at).filter(|&from| self.blocks[from].exit.targets().contains(&at));
                sources.reduce(|one, other| common_dominator(&self.blocks, one, other)).or(Some(header))
            }
            dominator => Some(dominator),
        };
        let mut spine: Vec<usize> = std::iter::successors(Some(latch), before).collect();
        spine.reverse();
        spine
    }
}

impl Loop {
    /// What a loop adds to the cost of its header, for the copies that it may become.
    pub const COST: u32 = 60;
}

impl Exit {
    pub fn targets(&self) -> SmallVec<[usize; 4]> {
        match self {
            Self::Branch(target) => [*target].into_iter().collect(),
            Self::Conditional(_, targets) => targets.iter().copied().collect(),
            Self::Switch { default, cases, .. } => cases.iter().map(|case| case.0).chain([*default]).collect(),
            Self::Leave => SmallVec::new(),
        }
    }
}

impl Program {
    pub fn flow(&self, function: Id) -> Result<&Flow> {
        self.flows.get(function).ok_or_else(|| malformed!("{function} is not a function"))
    }

    /// Analyses a function and those that it calls.
    pub(super) fn add_flow(&mut self, function: Id, callers: &mut Vec<Id>) -> Result<()> {
        if self.flows.get(function).is_some() {
            return Ok(());
        } else if callers.contains(&function) {
            return Err(malformed!("function {function} calls itself"));
        } else if callers.len() > MAX_CALL_DEPTH {
            return Err(unsupported!("calls nested more than {MAX_CALL_DEPTH} deep"));
        }
        let (module, labels) = (self.module.clone(), self.reverse_postorder(self.module.function(function)?.entry)?);
        callers.push(function);
        for &label in &labels {
            for call in module.block(label)?.filter(|instruction| instruction.op == Op::FunctionCall) {
                self.add_flow(call.id(0), callers)?;
            }
        }
        callers.pop();
        let flow = self.arrange(&labels)?;
        self.flows.insert(function, flow);
        Ok(())
    }

    /// The merge instruction of a block, if it has one, and its terminator.
    fn ending(&self, label: Id) -> Result<(Option<Instruction<'_>>, Instruction<'_>)> {
        let mut block = self.module.block(label)?;
        let terminator = block.next_back().expect("a block ends with its terminator");
        Ok((block.rfind(|merge| matches!(merge.op, Op::LoopMerge | Op::SelectionMerge)), terminator))
    }

    /// The merge block and continue target that a block declares, then the blocks that it branches to.
    fn successors(&self, label: Id) -> Result<SmallVec<[Id; 4]>> {
        let (merge, terminator) = self.ending(label)?;
        let declared =
            merge.into_iter().flat_map(|merge| merge.ids_from(0).take(1 + usize::from(merge.op == Op::LoopMerge)));
        let targets = self.exit(terminator, |label| label.0 as usize)?.targets();
        Ok(declared.chain(targets.into_iter().rev().map(|target| Id(target as u32))).collect())
    }

    fn exit(&self, terminator: Instruction, index: impl Fn(Id) -> usize) -> Result<Exit> {
        let target = |operand| index(terminator.id(operand));
        Ok(match terminator.op {
            Op::Branch => Exit::Branch(target(0)),
            Op::BranchConditional if target(1) == target(2) => Exit::Branch(target(1)),
            Op::BranchConditional => Exit::Conditional(terminator.id(0), [target(1), target(2)]),
            Op::Switch => {
                let (selector, default) = (terminator.id(0), target(1));
                let bits = self.scalar(self.module.type_of(selector))?.bits;
                let mut cases: Vec<(usize, Vec<u64>)> = Vec::new();
                for case in terminator.words_from(2).chunks_exact(bits.div_ceil(32) as usize + 1) {
                    let (target, high) = (index(Id(case[case.len() - 1])), u64::from(case[1]) << 32);
                    let literal = (u64::from(case[0]) | high) & u64::MAX >> (64 - bits);
                    match cases.iter_mut().find(|case| case.0 == target) {
                        Some(case) => case.1.push(literal),
                        None if target != default => cases.push((target, vec![literal])),
                        None => {}
                    }
                }
                Exit::Switch { selector, default, cases }
            }
            _ => Exit::Leave,
        })
    }

    fn reverse_postorder(&self, entry: Id) -> Result<Vec<Id>> {
        let (mut order, mut seen) = (Vec::new(), rustc_hash::FxHashSet::from_iter([entry]));
        let mut path = vec![(entry, self.successors(entry)?.into_iter())];
        while let Some((label, successors)) = path.last_mut() {
            match successors.find(|&successor| seen.insert(successor)) {
                Some(next) => path.push((next, self.successors(next)?.into_iter())),
                None => {
                    order.push(*label);
                    path.pop();
                }
            }
        }
        order.reverse();
        Ok(order)
    }

    fn arrange(&self, labels: &[Id]) -> Result<Flow> {
        let indices: FxHashMap<Id, usize> = labels.iter().copied().zip(0..).collect();
        let blocks = labels.iter().map(|&label| self.block(label, |label| indices[&label]));
        let mut blocks = blocks.collect::<Result<Vec<_>>>()?;
        let mut reached = vec![false; blocks.len()];
        for (from, &label) in labels.iter().enumerate() {
            for to in self.successors(label)?.iter().map(|label| indices[label]).filter(|&to| to > from) {
                let known = if reached[to] { blocks[to].dominator } else { from };
                blocks[to].dominator = common_dominator(&blocks, from, known);
                blocks[to].is_join |= std::mem::replace(&mut reached[to], true);
            }
            if let Some(merge) = self.ending(label)?.0 {
                blocks[indices[&merge.id(0)]].is_join = true;
            }
            for to in blocks[from].exit.targets().into_iter().filter(|&to| to <= from) {
                let header = blocks[to].heads.as_mut();
                header.ok_or_else(|| malformed!("{label} branches back to a block that heads no loop"))?.latch =
                    Some(from);
            }
            if from > 0 && blocks[from].is_join {
                let dominator = blocks[from].dominator;
                blocks[dominator].joins.push(from);
            }
        }
        let loops: Vec<_> =
            (0..).zip(&blocks).filter_map(|(at, block)| Some(at..block.heads.as_ref()?.merge)).collect();
        if !loops.is_empty() {
            self.find_escaping(&mut blocks, &loops)?;
        }
        let returns = |&at: &usize| self.ending(labels[at]).is_ok_and(|ending| ending.1.op == Op::ReturnValue);
        let returns: Vec<usize> = (0..blocks.len()).filter(returns).collect();
        let returns_once = returns.len() <= 1 && !returns.iter().any(|at| loops.iter().any(|body| body.contains(at)));
        let cost = blocks.iter().fold(0, |sum, block| block.cost.saturating_add(sum));
        Ok(Flow { blocks, returns_once, cost })
    }

    fn block(&self, label: Id, index: impl Fn(Id) -> usize) -> Result<Block> {
        let (merge, terminator) = self.ending(label)?;
        let heads = merge.filter(|merge| merge.op == Op::LoopMerge).map(|merge| Loop {
            merge: index(merge.id(0)),
            latch: None,
            control: LoopControl::from_bits_truncate(merge.word(2)),
            escaping: Vec::new(),
        });
        let instructions = self.module.block(label)?;
        let cost = instructions.clone().fold(0, |sum, instruction| self.cost(instruction).saturating_add(sum));
        let has_variable_index = instructions.into_iter().any(|instruction| self.has_variable_index(instruction));
        let exit = self.exit(terminator, index)?;
        Ok(Block { label, exit, dominator: 0, is_join: false, joins: SmallVec::new(), heads, cost, has_variable_index })
    }

    fn cost(&self, instruction: Instruction) -> u32 {
        let scalars = self.ty(instruction.result_type).map_or(1, |ty| ty.scalars);
        match instruction.op {
            Op::FunctionCall => self.flow(instruction.id(0)).map_or(0, |flow| flow.cost),
            Op::Load | Op::Store | Op::Variable | Op::Phi | Op::Branch | Op::SelectionMerge => 0,
            Op::CompositeConstruct | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle => 0,
            Op::ExtInst | Op::Dot | Op::MatrixTimesVector | Op::VectorTimesMatrix | Op::MatrixTimesMatrix => {
                scalars.saturating_mul(5)
            }
            Op::LoopMerge => Loop::COST,
            Op::ControlBarrier => 100,
            op if (Op::ImageSampleImplicitLod..=Op::ImageWrite).contains(&op) => 200,
            op if (Op::AtomicLoad..=Op::AtomicXor).contains(&op) => 20,
            _ => scalars,
        }
    }

    fn has_variable_index(&self, instruction: Instruction) -> bool {
        use StorageClass::{Function, Input, Output, Private, Workgroup};
        matches!(instruction.op, Op::AccessChain | Op::InBoundsAccessChain)
            && self
                .pointer_type(instruction.result_type)
                .is_ok_and(|to| matches!(to.class, Function | Private | Input | Output | Workgroup))
            && instruction.ids_from(1).any(|index| !self.is_constant(index))
    }

    /// A literal that happens to equal an id may count as a use, which does no harm.
    fn find_escaping(&self, blocks: &mut [Block], loops: &[std::ops::Range<usize>]) -> Result<()> {
        let mut homes = FxHashMap::default();
        for (at, block) in blocks.iter().enumerate().filter(|(at, _)| loops.iter().any(|body| body.contains(at))) {
            homes.extend(self.module.block(block.label)?.map(|instruction| (instruction.result, at)));
        }
        homes.remove(&Id::default());
        for user in 0..blocks.len() {
            for id in self.module.block(blocks[user].label)?.flat_map(Instruction::likely_ids) {
                let Some(home) = homes.get(&id).filter(|&&home| home != user) else { continue };
                for body in loops.iter().filter(|body| body.contains(home) && !body.contains(&user)) {
                    let escaping = &mut blocks[body.start].heads.as_mut().expect("it heads a loop").escaping;
                    if !escaping.contains(&id) {
                        escaping.push(id);
                    }
                }
            }
        }
        Ok(())
    }
}
