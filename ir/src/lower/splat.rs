//! Makes each use of a uniform value by a varying instruction explicit.

use cranelift_entity::SecondaryMap;

use super::prune;
use crate::{Function, Inst, Location, Op, Pattern, Region, Statement, Type, Value};

pub fn run(function: &mut Function) {
    let body = std::mem::take(&mut function.body);
    let (splats, made, same) = Default::default();
    let mut pass = Splatter { function, splats, made, same };
    let (body, same) = (pass.region(body), pass.same);
    function.body = body;
    if same.values().any(Option::is_some) {
        function.replace_operands(|value| same[value].unwrap_or(value));
        prune::run(function);
    }
}

struct Splatter<'a> {
    function: &'a mut Function,
    /// The visible splat of each value.
    splats: SecondaryMap<Value, Option<Value>>,
    /// The values that have one, oldest first.
    made: Vec<Value>,
    /// The results of cross-lane instructions on uniform values, which are those values.
    same: SecondaryMap<Value, Option<Value>>,
}

impl Splatter<'_> {
    fn region(&mut self, region: Region) -> Region {
        let (mut out, outer) = (Vec::with_capacity(region.len()), self.made.len());
        for mut statement in region {
            match statement {
                Statement::Inst(inst) if self.is_identity(inst) => continue,
                Statement::Inst(inst) => {
                    for index in 0..self.function.insts[inst].args.len() {
                        if self.takes_vector(inst, index) {
                            let arg = self.function.insts[inst].args[index];
                            self.function.insts[inst].args[index] = self.splat(arg, &mut out);
                        }
                    }
                }
                Statement::Loop(jump, _) | Statement::Jump(jump) => {
                    let target = self.function.jumps[jump].target;
                    for index in 0..self.function.jumps[jump].args.len() {
                        if self.function.is_varying(self.function.labels[target].params[index]) {
                            let arg = self.function.jumps[jump].args[index];
                            self.function.jumps[jump].args[index] = self.splat(arg, &mut out);
                        }
                    }
                }
                _ => {}
            }
            if let Some(body) = statement.body_mut() {
                *body = self.region(std::mem::take(body));
            }
            out.push(statement);
        }
        self.made.drain(outer..).for_each(|value| self.splats[value] = None);
        out
    }

    fn is_identity(&mut self, inst: Inst) -> bool {
        let inst = &self.function.insts[inst];
        let crosses_lanes = matches!(inst.op, Op::QuadSwizzle(_) | Op::Permute | Op::Extract | Op::Any);
        let is_identity = crosses_lanes && !self.function.is_varying(inst.args[0]);
        if is_identity {
            self.same[inst.result()] = Some(self.same[inst.args[0]].unwrap_or(inst.args[0]));
        }
        is_identity
    }

    fn takes_vector(&self, inst: Inst, index: usize) -> bool {
        let inst = &self.function.insts[inst];
        match inst.op {
            Op::Load(access) | Op::Store(access) => match access.pattern {
                Pattern::Uniform => false,
                Pattern::Table(_) => index > 2 || index == 2 && self.function.ty(inst.args[2]) == Type::Bool,
                _ => index >= 1,
            },
            Op::Ballot | Op::Permute => true,
            op => op.is_lanewise() && self.function.is_varying(inst.result()),
        }
    }

    fn splat(&mut self, value: Value, out: &mut Region) -> Value {
        let value = self.same[value].unwrap_or(value);
        if self.function.is_varying(value) || self.function.constant(value).is_some() {
            return value;
        }
        *self.splats[value].get_or_insert_with(|| {
            let inst = self.function.add_inst(Op::Splat, &[value], self.function.ty(value), 1, Location::default());
            let result = self.function.insts[inst].result();
            self.function.values[result].varying = true;
            out.push(Statement::Inst(inst));
            self.made.push(value);
            result
        })
    }
}
