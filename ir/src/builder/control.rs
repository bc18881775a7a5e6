//! Structured control flow. Any condition may differ between lanes.

use super::ssa::Kind;
use super::{Builder, Operand, State};
use crate::{HostFunction, Jump, JumpData, Label, LabelData, Op, Statement, Type, Value};

pub(super) enum Construct {
    Body,
    Block(Label),
    Loop(Jump),
    If(Value),
    /// Something opened where control never comes. It remembers whether it comes past it.
    Dead {
        resumes: bool,
    },
}

impl Builder {
    /// Whether control can come here. Where it cannot, nothing is recorded and every result is zero.
    pub fn is_reachable(&self) -> bool {
        !self.0.borrow().unreachable
    }

    /// Opens a block. A jump to the label, or reaching the [`Self::close`], goes on after it.
    pub fn open_block(&self) -> Label {
        let mut state = self.0.borrow_mut();
        let label = state.function.labels.push(LabelData::default());
        state.open(Construct::Block(label), Kind::Block(label));
        label
    }

    /// Opens a loop. A jump to the label, or reaching the [`Self::close`], runs it again; only a jump to an
    /// enclosing label leaves it.
    pub fn open_loop(&self) -> Label {
        let mut state = self.0.borrow_mut();
        let label = state.function.labels.push(LabelData::default());
        let entry = state.add_jump(label);
        state.open(Construct::Loop(entry), Kind::Loop(label));
        label
    }

    /// Opens code that runs where `condition` holds. It must end with a jump; [`Self::if_then`] need not.
    pub fn open_if(&self, condition: Value) {
        let state = &mut *self.0.borrow_mut();
        if state.unreachable {
            return state.open(Construct::If(condition), Kind::If);
        }
        let condition = state.ssa.reach(&mut state.function, condition);
        debug_assert_eq!(state.function.ty(condition), Type::Bool);
        if state.function.constant(condition) == Some(0) {
            state.unreachable = true;
            return state.open.push((Construct::Dead { resumes: true }, Vec::new()));
        }
        state.open(Construct::If(condition), Kind::If);
    }

    /// Closes the innermost open construct.
    pub fn close(&self) {
        self.0.borrow_mut().close();
    }

    pub fn jump(&self, label: Label) {
        self.0.borrow_mut().jump(label);
    }

    pub fn jump_if(&self, condition: Value, label: Label) {
        self.open_if(condition);
        self.jump(label);
        self.close();
    }

    /// Ends the whole call, for every lane and batch, as soon as any lane comes here.
    pub fn exit(&self) {
        self.0.borrow_mut().terminate(Statement::Return);
    }

    pub fn exit_if(&self, condition: Value) {
        self.open_if(condition);
        self.exit();
        self.close();
    }

    /// Runs `body` in a block, giving it the label of the block's end.
    pub fn block<R>(&self, body: impl FnOnce(Label) -> R) -> R {
        let result = body(self.open_block());
        self.close();
        result
    }

    /// Repeats `body` until it jumps to the label that it is given.
    pub fn repeat<R>(&self, body: impl FnOnce(Label) -> R) -> R {
        self.block(|done| {
            self.open_loop();
            let result = body(done);
            self.close();
            result
        })
    }

    /// Runs `body` for `start`, `start + step` and so on, while that is less than the signed `end`.
    pub fn for_range(&self, start: impl Operand, end: impl Operand, step: impl Operand, body: impl FnOnce(Value)) {
        let (start, end, _) = self.pair(start, end);
        let counter = self.var(start);
        self.if_then(self.lt(start, end), || {
            self.repeat(|done| {
                let index = self.get(counter);
                body(index);
                let next = self.add(index, step);
                self.set(counter, next);
                self.jump_if(self.ge(next, end), done);
            });
        });
    }

    pub fn if_then(&self, condition: Value, then: impl FnOnce()) {
        self.if_else(condition, then, || {});
    }

    /// A side that a constant condition rules out is not called.
    pub fn if_else(&self, condition: Value, then: impl FnOnce(), otherwise: impl FnOnce()) {
        match self.as_constant(condition) {
            Some(0) => otherwise(),
            Some(_) => then(),
            None => self.block(|end| {
                self.open_if(condition);
                then();
                self.jump(end);
                self.close();
                otherwise();
            }),
        }
    }

    /// An `if_else` whose sides give values.
    pub fn choose<const N: usize>(
        &self,
        condition: Value,
        then: impl FnOnce() -> [Value; N],
        otherwise: impl FnOnce() -> [Value; N],
    ) -> [Value; N] {
        let results = std::cell::OnceCell::new();
        let give = |values: [Value; N]| {
            let vars = results.get_or_init(|| values.map(|value| self.declare(self.ty(value))));
            vars.iter().zip(values).for_each(|(&var, value)| self.set(var, value));
        };
        self.if_else(condition, || give(then()), || give(otherwise()));
        results.into_inner().expect("one side was built").map(|var| self.get(var))
    }

    /// The lanes that have come here.
    pub fn active(&self) -> Value {
        self.op(Op::Active, &[], Type::Bool)
    }

    /// The number of the running batch: see [`Self::set_batches`].
    pub fn batch(&self) -> Value {
        self.op(Op::Batch, &[], Type::I32)
    }

    /// Waits until every other batch has come to a barrier or has ended.
    pub fn barrier(&self) {
        self.inst(Op::Barrier, &[], Type::Bool, 0);
    }

    /// Calls out of the kernel with uniform `I64`s: see [`Op::Call`].
    pub fn call(&self, function: HostFunction, [a, b, c, d]: [Value; 4]) {
        self.inst(Op::Call, &[self.value(function as usize as u64), a, b, c, d], Type::Bool, 0);
    }
}

impl State {
    fn open(&mut self, construct: Construct, kind: Kind) {
        if self.unreachable {
            return self.open.push((Construct::Dead { resumes: false }, Vec::new()));
        }
        self.ssa.open(kind);
        self.open.push((construct, Vec::new()));
    }

    fn add_jump(&mut self, target: Label) -> Jump {
        let jump = self.function.jumps.push(JumpData { target, args: Vec::new() });
        self.function.labels[target].jumps.push(jump);
        self.ssa.note_jump(jump);
        jump
    }

    fn jump(&mut self, target: Label) {
        if !self.unreachable {
            let jump = self.add_jump(target);
            self.terminate(Statement::Jump(jump));
        }
    }

    fn terminate(&mut self, statement: Statement) {
        if !self.unreachable {
            self.push(statement);
            self.unreachable = true;
        }
    }

    fn close(&mut self) {
        match self.open.last().expect("a construct is open").0 {
            Construct::Body => self.terminate(Statement::Return),
            Construct::Block(label) => self.jump(label),
            Construct::Loop(entry) => self.jump(self.function.jumps[entry].target),
            Construct::If(_) | Construct::Dead { .. } => assert!(self.unreachable, "an if must end with a jump"),
        }
        let (construct, mut body) = self.open.pop().expect("a construct is open");
        let statement = match construct {
            Construct::Body => return self.function.body = body,
            Construct::Dead { resumes } => return self.unreachable = !resumes,
            Construct::Block(label) => match (&self.function.labels[label].jumps[..], body.last()) {
                ([], _) => Err(body),
                ([only], Some(Statement::Jump(last))) if only == last => {
                    body.pop();
                    self.unreachable = false;
                    Err(body)
                }
                _ => Ok(Statement::Block(label, body)),
            },
            Construct::Loop(entry) => Ok(Statement::Loop(entry, body)),
            Construct::If(condition) if self.function.constant(condition).is_some() => Err(body),
            Construct::If(condition) => Ok(Statement::If(condition, body)),
        };
        self.ssa.close(&mut self.function, statement.is_err());
        match statement {
            Ok(statement) => {
                self.unreachable = matches!(statement, Statement::Loop(..));
                self.push(statement);
            }
            // The construct does nothing, so its statements join its parent's.
            Err(body) => self.open.last_mut().expect("the body is open").1.extend(body),
        }
    }
}
