//! Moves each pure instruction out of the loops that its operands do not change in.

use cranelift_entity::SecondaryMap;

use crate::{Function, Jump, Region, Statement, Value};

pub fn run(function: &mut Function) {
    let body = std::mem::take(&mut function.body);
    function.body = Hoister { function, depths: SecondaryMap::new(), preheaders: Vec::new() }.region(body);
}

struct Hoister<'a> {
    function: &'a Function,
    /// How many loops surround each value's definition.
    depths: SecondaryMap<Value, usize>,
    /// What goes before each open loop.
    preheaders: Vec<Region>,
}

impl Hoister<'_> {
    fn region(&mut self, region: Region) -> Region {
        let (function, here) = (self.function, self.preheaders.len());
        let mut out = Vec::with_capacity(region.len());
        for mut statement in region {
            // A phase may hold a loop that ends at a barrier on every path, and so never repeats.
            let repeats = |entry: Jump| function.labels[function.jumps[entry].target].jumps.len() > 1;
            let is_loop = matches!(statement, Statement::Loop(entry, _) if repeats(entry));
            if let Some(label) = function.label_of(&statement) {
                function.labels[label]
                    .params
                    .iter()
                    .for_each(|&param| self.depths[param] = here + usize::from(is_loop));
            }
            if let Statement::Inst(inst) = statement {
                let inst = &function.insts[inst];
                let needed = inst.args.iter().map(|&arg| self.depths[arg]).max().unwrap_or(0);
                let depth = if inst.op.is_pure() { needed } else { here };
                inst.results().for_each(|result| self.depths[result] = depth);
                self.preheaders.get_mut(depth).unwrap_or(&mut out).push(statement);
                continue;
            }
            if let Some(body) = statement.body_mut() {
                self.preheaders.resize_with(here + usize::from(is_loop), Vec::new);
                *body = self.region(std::mem::take(body));
                out.extend(self.preheaders.drain(here..).flatten());
            }
            out.push(statement);
        }
        out
    }
}
