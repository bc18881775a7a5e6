//! Checks the rules of the lowered form, which back ends rely on.

use cranelift_entity::EntitySet;

use crate::{
    AtomicOp, Binary, Definition, Function, InstData, Jump, Label, Op, Pattern, Region, Statement, Type, Value,
};

/// Gives the first rule that a lowered function breaks.
pub fn verify(function: &Function) -> Result<(), String> {
    Verifier { function, visible: EntitySet::new(), open: Vec::new() }.region(&function.body, &[])
}

struct Verifier<'a> {
    function: &'a Function,
    visible: EntitySet<Value>,
    open: Vec<Label>,
}

macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

impl Verifier<'_> {
    fn region(&mut self, region: &Region, params: &[Value]) -> Result<(), String> {
        let function = self.function;
        let mut defined = params.to_vec();
        self.visible.extend(params.iter().copied());
        for (index, statement) in region.iter().enumerate() {
            for &value in function.operands(statement) {
                let is_made = matches!(function.values[value].definition, Definition::Inst(_) | Definition::Label(_));
                require!(!is_made || self.visible.contains(value), "{value} is used where it is not visible");
            }
            let ends = matches!(statement, Statement::Jump(_) | Statement::Loop(..) | Statement::Return);
            require!(ends == (index + 1 == region.len()), "a region does not end with its only jump, loop or return");
            let known = defined.len();
            self.open.extend(function.label_of(statement));
            match statement {
                Statement::Inst(inst) => {
                    self.inst(&function.insts[*inst])?;
                    defined.extend(function.insts[*inst].results());
                }
                Statement::Block(label, body) => {
                    self.region(body, &[])?;
                    defined.extend(&function.labels[*label].params);
                }
                Statement::Loop(entry, body) => {
                    self.jump(*entry)?;
                    self.region(body, &function.labels[function.jumps[*entry].target].params)?;
                }
                Statement::If(condition, body) => {
                    self.operand(*condition, Some(Type::Bool), false)?;
                    self.region(body, &[])?;
                }
                Statement::Jump(jump) => self.jump(*jump)?,
                Statement::Return => {}
            }
            self.open.pop_if(|label| Some(*label) == function.label_of(statement));
            self.visible.extend(defined[known..].iter().copied());
        }
        for value in defined {
            self.visible.remove(value);
        }
        Ok(())
    }

    fn jump(&self, jump: Jump) -> Result<(), String> {
        let (function, data) = (self.function, &self.function.jumps[jump]);
        let (target, params) = (data.target, &function.labels[data.target].params);
        require!(self.open.contains(&target), "a jump to {target} lies outside it");
        require!(params.len() == data.args.len(), "a jump to {target} has the wrong number of arguments");
        let mut pairs = params.iter().zip(&data.args);
        pairs.try_for_each(|(&param, &arg)| self.operand(arg, Some(function.ty(param)), function.is_varying(param)))
    }

    fn inst(&self, inst: &InstData) -> Result<(), String> {
        let (function, op, args) = (self.function, inst.op, &inst.args);
        match op {
            Op::Active | Op::Batch | Op::Barrier => Err(format!("{op:?} remains")),
            Op::Atomic(AtomicOp::Apply(op), _) if !matches!(op, Binary::And | Binary::Or | Binary::Xor) => {
                Err(format!("an atomic {op:?} remains"))
            }
            Op::Atomic(AtomicOp::ApplyToFloats(op), _) => Err(format!("an atomic {op:?} of floats remains")),
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) => {
                let is_vector = access.pattern != Pattern::Uniform;
                self.operand(args[0], Some(Type::I64), false)?;
                self.operand(args[1], Some(Type::I32), is_vector && !matches!(access.pattern, Pattern::Table(_)))?;
                let is_bounded =
                    matches!(access.pattern, Pattern::Uniform | Pattern::Table(_)) && function.ty(args[2]) == Type::I32;
                self.operand(args[2], Some(if is_bounded { Type::I32 } else { Type::Bool }), is_vector && !is_bounded)?;
                let is_masked = is_bounded || function.constant(args[2]) != Some(1);
                require!(
                    is_vector || !is_masked || matches!(op, Op::Load(_)),
                    "a scalar write is masked by {}",
                    args[2]
                );
                let mut values = args[3..].iter().copied().chain(inst.results());
                values.try_for_each(|value| self.operand(value, Some(access.ty), is_vector))
            }
            Op::Call => args.iter().try_for_each(|&arg| self.operand(arg, Some(Type::I64), false)),
            Op::Splat | Op::FromBits => self.operand(args[0], None, false),
            Op::Extract => self.operand(args[0], None, true).and(self.operand(args[1], Some(Type::I32), false)),
            Op::QuadSwizzle(_) | Op::Permute | Op::Ballot | Op::Any => {
                args.iter().try_for_each(|&arg| self.operand(arg, None, true))
            }
            _ => args.iter().enumerate().try_for_each(|(index, &arg)| {
                let ty = match op {
                    Op::Select if index == 0 => Type::Bool,
                    Op::Compare(_) | Op::Convert(_) => function.ty(args[0]),
                    _ => function.ty(inst.result()),
                };
                self.operand(arg, Some(ty), function.is_varying(inst.result()))
            }),
        }
    }

    fn operand(&self, value: Value, ty: Option<Type>, varying: bool) -> Result<(), String> {
        require!(ty.is_none_or(|ty| ty == self.function.ty(value)), "{value} should be of type {ty:?}");
        let fits = self.function.constant(value).is_some() || self.function.is_varying(value) == varying;
        require!(fits, "{value} should be {}", if varying { "varying" } else { "uniform" });
        Ok(())
    }
}
