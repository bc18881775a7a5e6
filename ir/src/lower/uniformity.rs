//! Finds the values that may differ between lanes, and the labels that lanes may reach at different times.

use cranelift_entity::EntitySet;

use crate::{Function, Inst, Jump, Label, Op, Pattern, Region, Statement};

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Source,
    /// Memory patterns are final, and atomics are scalar.
    Lowered,
}

#[derive(Default)]
pub struct Divergence {
    /// Lanes that jump here must wait for others.
    pub labels: EntitySet<Label>,
    /// The labels where waiting lanes may have come by different jumps, or in different iterations.
    pub merging: EntitySet<Label>,
    /// The blocks and loops that lanes may leave for a divergent label further out.
    pub leaky: EntitySet<Label>,
}

pub fn run(function: &mut Function, form: Form) -> Divergence {
    let body = std::mem::take(&mut function.body);
    let mut analysis = Analysis { function, form, divergence: Divergence::default(), open: Vec::new(), changed: true };
    while std::mem::take(&mut analysis.changed) {
        analysis.region(&body);
    }
    let divergence = analysis.divergence;
    function.body = body;
    divergence
}

#[derive(Clone, Copy)]
enum Construct {
    Block(Label),
    Loop(Label),
    If { varying: bool },
}

impl Construct {
    fn label(self) -> Option<Label> {
        match self {
            Self::Block(label) | Self::Loop(label) => Some(label),
            Self::If { .. } => None,
        }
    }
}

struct Analysis<'a> {
    function: &'a mut Function,
    form: Form,
    divergence: Divergence,
    open: Vec<Construct>,
    /// Something that earlier statements depend on has changed.
    changed: bool,
}

impl Analysis<'_> {
    fn region(&mut self, region: &Region) {
        for statement in region {
            match statement {
                Statement::Inst(inst) => self.inst(*inst),
                Statement::Block(label, body) => self.nested(Construct::Block(*label), body),
                Statement::Loop(entry, body) => {
                    self.pass_arguments(*entry);
                    self.nested(Construct::Loop(self.function.jumps[*entry].target), body);
                }
                Statement::If(condition, body) => {
                    self.nested(Construct::If { varying: self.function.is_varying(*condition) }, body);
                }
                Statement::Jump(jump) => self.jump(*jump),
                Statement::Return => {}
            }
        }
    }

    fn nested(&mut self, construct: Construct, body: &Region) {
        self.open.push(construct);
        self.region(body);
        self.open.pop();
    }

    fn inst(&mut self, inst: Inst) {
        let inst = &self.function.insts[inst];
        let varying = match inst.op {
            Op::Splat | Op::FromBits | Op::Active => true,
            Op::Extract | Op::Ballot | Op::Any | Op::Batch => false,
            Op::Permute if self.form == Form::Source => inst.args.iter().all(|&arg| self.function.is_varying(arg)),
            Op::Permute => self.function.is_varying(inst.args[0]),
            Op::Atomic(..) => self.form == Form::Source,
            Op::Load(access) if self.form == Form::Lowered => access.pattern != Pattern::Uniform,
            Op::Load(access) if access.pattern == Pattern::QuadContiguous => true,
            _ => inst.args.iter().any(|&arg| self.function.is_varying(arg)),
        };
        inst.results().for_each(|result| self.function.values[result].varying = varying);
    }

    fn jump(&mut self, jump: Jump) {
        let target = self.function.jumps[jump].target;
        let depth = self.open.iter().rposition(|open| open.label() == Some(target)).expect("the target is open");
        let is_back_edge = matches!(self.open[depth], Construct::Loop(_));
        let (crossed, divergence) = (&self.open[depth + 1..], &mut self.divergence);
        let leaves_lanes_behind = crossed.iter().any(|construct| match *construct {
            Construct::If { varying } => varying,
            Construct::Block(label) | Construct::Loop(label) => divergence.labels.contains(label),
        });
        self.changed |= leaves_lanes_behind && divergence.labels.insert(target);
        if divergence.labels.contains(target) {
            divergence.leaky.extend(crossed.iter().filter_map(|construct| construct.label()));
            let ways_in = self.function.labels[target].jumps.len() - usize::from(is_back_edge);
            if ways_in > 1 || crossed.iter().any(|construct| matches!(construct, Construct::Loop(_))) {
                divergence.merging.insert(target);
            }
        }
        self.changed |= self.pass_arguments(jump) && is_back_edge;
    }

    /// Whether a parameter became varying.
    fn pass_arguments(&mut self, jump: Jump) -> bool {
        let Function { values, labels, jumps, .. } = &mut *self.function;
        let jump = &jumps[jump];
        let merging = self.divergence.merging.contains(jump.target);
        let mut changed = false;
        for (&param, &arg) in labels[jump.target].params.iter().zip(&jump.args) {
            if !values[param].varying && (merging || values[arg].varying) {
                values[param].varying = true;
                changed = true;
            }
        }
        changed
    }
}
