//! A function: structured SSA over a fixed number of lanes.
//!
//! Control flow has three constructs. A jump to a `Block` leaves it and sets its label's parameters, which are
//! visible after it. A jump to a `Loop` restarts it with new parameters. An `If` has no else. No region falls off
//! its end: the last statement is a `Jump`, a `Return`, a `Loop`, or a `Block` that nothing jumps to. A value is
//! visible only in the rest of its own region, so what leaves a loop passes through a label.
//!
//! # The lowered form
//!
//! After [`crate::lower`]:
//! - [`ValueData::varying`] is set, and every `If` has a uniform condition.
//! - Constants belong to no instruction and fit any operand, uniform or varying. Apart from them, the operands of a
//!   lane-wise instruction are all uniform or all varying, as its result is, and so are the arguments of a jump.
//! - The `x` of a cross-lane instruction, the lanes of a `Permute`, and the mask and stored values of an access that
//!   is not [`crate::Pattern::Uniform`] are varying (or constants).
//! - Atomics and uniform stores have a mask that is the constant true. A uniform load may have a uniform mask.
//! - There is no `Active`, `Batch` or `Barrier`, and no instruction or parameter is unused, though a load of several
//!   words may have unused results.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use smallvec::SmallVec;

use crate::{Op, Type};

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An SSA value: one scalar in each lane.
    Value "v";
    Inst "inst";
    /// The target of jumps: the end of a block, or the start of a loop.
    Label "L";
    Jump "jump";
    /// A constant for each lane.
    Table "table";
}

/// How many `I64` parameters every function has.
pub const PARAMS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// 8, 16, 32 or 64.
    pub lanes: u32,
    /// How many times one call runs the body, each time on all lanes. One after lowering.
    pub batches: u32,
    /// The bytes that the caller provides at [`Definition::Scratch`], aligned to 64.
    pub scratch_size: u32,
    pub body: Region,
    /// The arenas also hold entries that `body` no longer mentions.
    pub values: PrimaryMap<Value, ValueData>,
    pub insts: PrimaryMap<Inst, InstData>,
    pub labels: PrimaryMap<Label, LabelData>,
    pub jumps: PrimaryMap<Jump, JumpData>,
    /// One zero-extended entry for each lane.
    pub tables: PrimaryMap<Table, Box<[u64]>>,
}

pub type Region = Vec<Statement>;

#[derive(Clone, Debug)]
pub enum Statement {
    Inst(Inst),
    Block(Label, Region),
    /// The jump enters the loop: it names the loop's label and gives the first parameters.
    Loop(Jump, Region),
    If(Value, Region),
    Jump(Jump),
    /// Ends the call at once, for every lane and batch. As the last statement of the body, it ends one batch.
    Return,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueData {
    pub ty: Type,
    pub definition: Definition,
    /// Whether lanes may differ. Set by uniformity analysis.
    pub varying: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Definition {
    /// Zero-extended bits.
    Constant(u64),
    /// A varying constant.
    Table(Table),
    /// A uniform `I64` parameter of the function.
    Param(u8),
    /// The uniform pointer to scratch memory.
    Scratch,
    Inst(Inst),
    Label(Label),
}

#[derive(Clone, Debug)]
pub struct InstData {
    pub op: Op,
    pub args: SmallVec<[Value; 4]>,
    /// The numbers of the results, which are consecutive values.
    pub(crate) results: Range<u32>,
    pub location: Location,
}

impl InstData {
    pub fn results(&self) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        self.results.clone().map(|index| Value::new(index as usize))
    }

    /// The first result of an instruction that has one.
    pub fn result(&self) -> Value {
        debug_assert!(!self.results.is_empty());
        Value::new(self.results.start as usize)
    }
}

/// Where in its source an instruction came from. The front end decides what the number means; zero is nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Location(pub u32);

#[derive(Clone, Debug, Default)]
pub struct LabelData {
    pub params: Vec<Value>,
    /// Every jump to the label, in program order. A loop's first is its entry.
    pub jumps: Vec<Jump>,
}

#[derive(Clone, Debug)]
pub struct JumpData {
    pub target: Label,
    pub args: Vec<Value>,
}

impl Function {
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.values[value].varying
    }

    /// The bits of `value`, if it is the same constant in every lane.
    pub fn constant(&self, value: Value) -> Option<u64> {
        match self.values[value].definition {
            Definition::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The instruction that makes `value`, if one does.
    pub fn producer(&self, value: Value) -> Option<&InstData> {
        match self.values[value].definition {
            Definition::Inst(inst) => Some(&self.insts[inst]),
            _ => None,
        }
    }

    /// The values that a statement itself reads, leaving out those of nested statements.
    pub fn operands<'a>(&'a self, statement: &'a Statement) -> &'a [Value] {
        match statement {
            Statement::Inst(inst) => &self.insts[*inst].args,
            Statement::Loop(jump, _) | Statement::Jump(jump) => &self.jumps[*jump].args,
            Statement::If(condition, _) => std::slice::from_ref(condition),
            Statement::Block(..) | Statement::Return => &[],
        }
    }

    /// The label of a block or a loop.
    pub fn label_of(&self, statement: &Statement) -> Option<Label> {
        match *statement {
            Statement::Block(label, _) => Some(label),
            Statement::Loop(entry, _) => Some(self.jumps[entry].target),
            _ => None,
        }
    }

    pub(crate) fn order(&self) -> Order {
        let mut order = Order::default();
        order.add(self, &self.body);
        order
    }

    /// Replaces every use of every value.
    pub(crate) fn replace_operands(&mut self, new: impl Fn(Value) -> Value) {
        fn in_conditions(region: &mut Region, new: &impl Fn(Value) -> Value) {
            for statement in region {
                if let Statement::If(condition, _) = statement {
                    *condition = new(*condition);
                }
                statement.body_mut().into_iter().for_each(|body| in_conditions(body, new));
            }
        }
        in_conditions(&mut self.body, &new);
        let of_insts = self.insts.values_mut().flat_map(|inst| &mut inst.args);
        of_insts.chain(self.jumps.values_mut().flat_map(|jump| &mut jump.args)).for_each(|arg| *arg = new(*arg));
    }

    pub fn add_value(&mut self, ty: Type, definition: Definition) -> Value {
        self.values.push(ValueData { ty, definition, varying: matches!(definition, Definition::Table(_)) })
    }

    /// Makes an instruction with `count` results of type `ty`, without placing it.
    pub fn add_inst(&mut self, op: Op, args: &[Value], ty: Type, count: u32, location: Location) -> Inst {
        let first = self.values.len() as u32;
        let inst = self.insts.push(InstData { op, args: args.into(), results: first..first + count, location });
        for _ in 0..count {
            self.add_value(ty, Definition::Inst(inst));
        }
        inst
    }
}

/// When things come in program order. Statements count from one, and values that none makes are born at zero.
#[derive(Default)]
pub(crate) struct Order {
    pub born: SecondaryMap<Value, u32>,
    /// The time at which each block and loop starts.
    pub labels: Vec<(Label, u32)>,
    now: u32,
}

impl Order {
    fn add(&mut self, function: &Function, region: &Region) {
        for statement in region {
            self.now += 1;
            let start = self.now;
            if let Statement::Inst(inst) = statement {
                function.insts[*inst].results().for_each(|result| self.born[result] = start);
            }
            statement.body().into_iter().for_each(|body| self.add(function, body));
            if let Some(label) = function.label_of(statement) {
                let born = if matches!(statement, Statement::Loop(..)) { start } else { self.now };
                function.labels[label].params.iter().for_each(|&param| self.born[param] = born);
                self.labels.push((label, start));
            }
        }
    }
}

impl Statement {
    pub fn body(&self) -> Option<&Region> {
        match self {
            Self::Block(_, body) | Self::Loop(_, body) | Self::If(_, body) => Some(body),
            _ => None,
        }
    }

    pub(crate) fn body_mut(&mut self) -> Option<&mut Region> {
        match self {
            Self::Block(_, body) | Self::Loop(_, body) | Self::If(_, body) => Some(body),
            _ => None,
        }
    }
}

/// Visits every statement in program order, each before those nested in it.
pub fn walk<'a>(region: &'a [Statement], visit: &mut impl FnMut(&'a Statement)) {
    for statement in region {
        visit(statement);
        if let Some(body) = statement.body() {
            walk(body, visit);
        }
    }
}
