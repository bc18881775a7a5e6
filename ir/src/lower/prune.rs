//! Removes label parameters that have one value, and everything that nothing needs.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use crate::{Definition, Function, Label, Region, Statement, Value};

pub fn run(function: &mut Function) {
    forward_parameters(function);
    let live = Marker::run(function);
    let mut body = std::mem::take(&mut function.body);
    sweep(function, &mut body, &live);
    function.body = body;
}

/// Replaces each parameter that can only be one value from outside its construct with that value.
fn forward_parameters(function: &mut Function) {
    let order = function.order();
    if order.labels.is_empty() {
        return;
    }
    let mut alias = SecondaryMap::<Value, Option<Value>>::new();
    let mut constants = FxHashMap::default();
    for (value, data) in &function.values {
        if let Definition::Constant(bits) = data.definition {
            alias[value] = Some(*constants.entry((data.ty, bits)).or_insert(value)).filter(|&first| first != value);
        }
    }
    let resolve = |alias: &SecondaryMap<Value, Option<Value>>, value| {
        std::iter::successors(Some(value), |&value| alias[value]).last().unwrap_or(value)
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &(label, start) in &order.labels {
            let label = &function.labels[label];
            for (index, &param) in label.params.iter().enumerate() {
                let args = label.jumps.iter().map(|&jump| resolve(&alias, function.jumps[jump].args[index]));
                let mut others = args.filter(|&arg| arg != param);
                if alias[param].is_none()
                    && let Some(only) = others.next()
                    && order.born[only] < start
                    && others.all(|arg| arg == only)
                {
                    alias[param] = Some(only);
                    changed = true;
                }
            }
        }
    }
    function.replace_operands(|value| resolve(&alias, value));
}

#[derive(Default)]
struct Live {
    values: EntitySet<Value>,
    /// The blocks that neither act nor give a live value.
    idle: EntitySet<Label>,
}

struct Marker<'a> {
    function: &'a Function,
    live: Live,
    /// The body of each block that is idle so far.
    bodies: SecondaryMap<Label, Option<&'a Region>>,
    depths: SecondaryMap<Label, u32>,
    positions: SecondaryMap<Value, u32>,
    pending: Vec<Value>,
}

impl<'a> Marker<'a> {
    fn run(function: &'a Function) -> Live {
        let (live, bodies, depths, positions, pending) = Default::default();
        let mut marker = Self { function, live, bodies, depths, positions, pending };
        marker.survey(&function.body, 1);
        marker.add_roots(&function.body);
        while let Some(value) = marker.pending.pop() {
            if marker.live.values.insert(value) {
                marker.add_inputs(value);
            }
        }
        marker.live
    }

    /// The depth of the outermost label that `region` jumps to, or zero if it has an effect or may not end.
    fn survey(&mut self, region: &'a Region, depth: u32) -> u32 {
        let function = self.function;
        let reach = region.iter().map(|statement| {
            if let Some(label) = function.label_of(statement) {
                self.depths[label] = depth;
                (0..).zip(&function.labels[label].params).for_each(|(index, &param)| self.positions[param] = index);
            }
            match statement {
                Statement::Inst(inst) if function.insts[*inst].op.has_effect() => 0,
                Statement::Inst(_) => u32::MAX,
                Statement::Block(label, body) => {
                    let reach = self.survey(body, depth + 1);
                    if reach >= depth {
                        self.live.idle.insert(*label);
                        self.bodies[*label] = Some(body);
                    }
                    reach
                }
                Statement::Loop(_, body) => {
                    self.survey(body, depth + 1);
                    0
                }
                Statement::If(_, body) => self.survey(body, depth),
                Statement::Jump(jump) => self.depths[function.jumps[*jump].target],
                Statement::Return => 0,
            }
        });
        reach.min().unwrap_or(u32::MAX)
    }

    fn add_roots(&mut self, region: &Region) {
        for statement in region {
            match statement {
                Statement::Inst(inst) if self.function.insts[*inst].op.has_effect() => {
                    self.pending.extend(&self.function.insts[*inst].args);
                }
                Statement::Block(label, _) if self.live.idle.contains(*label) => continue,
                Statement::If(condition, _) => self.pending.push(*condition),
                _ => {}
            }
            statement.body().into_iter().for_each(|body| self.add_roots(body));
        }
    }

    fn add_inputs(&mut self, value: Value) {
        let function = self.function;
        match function.values[value].definition {
            Definition::Inst(inst) => self.pending.extend(&function.insts[inst].args),
            Definition::Label(label) => {
                let index = self.positions[value] as usize;
                self.pending.extend(function.labels[label].jumps.iter().map(|&jump| function.jumps[jump].args[index]));
                if let Some(body) = self.bodies[label].take() {
                    self.live.idle.remove(label);
                    self.add_roots(body);
                }
            }
            _ => {}
        }
    }
}

fn sweep(function: &mut Function, region: &mut Region, live: &Live) {
    region.retain(|statement| match statement {
        Statement::Inst(inst) => {
            let inst = &function.insts[*inst];
            inst.op.has_effect() || inst.results().any(|result| live.values.contains(result))
        }
        Statement::Block(label, _) => !live.idle.contains(*label),
        _ => true,
    });
    for statement in region {
        if let Some(label) = function.label_of(statement) {
            let label = &mut function.labels[label];
            for &jump in &label.jumps {
                let mut params = label.params.iter();
                function.jumps[jump].args.retain(|_| params.next().is_some_and(|&param| live.values.contains(param)));
            }
            label.params.retain(|&param| live.values.contains(param));
        }
        statement.body_mut().into_iter().for_each(|body| sweep(function, body, live));
    }
}
