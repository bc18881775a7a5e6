//! Rewrites what a back end has no instruction for into what it has, so that each expansion is written once.

mod arithmetic;
mod convert;
mod emit;
mod memory;

use std::cell::RefCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;
use softlane_ir::{Binary, Function, Inst, Op, Region, Statement, Type, Value, eval};

pub use memory::{gaps, may_blend_quads, reach};

/// A lane-wise operation, as a back end sees it.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub op: Op,
    /// The type of the last operand.
    pub from: Type,
    pub to: Type,
    pub varying: bool,
}

/// What a back end can do by itself.
///
/// Every back end has the cross-lane instructions, every unmasked access, masked uniform loads, and a scalar integer
/// division that need not expect a divisor that traps.
pub trait Target {
    fn computes(&self, signature: Signature) -> bool;

    /// Whether it takes a mask on this load or store, which is not uniform.
    fn masks(&self, function: &Function, op: Op) -> bool;

    /// Whether it takes `limit`, a number of valid bytes, as the guard of this load or store.
    fn checks_bounds(&self, function: &Function, op: Op, limit: Value) -> bool;
}

/// A lowered function that holds only what its target can do. Some instructions may be unused.
pub struct Legal {
    pub function: Function,
    /// The conditions of the `If`s that are seldom taken.
    pub unlikely: EntitySet<Value>,
}

pub fn legalize(mut function: Function, target: &dyn Target) -> Legal {
    let body = std::mem::take(&mut function.body);
    let rewriter = Rewriter {
        target,
        function: RefCell::new(function),
        output: RefCell::default(),
        replacements: RefCell::default(),
        unlikely: RefCell::default(),
    };
    let body = rewriter.region(body);
    let mut function = rewriter.function.into_inner();
    function.body = body;
    Legal { function, unlikely: rewriter.unlikely.into_inner() }
}

type Values = SmallVec<[Value; 4]>;

/// Its methods take `&self` so that calls nest.
struct Rewriter<'a> {
    target: &'a dyn Target,
    function: RefCell<Function>,
    output: RefCell<Region>,
    replacements: RefCell<SecondaryMap<Value, Option<Value>>>,
    unlikely: RefCell<EntitySet<Value>>,
}

impl Rewriter<'_> {
    fn region(&self, region: Region) -> Region {
        self.nested(|| region.into_iter().for_each(|statement| self.statement(statement)))
    }

    fn statement(&self, statement: Statement) {
        let replace = |value: &mut Value| *value = self.replacements.borrow()[*value].unwrap_or(*value);
        if let Statement::Jump(jump) | Statement::Loop(jump, _) = statement {
            self.function.borrow_mut().jumps[jump].args.iter_mut().for_each(replace);
        }
        let statement = match statement {
            Statement::Inst(inst) => {
                self.function.borrow_mut().insts[inst].args.iter_mut().for_each(replace);
                let Some(values) = self.expand(inst) else { return self.push(statement) };
                let results = self.function.borrow().insts[inst].results();
                return results.zip(values).for_each(|(old, new)| self.replacements.borrow_mut()[old] = Some(new));
            }
            Statement::Block(label, body) => Statement::Block(label, self.region(body)),
            Statement::Loop(entry, body) => Statement::Loop(entry, self.region(body)),
            Statement::If(mut condition, body) => {
                replace(&mut condition);
                let calls = |it: &Statement| matches!(*it, Statement::Inst(it) if self.function.borrow().insts[it].op == Op::Call);
                if body.iter().any(calls) {
                    self.unlikely.borrow_mut().insert(condition);
                }
                Statement::If(condition, self.region(body))
            }
            Statement::Jump(_) | Statement::Return => statement,
        };
        self.push(statement);
    }

    /// The results of other instructions that do the work of `inst`, if it cannot stay.
    fn expand(&self, inst: Inst) -> Option<Values> {
        let data = self.function.borrow().insts[inst].clone();
        match data.op {
            Op::Load(_) | Op::Store(_) => self.expand_access(data.op, &data.args),
            op if op.is_lanewise() => {
                let result = self.expand_lanewise(op, &data.args, self.ty(data.result()))?;
                Some(smallvec::smallvec![result])
            }
            _ => None,
        }
    }

    fn expand_lanewise(&self, op: Op, args: &[Value], to: Type) -> Option<Value> {
        let from = self.ty(args[args.len() - 1]);
        if let Some(bits) = args.iter().map(|&arg| self.as_constant(arg)).collect::<Option<SmallVec<[u64; 3]>>>() {
            return Some(self.constant(to, eval::lanewise(op, from, to, &bits)));
        }
        if let (Op::Select, Some(condition)) = (op, self.as_constant(args[0])) {
            return Some(args[if condition != 0 { 1 } else { 2 }]);
        }
        let signature = Signature { op, from, to, varying: args.iter().any(|&arg| self.is_varying(arg)) };
        if let (Op::Binary(Binary::Div), Type::I32) = (op, to)
            && let Some(divisor @ 2..0x8000_0000) = self.as_constant(args[1])
        {
            return Some(self.divide_by_constant(args[0], divisor));
        }
        if let Op::Binary(op @ (Binary::Div | Binary::DivUnsigned)) = op
            && !(to.is_float() || signature.varying)
        {
            return Some(self.guarded_division(op, args[0], args[1]));
        }
        if let (Op::Binary(Binary::Div), Some(reciprocal)) = (op, self.exact_reciprocal(args[args.len() - 1])) {
            return Some(self.binary(Binary::Mul, args[0], reciprocal));
        }
        if self.target.computes(signature) {
            return None;
        }
        let expansion = match op {
            Op::Convert(conversion) => self.expand_conversion(conversion, args[0], to),
            _ => self.expand_arithmetic(signature, args),
        };
        Some(expansion.unwrap_or_else(|| match signature.varying {
            true => self.lane_by_lane(op, args, to),
            false => self.in_vectors(op, args, to),
        }))
    }

    fn lane_by_lane(&self, op: Op, args: &[Value], to: Type) -> Value {
        (0..self.lanes()).fold(self.constant(to, 0), |others, lane| {
            let index = self.constant(Type::I32, lane.into());
            let args: Values = args.iter().map(|&arg| self.extract(arg, index)).collect();
            let here = self.table(Type::Bool, |other| (other == lane).into());
            self.select(here, self.splat(self.op(op, &args, to)), others)
        })
    }

    fn in_vectors(&self, op: Op, args: &[Value], to: Type) -> Value {
        let args: Values = args.iter().map(|&arg| self.splat(arg)).collect();
        let result = self.op(op, &args, to);
        if to == Type::Bool { self.any(result) } else { self.extract(result, self.constant(Type::I32, 0)) }
    }
}
