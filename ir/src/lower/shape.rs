//! Finds what neighbouring lanes have in common, so that an access need not treat each lane alone.

use cranelift_entity::SecondaryMap;

use super::uniformity::Divergence;
use crate::{
    Binary, Definition, Function, InstData, Label, MemoryFlags, Op, Pattern, Region, Statement, Type, Value, eval,
};

/// In every lane, active or not, a value is one that its group shares plus the lane's entry of a table.
#[derive(Clone, Default, PartialEq)]
pub struct Shape {
    /// The lanes of each group, a power of two. With fewer than two, nothing is known.
    pub group: usize,
    /// Empty if all entries are zero.
    table: Box<[u32]>,
}

impl Shape {
    fn flat(group: usize) -> Self {
        Self { group, table: Box::default() }
    }

    fn new(group: usize, lanes: u32, entry: impl Fn(usize) -> u32) -> Self {
        let entries = || (0..lanes as usize).map(&entry);
        if group < 2 || entries().all(|entry| entry == 0) {
            Self::flat(group)
        } else {
            Self { group, table: entries().collect() }
        }
    }

    pub fn entry(&self, lane: usize) -> u32 {
        self.table.get(lane).copied().unwrap_or(0)
    }

    /// The size of the groups whose lanes are equal.
    fn equal_lanes(&self) -> usize {
        let steps = (1..self.table.len()).filter(|&lane| self.table[lane] != self.table[lane - 1]);
        steps.fold(self.group, |group, lane| group.min(1 << lane.trailing_zeros()))
    }
}

pub struct Shapes<'a> {
    function: &'a Function,
    shapes: SecondaryMap<Value, Shape>,
    whole: Shape,
}

impl<'a> Shapes<'a> {
    pub fn new(function: &'a Function, divergence: &Divergence) -> Self {
        let (shapes, whole) =
            (SecondaryMap::with_capacity(function.values.len()), Shape::flat(function.lanes as usize));
        let mut this = Self { function, shapes, whole };
        for (value, data) in &function.values {
            if let Definition::Table(table) = data.definition {
                let entries = &function.tables[table];
                // Only `I32`s are added up, so another type's table need only say where lanes differ.
                let first_equal = |lane: usize| entries.iter().take_while(|&&other| other != entries[lane]).count();
                let entry = |lane| if data.ty == Type::I32 { entries[lane] as u32 } else { first_equal(lane) as u32 };
                this.shapes[value] = Shape::new(entries.len(), function.lanes, entry);
            }
        }
        this.region(&function.body, divergence);
        this
    }

    pub fn of(&self, value: Value) -> &Shape {
        if self.function.is_varying(value) { &self.shapes[value] } else { &self.whole }
    }

    fn region(&mut self, region: &Region, divergence: &Divergence) {
        let function = self.function;
        for statement in region {
            match *statement {
                Statement::Inst(inst) => {
                    let inst = &function.insts[inst];
                    for result in inst.results().filter(|&result| function.is_varying(result)) {
                        self.shapes[result] = self.of_result(inst, function.ty(result));
                    }
                }
                Statement::Loop(entry, _) if !divergence.merging.contains(function.jumps[entry].target) => {
                    self.enter_loop(function.jumps[entry].target);
                }
                _ => {}
            }
            statement.body().into_iter().for_each(|body| self.region(body, divergence));
        }
    }

    /// A counter that all lanes move by the same steps keeps the shape that it starts with.
    fn enter_loop(&mut self, label: Label) {
        let (function, label) = (self.function, &self.function.labels[label]);
        for (index, &param) in label.params.iter().enumerate().filter(|&(_, &param)| function.ty(param) == Type::I32) {
            let mut args = label.jumps.iter().map(|&jump| function.jumps[jump].args[index]);
            let first = args.next().expect("a loop has an entry");
            let is_step = |arg| {
                function.producer(arg).is_some_and(|inst| match (inst.op, &inst.args[..]) {
                    (Op::Binary(Binary::Add), &[x, y]) if y == param => !function.is_varying(x),
                    (Op::Binary(Binary::Add | Binary::Sub), &[x, y]) => x == param && !function.is_varying(y),
                    _ => false,
                })
            };
            if args.all(is_step) {
                self.shapes[param] = self.of(first).clone();
            }
        }
    }

    fn of_result(&self, inst: &InstData, ty: Type) -> Shape {
        let (lanes, operand) = (self.function.lanes, |index: usize| self.of(inst.args[index]));
        let apply = |op, x: u32, y: u64| eval::binary(op, Type::I32, x.into(), y) as u32;
        let equal_lanes = || inst.args.iter().map(|&arg| self.of(arg).equal_lanes()).min().unwrap_or(0);
        match inst.op {
            Op::Binary(op @ (Binary::Add | Binary::Sub)) if ty == Type::I32 => {
                let (x, y) = (operand(0), operand(1));
                Shape::new(x.group.min(y.group), lanes, |lane| apply(op, x.entry(lane), y.entry(lane).into()))
            }
            Op::Binary(op @ (Binary::Mul | Binary::Shl))
                if ty == Type::I32
                    && let Some(factor) = self.function.constant(inst.args[1]) =>
            {
                Shape::new(operand(0).group, lanes, |lane| apply(op, operand(0).entry(lane), factor))
            }
            Op::QuadSwizzle(from) if from == [from[0]; 4] => Shape::flat(equal_lanes().max(4)),
            // No mask sets the lanes of these apart.
            Op::Load(access) if access.flags.contains(MemoryFlags::INVARIANT | MemoryFlags::ALL_LANES_VALID) => {
                Shape::flat(match access.pattern {
                    Pattern::QuadContiguous => 0,
                    Pattern::QuadUniform if !self.function.is_varying(inst.args[2]) => equal_lanes().max(4),
                    _ => equal_lanes(),
                })
            }
            op if op.is_lanewise() => Shape::flat(equal_lanes()),
            _ => Shape::default(),
        }
    }
}
