//! The text form of a function, for dumps and tests. Varying values are marked with `*`.

use std::fmt::{self, Display, Formatter};

use crate::{Access, Definition, Function, Jump, Label, Op, Region, Statement, Type, Value, Width};

impl Display for Function {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { name, lanes, batches, scratch_size, .. } = self;
        writeln!(out, "function {name} (lanes {lanes}, batches {batches}, scratch {scratch_size})")?;
        self.print_region(out, &self.body, 1)
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn literal(ty: Type, bits: u64) -> String {
    match ty {
        Type::Bool => (bits != 0).to_string(),
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits)),
        Type::I32 | Type::I64 => ty.sign_extend(bits).to_string(),
    }
}

fn access(name: &str, access: Access) -> String {
    let mut words = vec![name.to_owned(), format!("{:?}", access.pattern)];
    words.extend((access.width != Width::Full).then(|| format!("{:?}", access.width)));
    words.extend(access.flags.iter_names().map(|(flag, _)| flag.to_lowercase()));
    format!("{} {:+}", words.join(" "), access.displacement)
}

fn mnemonic(op: Op) -> String {
    match op {
        Op::Unary(op) => format!("{op:?}"),
        Op::Binary(op) => format!("{op:?}"),
        Op::Compare(condition) => format!("{condition:?}"),
        Op::Convert(conversion) => format!("{conversion:?}"),
        Op::Load(how) => access("Load", how),
        Op::Store(how) => access("Store", how),
        Op::Atomic(op, how) => access(&format!("Atomic{op:?}"), how),
        _ => format!("{op:?}"),
    }
}

impl Function {
    fn operand(&self, value: Value) -> String {
        let ty = self.ty(value);
        match self.values[value].definition {
            Definition::Constant(bits) => literal(ty, bits),
            Definition::Table(table) => format!("[{}]", list(self.tables[table].iter().map(|&bits| literal(ty, bits)))),
            Definition::Param(index) => format!("param{index}"),
            Definition::Scratch => "scratch".to_owned(),
            Definition::Inst(_) | Definition::Label(_) => value.to_string(),
        }
    }

    fn operand_list(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.operand(value)))
    }

    fn declarations(&self, values: impl IntoIterator<Item = Value>) -> String {
        let mark = |value| if self.is_varying(value) { "*" } else { "" };
        list(values.into_iter().map(|value| format!("{value}: {:?}{}", self.ty(value), mark(value))))
    }

    fn label_text(&self, label: Label) -> String {
        format!("{label}({})", self.declarations(self.labels[label].params.iter().copied()))
    }

    fn jump_args(&self, jump: Jump) -> String {
        self.operand_list(&self.jumps[jump].args)
    }

    /// One statement, without those nested in it.
    pub(crate) fn statement_text(&self, statement: &Statement) -> String {
        match *statement {
            Statement::Inst(inst) => {
                let inst = &self.insts[inst];
                let results = self.declarations(inst.results());
                let equals = if results.is_empty() { "" } else { " = " };
                format!("{results}{equals}{} {}", mnemonic(inst.op), self.operand_list(&inst.args))
            }
            Statement::Block(label, _) => format!("block {}", self.label_text(label)),
            Statement::Loop(entry, _) => {
                format!("loop {} from ({})", self.label_text(self.jumps[entry].target), self.jump_args(entry))
            }
            Statement::If(condition, _) => format!("if {}", self.operand(condition)),
            Statement::Jump(jump) => format!("jump {}({})", self.jumps[jump].target, self.jump_args(jump)),
            Statement::Return => "return".to_owned(),
        }
    }

    fn print_region(&self, out: &mut Formatter, region: &Region, depth: usize) -> fmt::Result {
        region.iter().try_for_each(|statement| {
            writeln!(out, "{:indent$}{}", "", self.statement_text(statement).trim_end(), indent = 2 * depth)?;
            statement.body().map_or(Ok(()), |body| self.print_region(out, body, depth + 1))
        })
    }
}
