//! Runs a program straight from its tree, without the builder, the lowering or any back end.

use softlane_ir::{AtomicOp, Pattern, Type, Width, eval};

use crate::generate::comparable;
use crate::program::{Expression, Place, Program, REGION, Statement, VARIABLES};

/// Gives the final value of each variable in each invocation.
pub fn run(program: &Program, argument: u64, memory: &mut [u8]) -> Vec<u64> {
    let everyone: Vec<usize> = (0..(program.lanes * program.batches) as usize).collect();
    let (variables, lanes) = (vec![[0; VARIABLES.len()]; everyone.len()], program.lanes as usize);
    let mut machine = Machine { lanes, argument, memory, variables, counters: Vec::new(), parked: Vec::new() };
    machine.labelled(|machine| machine.statements(&program.body, everyone.clone()));
    let results = (0..VARIABLES.len()).map(|index| comparable(Expression::Variable(index)));
    results.flat_map(|result| machine.values(&result, &everyone)).collect()
}

/// Invocations, in rising order.
type Active = Vec<usize>;

struct Machine<'a> {
    lanes: usize,
    argument: u64,
    memory: &'a mut [u8],
    variables: Vec<[u64; VARIABLES.len()]>,
    counters: Vec<u64>,
    /// Who has jumped to each open label.
    parked: Vec<Active>,
}

fn merge(mut these: Active, those: Active) -> Active {
    these.extend(those);
    these.sort_unstable();
    these
}

impl Machine<'_> {
    fn labelled(&mut self, body: impl FnOnce(&mut Self) -> Active) -> Active {
        self.parked.push(Vec::new());
        merge(body(self), self.parked.pop().unwrap())
    }

    fn statements(&mut self, statements: &[Statement], active: Active) -> Active {
        statements.iter().fold(active, |active, statement| self.statement(statement, active))
    }

    /// Gives the invocations that go on to the next statement.
    fn statement(&mut self, statement: &Statement, active: Active) -> Active {
        match statement {
            Statement::Set(index, value) => {
                for (&id, bits) in active.iter().zip(self.values(value, &active)) {
                    self.variables[id][*index] = bits;
                }
            }
            Statement::If(condition, then, otherwise) => {
                let (yes, no) = active.iter().partition(|&&id| self.value(condition, id, &active) != 0);
                return merge(self.statements(then, yes), self.statements(otherwise, no));
            }
            Statement::Loop(count, body) => return self.labelled(|this| this.repeat(count, body, active)),
            Statement::Jump(label) => {
                self.parked[*label].extend(active);
                return Vec::new();
            }
            Statement::Load(place, targets) => {
                let size = element_size(place, VARIABLES[targets[0]]);
                for (&id, start) in active.iter().zip(self.addresses(place, size * targets.len(), &active)) {
                    for (index, &target) in targets.iter().enumerate() {
                        self.variables[id][target] = start.map_or(0, |start| self.read(start + index * size, size));
                    }
                }
            }
            Statement::Store(place, values) => {
                let size = element_size(place, values[0].ty());
                for (&id, start) in active.iter().zip(self.addresses(place, size * values.len(), &active)) {
                    for (index, value) in values.iter().enumerate() {
                        start.inspect(|start| self.write(start + index * size, size, self.value(value, id, &active)));
                    }
                }
            }
            Statement::Atomic(op, place, target, operands) => self.atomic(*op, place, *target, operands, &active),
            Statement::Rotate(index, distance) => {
                let old = self.values(&Expression::Variable(*index), &active);
                active.iter().for_each(|&id| self.variables[id][*index] = old[(id + *distance as usize) % old.len()]);
            }
        }
        active
    }

    fn repeat(&mut self, count: &Expression, body: &[Statement], mut active: Active) -> Active {
        let counts: Vec<_> = active.iter().copied().zip(self.values(count, &active)).collect();
        let mut finished = Vec::new();
        for counter in 0..=counts.iter().map(|&(_, count)| count).max().unwrap_or(0) {
            finished.extend(active.extract_if(.., |id| counts.contains(&(*id, counter))));
            self.counters.push(counter);
            active = self.labelled(|this| this.statements(body, active));
            self.counters.pop();
        }
        finished
    }

    fn atomic(&mut self, op: AtomicOp, place: &Place, target: usize, operands: &[Expression; 2], active: &[usize]) {
        let (ty, size) = (VARIABLES[target], element_size(place, VARIABLES[target]));
        let [values, expected] = operands.each_ref().map(|operand| self.values(operand, active));
        for (rank, start) in self.addresses(place, size, active).into_iter().enumerate() {
            let (old, value) = (start.map_or(0, |start| self.read(start, size)), values[rank]);
            let new = match op {
                AtomicOp::Add => old.wrapping_add(value),
                AtomicOp::CompareExchange if old != expected[rank] => old,
                AtomicOp::Exchange | AtomicOp::CompareExchange => value,
                AtomicOp::Apply(op) => eval::binary(op, ty, old, value),
                AtomicOp::ApplyToFloats(_) => unreachable!("programs have none"),
            };
            start.inspect(|&start| self.write(start, size, new));
            self.variables[active[rank]][target] = old;
        }
    }

    /// Where each invocation's access starts, unless it is out of bounds.
    fn addresses(&self, place: &Place, bytes: usize, active: &[usize]) -> Vec<Option<usize>> {
        let address = |&id: &usize| {
            // The lanes of a contiguous quad are in bounds together.
            let (own, bytes) = if place.pattern == Pattern::QuadContiguous { (id % 4 * 4, 16) } else { (0, bytes) };
            let start = self.value(&place.offset, id, active) as usize + place.displacement as usize;
            let fits = place.limit.as_ref().is_none_or(|limit| start + bytes <= self.value(limit, id, active) as usize);
            fits.then_some(id / self.lanes * REGION + start + own)
        };
        active.iter().map(address).collect()
    }

    fn read(&self, start: usize, size: usize) -> u64 {
        self.memory[start..][..size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    fn write(&mut self, start: usize, size: usize, bits: u64) {
        self.memory[start..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }

    fn values(&self, expression: &Expression, active: &[usize]) -> Vec<u64> {
        active.iter().map(|&id| self.value(expression, id, active)).collect()
    }

    fn value(&self, expression: &Expression, id: usize, active: &[usize]) -> u64 {
        let mut batch = active.iter().filter(|&&other| other / self.lanes == id / self.lanes);
        match expression {
            Expression::Constant(_, bits) => *bits,
            Expression::Variable(index) => self.variables[id][*index],
            Expression::Argument(word) => u64::from((self.argument >> (32 * word)) as u32),
            Expression::Counter(depth) => self.counters[*depth],
            Expression::Walker(depth) => self.counters[*depth] + (id % self.lanes) as u64,
            Expression::Lane => (id % self.lanes) as u64,
            Expression::Batch => (id / self.lanes) as u64,
            Expression::Apply(op, ty, operands) => {
                let bits: Vec<u64> = operands.iter().map(|operand| self.value(operand, id, active)).collect();
                eval::lanewise(*op, operands.last().unwrap().ty(), *ty, &bits)
            }
            Expression::Any(x) => batch.any(|&other| self.value(x, other, active) != 0).into(),
            Expression::First(x) => self.value(x, *batch.next().unwrap(), active),
        }
    }
}

fn element_size(place: &Place, ty: Type) -> usize {
    match place.width {
        Width::U8 => 1,
        Width::U16 => 2,
        Width::Full => ty.bits() as usize / 8,
    }
}
