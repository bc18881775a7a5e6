//! Turns a program into IR. Its parameters are the memory, the results and the argument.

use softlane_ir::{Address, AtomicOp, Builder, Function, Label, Type, Value, Var, Width};

use crate::generate::comparable;
use crate::program::{Expression, Place, Program, REGION, Statement, VARIABLES};

pub fn function(program: &Program) -> Function {
    let builder = Builder::new("random", program.lanes);
    let (b, invocations) = (&builder, program.lanes * program.batches);
    b.set_batches(program.batches);
    let (variables, shared) = (VARIABLES.map(|ty| b.var(b.zero(ty))), b.scratch(4 * invocations));
    let id = b.add(b.mul(b.batch(), program.lanes), b.lane());
    let mut writer = Writer { b, variables, shared, id, invocations, labels: Vec::new(), counters: Vec::new() };
    writer.labelled(|writer| writer.statements(&program.body));
    for index in 0..VARIABLES.len() {
        let slot = Address::new(b.param(1)).offset(b.mul(id, 8)).plus(index as i32 * 8 * invocations as i32);
        b.store(slot, writer.value(&comparable(Expression::Variable(index))));
    }
    builder.finish()
}

struct Writer<'a> {
    b: &'a Builder,
    variables: [Var; VARIABLES.len()],
    shared: Value,
    id: Value,
    invocations: u32,
    labels: Vec<Label>,
    /// The counter and the walker of each open loop.
    counters: Vec<[Value; 2]>,
}

impl Writer<'_> {
    fn labelled(&mut self, body: impl FnOnce(&mut Self)) {
        self.labels.push(self.b.open_block());
        body(self);
        self.labels.pop();
        self.b.close();
    }

    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        let b = self.b;
        match statement {
            Statement::Set(index, value) => b.set(self.variables[*index], self.value(value)),
            Statement::If(condition, then, otherwise) => b.block(|end| {
                b.open_if(self.value(condition));
                self.statements(then);
                b.jump(end);
                b.close();
                self.statements(otherwise);
            }),
            Statement::Loop(count, body) => self.labelled(|this| this.repeat(this.value(count), body)),
            Statement::Jump(label) => b.jump(self.labels[*label]),
            Statement::Load(place, targets) => {
                let loaded = match place.width {
                    Width::Full => b.load_words(VARIABLES[targets[0]], targets.len(), self.address(place)).to_vec(),
                    width => vec![b.load_narrow(width, self.address(place))],
                };
                targets.iter().zip(loaded).for_each(|(&target, value)| b.set(self.variables[target], value));
            }
            Statement::Store(place, values) => {
                let values: Vec<Value> = values.iter().map(|value| self.value(value)).collect();
                match place.width {
                    Width::Full => b.store_words(self.address(place), &values),
                    width => b.store_narrow(width, self.address(place), values[0]),
                }
            }
            Statement::Atomic(op, place, target, operands) => {
                let [value, expected] = operands.each_ref().map(|operand| self.value(operand));
                let old = match op {
                    AtomicOp::CompareExchange => b.compare_exchange(self.address(place), value, expected),
                    _ => b.atomic(*op, self.address(place), value),
                };
                b.set(self.variables[*target], old);
            }
            Statement::Rotate(index, distance) => {
                let slot = |id| Address::new(self.shared).offset(b.mul(id, 4)).within(b.value(4 * self.invocations));
                // The two stores are masked, and one of them is scattered.
                let (value, is_odd) = (b.get(self.variables[*index]), b.ne(b.and(self.id, 1), 0));
                let store = |id| b.store(slot(id).exclusive(), value);
                b.if_else(is_odd, || store(b.or(self.id, 1)), || store(self.id));
                b.barrier();
                let other = b.add(self.id, distance % self.invocations);
                let other = b.min_unsigned(other, b.sub(other, self.invocations));
                b.set(self.variables[*index], b.load(Type::I32, slot(other)));
                b.barrier();
            }
        }
    }

    /// Tests first, as compiled shaders do, or last.
    fn repeat(&mut self, count: Value, body: &[Statement]) {
        let (b, done) = (self.b, self.labels[self.labels.len() - 1]);
        let walker = b.var(b.lane());
        let mut iteration = |index| {
            self.counters.push([index, b.get(walker)]);
            b.set(walker, b.add(b.get(walker), 1));
            self.labelled(|this| this.statements(body));
            self.counters.pop();
        };
        if body.len().is_multiple_of(2) {
            return b.for_range(0, count, 1, iteration);
        }
        let counter = b.var(0);
        b.open_loop();
        let index = b.get(counter);
        b.jump_if(b.ge(index, count), done);
        iteration(index);
        b.set(counter, b.add(index, 1));
        b.close();
    }

    fn address(&self, place: &Place) -> Address {
        let b = self.b;
        let base = b.add(b.param(0), b.zero_extend(b.mul(b.batch(), REGION as u32)));
        let address = Address::new(base).offset(self.value(&place.offset)).plus(place.displacement);
        let limit = place.limit.as_ref().map(|limit| self.value(limit));
        let address = Address { pattern: place.pattern, limit, ..address };
        match (place.private, limit) {
            (true, None) => address.exclusive().all_lanes_valid(),
            (true, Some(_)) => address.exclusive(),
            (false, _) => address,
        }
    }

    fn value(&self, expression: &Expression) -> Value {
        let b = self.b;
        match expression {
            Expression::Constant(ty, bits) => b.constant(*ty, *bits),
            Expression::Variable(index) => b.get(self.variables[*index]),
            Expression::Argument(word) => b.narrow(b.shr(b.param(2), 32 * word)),
            Expression::Counter(depth) => self.counters[*depth][0],
            Expression::Walker(depth) => self.counters[*depth][1],
            Expression::Lane => b.lane(),
            Expression::Batch => b.batch(),
            Expression::Apply(op, ty, operands) => {
                b.op(*op, &operands.iter().map(|operand| self.value(operand)).collect::<Vec<_>>(), *ty)
            }
            Expression::Any(x) => b.any_active(self.value(x)),
            Expression::First(x) => b.first_active(self.value(x)),
        }
    }
}
