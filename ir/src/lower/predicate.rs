//! Replaces branches that lanes disagree on with masks.
//!
//! The lanes that jump to a divergent label are parked there: their arguments are blended into its parameters, and
//! they leave the mask. Control itself goes on with the next lanes that wait, at the innermost *rejoin* point.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::memory::{self, Lanes};
use super::rebuild::Rebuild;
use super::shape::Shapes;
use super::uniformity::Divergence;
use crate::{Binary, Builder, Function, InstData, Jump, Label, Op, Pattern, Statement, Type, Unary, Value, Var, walk};

/// Code that costs less than this runs even if no lane needs it, since a branch may be mispredicted.
const WORTH_SKIPPING: usize = 14;

pub fn run(old: &Function, divergence: &Divergence) -> Function {
    let b = Builder::like(old);
    let (mut reads_neighbours, mut read) = (false, EntitySet::with_capacity(old.values.len()));
    walk(&old.body, &mut |statement| {
        read.extend(old.operands(statement).iter().copied());
        reads_neighbours |=
            matches!(statement, Statement::Inst(inst) if matches!(old.insts[*inst].op, Op::QuadSwizzle(_)));
    });
    Predicator {
        copy: Rebuild::new(old, &b),
        divergence,
        shapes: Shapes::new(old, divergence),
        reads_neighbours,
        read,
        mask: b.var(true),
        may_be_empty: false,
        rejoins: Vec::new(),
        loops: 0,
        targets: SecondaryMap::new(),
    }
    .region(&old.body);
    b.finish()
}

struct Predicator<'a> {
    copy: Rebuild<'a>,
    divergence: &'a Divergence,
    shapes: Shapes<'a>,
    reads_neighbours: bool,
    /// The old values that anything reads.
    read: EntitySet<Value>,
    mask: Var,
    may_be_empty: bool,
    rejoins: Vec<Label>,
    /// How many loops are open.
    loops: u32,
    targets: SecondaryMap<Label, Option<Target>>,
}

#[derive(Clone, Copy)]
enum Target {
    Block(Label),
    Loop(Label),
    Divergent {
        arrived: Var,
        /// The loop depth at which the next jump may overwrite every lane of the parameters.
        overwrite_at: Option<u32>,
    },
}

impl Predicator<'_> {
    fn region(&mut self, region: &[Statement]) {
        let (old, b) = (self.copy.old, self.copy.b);
        for (index, statement) in region.iter().enumerate() {
            if !b.is_reachable() {
                return;
            }
            match statement {
                Statement::Inst(inst) => self.inst(&old.insts[*inst]),
                Statement::Block(label, body) => self.block(*label, body),
                Statement::Loop(entry, body) => self.repeat(*entry, body),
                Statement::If(condition, body) if old.is_varying(*condition) => self.varying_if(*condition, body),
                Statement::If(condition, body) => {
                    let may_be_empty = self.may_be_empty;
                    b.open_if(self.copy.value(*condition));
                    self.region(body);
                    b.close();
                    self.may_be_empty = may_be_empty;
                }
                Statement::Jump(jump) => self.jump(*jump),
                Statement::Return => {
                    self.skip_if_empty();
                    b.exit();
                }
            }
            if self.may_be_empty && statement.body().is_some() && self.is_worth_skipping(&region[index + 1..]) {
                self.skip_if_empty();
            }
        }
    }

    fn inst(&mut self, inst: &InstData) {
        let b = self.copy.b;
        match inst.op {
            Op::Active => self.copy.bind(inst.results(), [b.get(self.mask)]),
            Op::Batch | Op::Barrier if b.batches() == 1 => self.copy.bind(inst.results(), [b.zero(Type::I32)]),
            Op::Permute if !self.copy.old.is_varying(inst.args[1]) => {
                self.copy
                    .bind(inst.results(), [b.extract(self.copy.value(inst.args[0]), self.copy.value(inst.args[1]))]);
            }
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                let is_read = inst.results().any(|result| self.read.contains(result));
                let (is_in_loop, reads_neighbours) = (self.loops > 0, self.reads_neighbours);
                let lanes = Lanes {
                    is_in_loop,
                    reads_neighbours,
                    mask: b.get(self.mask),
                    may_be_empty: self.may_be_empty,
                    is_read,
                };
                let results = memory::lower(&self.copy, &self.shapes, inst, access, lanes);
                self.copy.bind(inst.results(), results);
            }
            _ => self.copy.copy(inst),
        }
    }

    fn varying_if(&mut self, condition: Value, body: &[Statement]) {
        let (b, condition) = (self.copy.b, self.copy.value(condition));
        let outer = b.get(self.mask);
        let inner = b.and(outer, condition);
        if let [Statement::Return] = body {
            return b.exit_if(b.any(inner));
        }
        b.set(self.mask, inner);
        self.may_be_empty = true;
        self.rejoin_after(|this| {
            if this.is_worth_skipping(body) {
                this.skip_if_empty();
            }
            this.region(body);
        });
        b.set(self.mask, b.and(outer, b.not(condition)));
        self.may_be_empty = true;
    }

    fn block(&mut self, label: Label, body: &[Statement]) {
        let b = self.copy.b;
        let (leaky, may_be_empty) = (self.divergence.leaky.contains(label), self.may_be_empty);
        self.copy.declare(label);
        if self.divergence.labels.contains(label) {
            let entered = b.get(self.mask);
            let arrived = self.gather(label, body, !leaky && b.as_constant(entered).is_some());
            b.set(self.mask, if leaky { b.get(arrived) } else { entered });
        } else {
            self.targets[label] = Some(Target::Block(b.open_block()));
            self.region(body);
            b.close();
        }
        self.may_be_empty = may_be_empty || leaky;
        self.copy.receive_arguments(label);
    }

    fn repeat(&mut self, entry: Jump, body: &[Statement]) {
        let (b, label) = (self.copy.b, self.copy.old.jumps[entry].target);
        self.skip_if_empty();
        self.copy.declare(label);
        self.copy.pass_arguments(entry, None);
        let entered = b.get(self.mask);
        let again = b.open_loop();
        self.loops += 1;
        self.copy.receive_arguments(label);
        if !self.divergence.leaky.contains(label) {
            b.set(self.mask, entered);
        }
        if self.divergence.labels.contains(label) {
            let arrived = self.gather(label, body, false);
            b.set(self.mask, b.get(arrived));
            self.may_be_empty = true;
            self.skip_if_empty();
        } else {
            self.targets[label] = Some(Target::Loop(again));
            self.region(body);
        }
        self.loops -= 1;
        b.close();
    }

    /// Runs the body of a divergent label, and gives the mask of the lanes that jumped to it.
    fn gather(&mut self, label: Label, body: &[Statement], all_arrive: bool) -> Var {
        let arrived = self.copy.b.var(false);
        // What a lane that never arrives is left with must not depend on other quads, if its neighbours can see it.
        let overwrite_at = (all_arrive || !self.reads_neighbours).then_some(self.loops);
        self.targets[label] = Some(Target::Divergent { arrived, overwrite_at });
        self.rejoin_after(|this| this.region(body));
        arrived
    }

    fn rejoin_after(&mut self, body: impl FnOnce(&mut Self)) {
        self.rejoins.push(self.copy.b.open_block());
        body(self);
        self.rejoins.pop();
        self.copy.b.close();
    }

    fn jump(&mut self, jump: Jump) {
        let (b, label) = (self.copy.b, self.copy.old.jumps[jump].target);
        match self.targets[label].expect("the target is open") {
            target @ (Target::Block(new) | Target::Loop(new)) => {
                if matches!(target, Target::Loop(_)) {
                    self.skip_if_empty();
                }
                self.copy.pass_arguments(jump, None);
                b.jump(new);
            }
            Target::Divergent { arrived, overwrite_at } => {
                let mask = b.get(self.mask);
                let blends = self.divergence.merging.contains(label) && overwrite_at != Some(self.loops);
                self.copy.pass_arguments(jump, blends.then_some(mask));
                b.set(arrived, b.or(b.get(arrived), mask));
                self.targets[label] = Some(Target::Divergent { arrived, overwrite_at: None });
                b.jump(*self.rejoins.last().expect("a divergent label is a rejoin point"));
            }
        }
    }

    /// Goes to the next rejoin point if no lane is active.
    fn skip_if_empty(&mut self) {
        let b = self.copy.b;
        if std::mem::take(&mut self.may_be_empty)
            && let Some(&rejoin) = self.rejoins.last()
        {
            b.jump_if(b.not(b.any(b.get(self.mask))), rejoin);
        }
    }

    fn is_worth_skipping(&self, region: &[Statement]) -> bool {
        let mut budget = WORTH_SKIPPING;
        self.spend(region, &mut budget).is_none()
    }

    /// Takes the rough cost of `region` from `budget`, or gives `None` if that runs out.
    fn spend(&self, region: &[Statement], budget: &mut usize) -> Option<()> {
        let old = self.copy.old;
        region.iter().try_for_each(|statement| {
            let cost = match statement {
                Statement::Inst(inst) => match old.insts[*inst].op {
                    Op::Load(_) if !old.is_varying(old.insts[*inst].result()) => 1,
                    Op::Load(access) | Op::Store(access) if access.pattern == Pattern::QuadContiguous => 4,
                    Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::Barrier | Op::Call => usize::MAX,
                    Op::Unary(Unary::Sqrt) | Op::Binary(Binary::Div | Binary::DivUnsigned) => 6,
                    _ => 1,
                },
                Statement::Jump(jump) => old.jumps[*jump].args.len() / 2,
                Statement::Block(..) | Statement::If(..) => 1,
                Statement::Loop(..) | Statement::Return => usize::MAX,
            };
            *budget = budget.checked_sub(cost)?;
            statement.body().map_or(Some(()), |body| self.spend(body, budget))
        })
    }
}
