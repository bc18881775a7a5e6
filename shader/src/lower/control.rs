//! Calls, branches and loops.

use rspirv::spirv::Op;
use softlane_ir::{Address, Label, Location, Type};

use super::Lowerer;
use super::item::Item;
use super::number::bits_type;
use crate::error::{Result, malformed, unsupported};
use crate::module::{Id, Instruction};
use crate::program::{Exit, Flow, Loop};

const MAX_DEPTH: u32 = 400;
const MAX_INSTRUCTIONS: u32 = 1 << 22;

/// How much lowering is under way, which inlining and unrolling can multiply.
#[derive(Default)]
pub struct Effort {
    depth: u32,
    pub instructions: u32,
    /// How many times the unrolled loops around the current code repeat it; zero outside any.
    pub growth: u32,
}

/// One call of a function.
struct Frame<'a> {
    function: Id,
    flow: &'a Flow,
    /// For each block, where a forward branch to it goes, and where a backward one does.
    forward: Vec<Option<Label>>,
    backward: Vec<Option<Label>>,
    unrolling: Vec<&'a Loop>,
    end: Label,
    result: Option<Item<'a>>,
}

/// The block to be written next, at the builder's position.
type Next = Option<usize>;

impl<'a> Lowerer<'a> {
    /// Inlines a function, and gives its result if it has one.
    pub fn call(&mut self, function: Id, arguments: Vec<Item<'a>>) -> Result<Option<Item<'a>>> {
        let parameters = &self.program.module.function(function)?.parameters;
        if parameters.len() != arguments.len() {
            return Err(malformed!("function {function} takes {} arguments", parameters.len()));
        }
        parameters.iter().zip(arguments).try_for_each(|(&parameter, argument)| self.define(parameter, argument))?;
        let (flow, end) = (self.program.flow(function)?, self.b.open_block());
        let (forward, backward) = (vec![None; flow.blocks.len()], vec![None; flow.blocks.len()]);
        let mut frame = Frame { function, flow, forward, backward, unrolling: Vec::new(), end, result: None };
        self.run(&mut frame, Some(0))?;
        self.b.close();
        Ok(frame.result.or_else(|| self.receive(function)))
    }

    /// Writes a block and all that it dominates.
    fn run(&mut self, frame: &mut Frame<'a>, mut next: Next) -> Result<()> {
        self.effort.depth += 1;
        if self.effort.depth > MAX_DEPTH {
            return Err(unsupported!("control flow nested more than {MAX_DEPTH} deep"));
        }
        while let Some(at) = next {
            let block = &frame.flow.blocks[at];
            next = match &block.heads {
                Some(shape) => self.repeat(frame, at, shape)?,
                None => self.with_joins(frame, &block.joins, |this, frame| this.block(frame, at))?,
            };
        }
        self.effort.depth -= 1;
        Ok(())
    }

    /// Writes `body`, then each join but the last, such that earlier code can jump to each.
    fn with_joins(
        &mut self,
        frame: &mut Frame<'a>,
        joins: &[usize],
        body: impl FnOnce(&mut Self, &mut Frame<'a>) -> Result<Next>,
    ) -> Result<Next> {
        for &join in joins.iter().rev() {
            frame.forward[join] = Some(self.b.open_block());
        }
        let mut next = body(self, frame)?;
        for &join in joins {
            self.run(frame, next)?;
            self.b.close();
            frame.forward[join] = None;
            next = self.b.is_reachable().then_some(join);
        }
        Ok(next)
    }

    /// Writes a loop. Copies of its body come first if it looks short; whatever they leave to do stays a loop.
    fn repeat(&mut self, frame: &mut Frame<'a>, header: usize, shape: &'a Loop) -> Result<Next> {
        let (b, block) = (self.b, &frame.flow.blocks[header]);
        let (inside, outside) = block.joins.split_at(block.joins.partition_point(|&join| join < shape.merge));
        let iteration = |this: &mut Self, frame: &mut Frame<'a>, again: Label| {
            frame.backward[header] = Some(again);
            let next = this.with_joins(frame, inside, |this, frame| this.block(frame, header))?;
            this.run(frame, next)?;
            frame.backward[header] = None;
            b.close();
            Ok(())
        };
        let (copies, growth) =
            self.unrolling(frame.flow, header, shape)?.map_or((0, 1), |plan| (plan.copies, plan.growth));
        let next = self.with_joins(frame, outside, |this, frame| {
            this.note(|survey| survey.open_loop());
            this.probe_loop_entry(frame.flow, header, shape.merge);
            let outer = this.effort.growth;
            this.effort.growth = growth.saturating_mul(outer.max(1));
            frame.unrolling.extend((copies > 0).then_some(shape));
            for _ in (0..copies).take_while(|_| b.is_reachable()) {
                this.probe_iteration();
                iteration(this, frame, b.open_block())?;
            }
            if b.is_reachable() {
                let (frozen, again) = (this.freeze_locals(block.label), b.open_loop());
                let cancelled = b.load(Type::I32, Address::new(this.bindings.cancel_flag(b)).all_lanes_valid());
                this.probe_iteration();
                b.open_if(b.ne(cancelled, 0));
                this.probe_cancel();
                b.exit();
                b.close();
                iteration(this, frame, again)?;
                this.thaw_locals(&frozen);
            }
            this.effort.growth = outer;
            this.probe_loop_exit();
            this.note(|survey| survey.close_loop(block.label));
            Ok(None)
        })?;
        if copies > 0 {
            frame.unrolling.pop();
            for &id in &shape.escaping {
                self.receive(id).into_iter().for_each(|item| self.items.insert(id, item));
            }
        }
        Ok(next)
    }

    fn block(&mut self, frame: &mut Frame<'a>, at: usize) -> Result<Next> {
        let mut instructions = self.program.module.block(frame.flow.blocks[at].label)?;
        let terminator = instructions.next_back().expect("a block ends with its terminator");
        for instruction in instructions {
            self.start(instruction)?;
            let done = if instruction.op == Op::Phi { self.phi(instruction) } else { self.instruction(instruction) };
            done.map_err(|error| error.at(instruction))?;
            self.probe_result(instruction);
            if !self.b.is_reachable() {
                return Ok(None);
            }
        }
        self.start(terminator)?;
        self.exit(frame, at, terminator).map_err(|error| error.at(terminator))
    }

    fn start(&mut self, instruction: Instruction) -> Result<()> {
        self.b.set_location(Location(instruction.offset));
        self.instruction = instruction.offset;
        self.probe_instruction(instruction);
        self.effort.instructions += 1;
        if self.effort.instructions > MAX_INSTRUCTIONS {
            return Err(unsupported!("more than {MAX_INSTRUCTIONS} instructions after inlining"));
        }
        Ok(())
    }

    fn phi(&mut self, phi: Instruction) -> Result<()> {
        let item = match phi.operands {
            &[only, _] => self.item(Id(only))?,
            _ => self.receive(phi.result).ok_or_else(|| malformed!("no branch gives the phi a value"))?,
        };
        self.define(phi.result, item)
    }

    fn exit(&mut self, frame: &mut Frame<'a>, at: usize, terminator: Instruction) -> Result<Next> {
        let b = self.b;
        let branch_if = |this: &mut Self, frame: &mut Frame<'a>, condition, target| {
            if b.is_reachable() && b.as_constant(condition) != Some(0) {
                b.open_if(condition);
                let next = this.branch(frame, at, target)?;
                this.run(frame, next)?;
                b.close();
            }
            Ok(())
        };
        let otherwise = match frame.flow.blocks[at].exit {
            Exit::Branch(target) => target,
            Exit::Conditional(condition, [yes, no]) => {
                let condition = self.single(condition, Type::Bool)?;
                let jumps = |target: usize| target <= at || frame.flow.blocks[target].is_join;
                // A loop's test leaves the rest of its body outside the `if`.
                let leaves = jumps(no) && !jumps(yes) && !frame.flow.blocks[at].joins.contains(&no)
                    || frame.flow.blocks[at].heads.as_ref().is_some_and(|shape| shape.merge == no);
                let (condition, first, second) =
                    if leaves { (b.not(condition), no, yes) } else { (condition, yes, no) };
                branch_if(self, frame, condition, first)?;
                second
            }
            Exit::Switch { selector, default, ref cases } => {
                let selector = self.single(selector, bits_type(self.scalar_of(selector)?))?;
                for (target, literals) in cases {
                    let taken =
                        literals.iter().fold(b.value(false), |any, &literal| b.or(any, b.eq(selector, literal)));
                    branch_if(self, frame, taken, *target)?;
                }
                default
            }
            Exit::Leave => return self.leave(frame, terminator).map(|()| None),
        };
        if b.is_reachable() { self.branch(frame, at, otherwise) } else { Ok(None) }
    }

    fn branch(&mut self, frame: &Frame<'a>, from: usize, to: usize) -> Result<Next> {
        let (source, target) = (frame.flow.blocks[from].label, &frame.flow.blocks[to]);
        let leading =
            self.program.module.block(target.label)?.take_while(|first| matches!(first.op, Op::Phi | Op::ExtInst));
        for phi in leading.filter(|phi| phi.op == Op::Phi && phi.operands.len() > 2) {
            let value = match phi.operands.chunks_exact(2).find(|pair| pair[1] == source.0) {
                Some(pair) => self.data(Id(pair[0]))?,
                None => self.zeros(phi.result_type)?,
            };
            self.carry(phi.result, &value)?;
        }
        if to > from && !target.is_join {
            return Ok(Some(to));
        }
        // Each copy of an unrolled body makes its own results, so those that are used later must be merged.
        for &id in frame.unrolling.iter().filter(|shape| shape.merge == to).flat_map(|shape| &shape.escaping) {
            if self.items.get(id).is_some() {
                self.carry(id, &self.data(id)?)?;
            }
        }
        let label = if to > from { frame.forward[to] } else { frame.backward[to] };
        self.b.jump(label.ok_or_else(|| malformed!("the branch to {} is not structured", target.label))?);
        Ok(None)
    }

    fn leave(&mut self, frame: &mut Frame<'a>, terminator: Instruction) -> Result<()> {
        if terminator.op == Op::ReturnValue {
            self.probe_return(frame.function, terminator.id(0), frame.flow.returns_once);
        }
        match terminator.op {
            Op::Return => {}
            Op::ReturnValue if frame.flow.returns_once => frame.result = Some(self.item(terminator.id(0))?),
            Op::ReturnValue => self.carry(frame.function, &self.data(terminator.id(0))?)?,
            Op::Kill | Op::TerminateInvocation => self.terminate(),
            Op::Unreachable => self.b.jump(self.end),
            _ => return Err(unsupported!("this instruction")),
        }
        self.b.jump(frame.end);
        Ok(())
    }
}
