//! Decides how many copies of a loop's body to write.
//!
//! Any number is correct, since the copies keep their tests and a loop follows them if it is still needed. So the count
//! is only a forecast: it runs the blocks that every iteration passes, on whatever is constant in them.

use rspirv::spirv::{LoopControl, Op};
use rustc_hash::FxHashMap;
use softlane_ir::Value;

use super::item::Item;
use super::{Lowerer, arithmetic};
use crate::error::Result;
use crate::module::{Id, Instruction};
use crate::program::{Block, Exit, Flow, Loop, TypeKind};

/// The most that unrolling may add to the code, in rough IR instructions.
const BUDGET: u32 = 200;
/// The same, where unrolling was asked for or makes indices constant.
const GENEROUS_BUDGET: u32 = 1200;
const MAX_ITERATIONS: u32 = 32;
/// A shader that has grown to this many instructions unrolls no more.
const LARGE_SHADER: u32 = 50_000;

/// The constant, if any, of the results and variables that a forecast has met.
type Known = FxHashMap<Id, Option<Value>>;

#[derive(Clone, Copy)]
pub struct Unrolling {
    /// The last may hold only the test that ends the loop.
    pub copies: u32,
    /// How many times as long the code becomes.
    pub growth: u32,
}

impl Lowerer<'_> {
    /// Nothing, for a loop that should stay one.
    pub fn unrolling(&self, flow: &Flow, header: usize, shape: &Loop) -> Result<Option<Unrolling>> {
        let Some(body) = flow.blocks.get(header..shape.merge) else { return Ok(None) };
        let is_closed = flow.blocks[shape.merge].dominator == header
            && body.iter().flat_map(|block| block.exit.targets()).all(|to| (header..=shape.merge).contains(&to));
        let can_carry = |&id: &Id| {
            self.program.ty(self.type_of(id)).is_ok_and(|ty| ty.scalars > 0 && !matches!(ty.kind, TypeKind::Pointer(_)))
        };
        if !is_closed || !shape.escaping.iter().all(can_carry) {
            return Ok(None);
        }
        let Some(latch) = shape.latch else { return Ok(Some(Unrolling { copies: 1, growth: 1 })) };
        if shape.control.contains(LoopControl::DONT_UNROLL) || self.effort.instructions > LARGE_SHADER {
            return Ok(None);
        }
        let is_wanted =
            shape.control.contains(LoopControl::UNROLL) || body.iter().any(|block| block.has_variable_index);
        let budget = if is_wanted { GENEROUS_BUDGET } else { BUDGET };
        let budget = budget.min(2 * GENEROUS_BUDGET / self.effort.growth.max(1));
        let cost_of = |blocks: &[Block]| {
            blocks.iter().fold(0, |sum, block| block.cost.saturating_add(sum)).saturating_sub(Loop::COST).max(1)
        };
        let cost = cost_of(body);
        let spine = flow.spine(header, latch);
        let limit = (budget / cost + 1).min(MAX_ITERATIONS) + 1;
        Ok(self.forecast(flow, &spine, shape.merge, limit)?.and_then(|(copies, last)| {
            let total =
                cost.saturating_mul(copies - 1).saturating_add(cost_of(body.get(..=last.checked_sub(header)?)?));
            (total <= cost.saturating_add(budget)).then_some(Unrolling { copies, growth: (total / cost).max(1) })
        }))
    }

    /// The iteration and the block in which the loop ends, unless that is unknown or after `limit`.
    fn forecast(&self, flow: &Flow, spine: &[usize], merge: usize, limit: u32) -> Result<Option<(u32, usize)>> {
        let (header, latch) = (flow.blocks[spine[0]].label, flow.blocks[spine[spine.len() - 1]].label);
        let phis = || Ok(self.program.module.block(header)?.filter(|phi| phi.op == Op::Phi));
        let leaves = |to: usize| to == merge || matches!(flow.blocks[to].exit, Exit::Branch(next) if next == merge);
        let first = |phi: Instruction| (phi.result, self.receive(phi.result).and_then(|item| self.constant_of(&item)));
        let mut known: Known = phis()?.map(first).collect();
        let mut unsteady = Vec::new();
        for at in (spine[0]..merge).filter(|at| spine.binary_search(at).is_err()) {
            let stores = self.program.module.block(flow.blocks[at].label)?.filter(|store| store.op == Op::Store);
            unsteady.extend(stores.map(|store| store.id(0)));
        }
        for iteration in 1..=limit {
            if iteration > 1 {
                known.extend(unsteady.iter().map(|&variable| (variable, None)));
            }
            let mut has_known_test = false;
            for (at, block) in spine.iter().map(|&at| (at, &flow.blocks[at])) {
                for instruction in self.program.module.block(block.label)? {
                    if instruction.op != Op::Phi || block.label != header {
                        self.foresee(instruction, &mut known);
                    }
                }
                if let Exit::Conditional(condition, targets) = block.exit
                    && let Some(bits) = self.known(condition, &known).and_then(|value| self.b.as_constant(value))
                {
                    if leaves(targets[usize::from(bits == 0)]) {
                        return Ok(Some((iteration, at)));
                    }
                    has_known_test |= targets.into_iter().any(leaves);
                }
            }
            if !has_known_test {
                break;
            }
            let next = |phi: Instruction| {
                let pair = phi.operands.chunks_exact(2).find(|pair| pair[1] == latch.0);
                (phi.result, pair.and_then(|pair| self.known(Id(pair[0]), &known)))
            };
            let next: Vec<_> = phis()?.map(next).collect();
            known.extend(next);
        }
        Ok(None)
    }

    fn foresee(&self, instruction: Instruction, known: &mut Known) {
        let (first, second) = (instruction.id(0), instruction.id(1));
        let (id, value) = match instruction.op {
            Op::Store => (first, self.known(second, known)),
            Op::Load => (instruction.result, known.get(&first).copied().unwrap_or_else(|| self.peek_local(first))),
            Op::Bitcast if self.scalar_of(first).is_ok_and(super::number::is_integer) => {
                (instruction.result, self.known(first, known))
            }
            op if (Op::IAdd..=Op::BitwiseAnd).contains(&op) => {
                let operands = self.known(first, known).zip(self.known(second, known));
                let apply = |(x, y)| arithmetic::binary(self.b, op, self.scalar_of(first).ok()?, x, y);
                (instruction.result, operands.and_then(apply))
            }
            _ => (instruction.result, None),
        };
        known.insert(id, value.filter(|&value| self.b.as_constant(value).is_some()));
    }

    fn known(&self, id: Id, known: &Known) -> Option<Value> {
        known.get(&id).copied().unwrap_or_else(|| self.constant_of(&self.item(id).ok()?))
    }

    fn constant_of(&self, item: &Item) -> Option<Value> {
        match item {
            Item::Data(value) if value.len() == 1 => self.b.as_constant(value[0]).map(|_| value[0]),
            _ => None,
        }
    }
}
