//! Copies a function through a [`Builder`], for the passes that change control flow. Label parameters become
//! variables on the way, so the builder works out the new SSA form.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Access, Builder, Definition, Function, InstData, Jump, Label, Op, Pattern, Type, Value, Var};

pub struct Rebuild<'a> {
    pub old: &'a Function,
    pub b: &'a Builder,
    values: SecondaryMap<Value, Option<Value>>,
    vars: SecondaryMap<Label, Vec<Var>>,
}

impl<'a> Rebuild<'a> {
    pub fn new(old: &'a Function, b: &'a Builder) -> Self {
        Self { old, b, values: SecondaryMap::with_capacity(old.values.len()), vars: SecondaryMap::new() }
    }

    /// The copy of an old value.
    pub fn value(&self, old: Value) -> Value {
        let ty = self.old.ty(old);
        match self.old.values[old].definition {
            Definition::Inst(_) | Definition::Label(_) => self.values[old].expect("a definition precedes its uses"),
            Definition::Table(table) => self.b.table(ty, |lane| self.old.tables[table][lane as usize]),
            floating => self.b.floating(ty, floating),
        }
    }

    pub fn values(&self, old: &[Value]) -> SmallVec<[Value; 8]> {
        old.iter().map(|&value| self.value(value)).collect()
    }

    pub fn bind(&mut self, old: impl IntoIterator<Item = Value>, new: impl IntoIterator<Item = Value>) {
        old.into_iter().zip(new).for_each(|(old, new)| self.values[old] = Some(new));
    }

    pub fn copy(&mut self, inst: &InstData) {
        let op = match inst.op {
            Op::Load(access) => Op::Load(self.access(access)),
            Op::Store(access) => Op::Store(self.access(access)),
            op => op,
        };
        let ty = inst.results().next().map_or(Type::Bool, |result| self.old.ty(result));
        self.b.set_location(inst.location);
        let results = self.b.inst(op, &self.values(&inst.args), ty, inst.results().len() as u32);
        self.bind(inst.results(), results);
    }

    fn access(&self, access: Access) -> Access {
        let copy = |table| self.b.intern(self.old.tables[table].clone());
        match access.pattern {
            Pattern::Table(table) => Access { pattern: Pattern::Table(copy(table)), ..access },
            Pattern::Rows(length, table) => Access { pattern: Pattern::Rows(length, copy(table)), ..access },
            _ => access,
        }
    }

    /// Gives the parameters of `label` new variables, which are zero here.
    pub fn declare(&mut self, label: Label) {
        let params = self.old.labels[label].params.iter();
        self.vars[label] = params.map(|&param| self.b.var(self.b.zero(self.old.ty(param)))).collect();
    }

    /// Passes the arguments of `jump`, in the lanes of `mask` if there is one.
    pub fn pass_arguments(&self, jump: Jump, mask: Option<Value>) {
        let (b, jump) = (self.b, &self.old.jumps[jump]);
        for (&var, &arg) in self.vars[jump.target].iter().zip(&jump.args) {
            let arg = self.value(arg);
            b.set(var, mask.map_or(arg, |mask| b.select(mask, arg, b.get(var))));
        }
    }

    /// Makes the parameters of `label` stand for what was passed to them.
    pub fn receive_arguments(&mut self, label: Label) {
        for (&param, &var) in self.old.labels[label].params.iter().zip(&self.vars[label]) {
            self.values[param] = Some(self.b.get(var));
        }
    }
}
