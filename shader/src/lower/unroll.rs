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
use crate::program::{Exit, Flow, Loop, TypeKind};

/// The most that all copies together may cost, in rough IR instructions.
const BUDGET: u32 = 200;
/// The same, where unrolling was asked for or keeps an array in registers.
const GENEROUS_BUDGET: u32 = 1200;
const MAX_ITERATIONS: u32 = 32;
/// A shader that has grown to this many instructions unrolls no more.
const LARGE_SHADER: u32 = 50_000;

/// The constant, if any, of the results and variables that a forecast has met.
type Known = FxHashMap<Id, Option<Value>>;

impl Lowerer<'_> {
    /// Zero for a loop that should stay one. The last copy may hold only the test that ends the loop.
    pub fn copies_to_unroll(&self, flow: &Flow, header: usize, shape: &Loop) -> Result<u32> {
        let Some(body) = flow.blocks.get(header..shape.merge) else { return Ok(0) };
        let is_closed = flow.blocks[shape.merge].dominator == header
            && body.iter().flat_map(|block| block.exit.targets()).all(|to| (header..=shape.merge).contains(&to));
        let can_carry = |&id: &Id| {
            self.program.ty(self.type_of(id)).is_ok_and(|ty| ty.scalars > 0 && !matches!(ty.kind, TypeKind::Pointer(_)))
        };
        if !is_closed || !shape.escaping.iter().all(can_carry) {
            return Ok(0);
        }
        let Some(latch) = shape.latch else { return Ok(1) };
        if shape.control.contains(LoopControl::DONT_UNROLL) || self.effort.instructions > LARGE_SHADER {
            return Ok(0);
        }
        let is_wanted = shape.control.contains(LoopControl::UNROLL) || body.iter().any(|block| block.indexes_local);
        let budget = if is_wanted { GENEROUS_BUDGET } else { BUDGET };
        let budget = budget.min(2 * GENEROUS_BUDGET / (self.effort.extra_copies + 1));
        let cost = body.iter().fold(0, |sum, block| block.cost.saturating_add(sum)).saturating_sub(Loop::COST);
        let mut spine = vec![latch];
        while let Some(&at) = spine.last().filter(|&&at| at > header) {
            spine.push(flow.blocks[at].dominator);
        }
        spine.reverse();
        self.forecast(flow, &spine, shape.merge, (budget / cost.max(1)).clamp(1, MAX_ITERATIONS) + 1)
    }

    /// The iteration in which the loop ends, or zero if that is unknown or after `limit`.
    fn forecast(&self, flow: &Flow, spine: &[usize], merge: usize, limit: u32) -> Result<u32> {
        let (header, latch) = (flow.blocks[spine[0]].label, flow.blocks[spine[spine.len() - 1]].label);
        let phis = || Ok(self.program.module.block(header)?.filter(|phi| phi.op == Op::Phi));
        let leaves = |to: usize| to == merge || matches!(flow.blocks[to].exit, Exit::Branch(next) if next == merge);
        let mut known = Known::default();
        known
            .extend(phis()?.map(|phi| (phi.result, self.receive(phi.result).and_then(|item| self.constant_of(&item)))));
        for iteration in 1..=limit {
            let mut has_known_test = false;
            for block in spine.iter().map(|&at| &flow.blocks[at]) {
                for instruction in self.program.module.block(block.label)? {
                    if instruction.op != Op::Phi || block.label != header {
                        self.foresee(instruction, &mut known);
                    }
                }
                if let Exit::Conditional(condition, targets) = block.exit
                    && let Some(bits) = self.known(condition, &known).and_then(|value| self.b.as_constant(value))
                {
                    if leaves(targets[usize::from(bits == 0)]) {
                        return Ok(iteration);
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
        Ok(0)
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
