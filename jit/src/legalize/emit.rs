//! Adds values and statements to a lowered function. Lane-wise instructions are legalized on the way in.

use softlane_ir::{
    Binary, Condition, Conversion, Definition, Jump, JumpData, Label, LabelData, Location, Op, Region, Statement, Type,
    Unary, Value,
};

use super::{Rewriter, Values};

/// A value, or the bits of a constant that takes the type of the value beside it.
pub(super) trait Operand: Copy {
    fn value(self, rewriter: &Rewriter, ty: Type) -> Value;
}

impl Operand for Value {
    fn value(self, _: &Rewriter, _: Type) -> Value {
        self
    }
}

impl Operand for u64 {
    fn value(self, rewriter: &Rewriter, ty: Type) -> Value {
        rewriter.constant(ty, self)
    }
}

impl Rewriter<'_> {
    pub(super) fn ty(&self, value: Value) -> Type {
        self.function.borrow().ty(value)
    }

    pub(super) fn lanes(&self) -> u32 {
        self.function.borrow().lanes
    }

    pub(super) fn is_varying(&self, value: Value) -> bool {
        self.function.borrow().is_varying(value)
    }

    pub(super) fn as_constant(&self, value: Value) -> Option<u64> {
        self.function.borrow().constant(value)
    }

    pub(super) fn constant(&self, ty: Type, bits: u64) -> Value {
        self.function.borrow_mut().add_value(ty, Definition::Constant(bits & ty.all_ones()))
    }

    pub(super) fn table(&self, ty: Type, entry: impl FnMut(u32) -> u64) -> Value {
        let entries = (0..self.lanes()).map(entry).collect();
        let mut function = self.function.borrow_mut();
        let table = function.tables.push(entries);
        function.add_value(ty, Definition::Table(table))
    }

    pub(super) fn push(&self, statement: Statement) {
        self.output.borrow_mut().push(statement);
    }

    /// The statements that `body` pushes.
    pub(super) fn nested(&self, body: impl FnOnce()) -> Region {
        let outer = self.output.take();
        body();
        self.output.replace(outer)
    }

    pub(super) fn label(&self, types: &[Type], varying: bool) -> (Label, Values) {
        let mut function = self.function.borrow_mut();
        let label = function.labels.push(LabelData::default());
        let params: Values = types.iter().map(|&ty| function.add_value(ty, Definition::Label(label))).collect();
        params.iter().for_each(|&param| function.values[param].varying = varying);
        function.labels[label].params = params.to_vec();
        (label, params)
    }

    pub(super) fn new_jump(&self, target: Label, args: &[Value]) -> Jump {
        let mut function = self.function.borrow_mut();
        let jump = function.jumps.push(JumpData { target, args: args.to_vec() });
        function.labels[target].jumps.push(jump);
        jump
    }

    pub(super) fn jump(&self, target: Label, args: &[Value]) {
        self.push(Statement::Jump(self.new_jump(target, args)));
    }

    /// Adds an instruction as it is.
    pub(super) fn inst(&self, op: Op, args: &[Value], ty: Type, count: u32, varying: bool) -> Values {
        let mut function = self.function.borrow_mut();
        let inst = function.add_inst(op, args, ty, count, Location::default());
        let results: Values = function.insts[inst].results().collect();
        results.iter().for_each(|&result| function.values[result].varying = varying);
        self.push(Statement::Inst(inst));
        results
    }

    /// Adds a lane-wise instruction, or its expansion.
    pub(super) fn op(&self, op: Op, args: &[Value], ty: Type) -> Value {
        self.expand_lanewise(op, args, ty)
            .unwrap_or_else(|| self.inst(op, args, ty, 1, args.iter().any(|&arg| self.is_varying(arg)))[0])
    }

    pub(super) fn splat(&self, x: Value) -> Value {
        let fits = self.is_varying(x) || self.as_constant(x).is_some();
        if fits { x } else { self.inst(Op::Splat, &[x], self.ty(x), 1, true)[0] }
    }

    pub(super) fn extract(&self, x: Value, lane: Value) -> Value {
        if self.is_varying(x) { self.inst(Op::Extract, &[x, lane], self.ty(x), 1, false)[0] } else { x }
    }

    pub(super) fn any(&self, x: Value) -> Value {
        if self.is_varying(x) { self.inst(Op::Any, &[x], Type::Bool, 1, false)[0] } else { x }
    }

    pub(super) fn unary(&self, op: Unary, x: Value) -> Value {
        self.op(Op::Unary(op), &[x], self.ty(x))
    }

    pub(super) fn binary(&self, op: Binary, x: Value, y: impl Operand) -> Value {
        let ty = self.ty(x);
        self.op(Op::Binary(op), &[x, y.value(self, ty)], ty)
    }

    pub(super) fn compare(&self, condition: Condition, x: Value, y: impl Operand) -> Value {
        self.op(Op::Compare(condition), &[x, y.value(self, self.ty(x))], Type::Bool)
    }

    pub(super) fn select(&self, condition: Value, if_true: impl Operand, if_false: Value) -> Value {
        let ty = self.ty(if_false);
        self.op(Op::Select, &[condition, if_true.value(self, ty), if_false], ty)
    }

    pub(super) fn convert(&self, conversion: Conversion, x: Value, to: Type) -> Value {
        self.op(Op::Convert(conversion), &[x], to)
    }
}
