//! The nodes that are needed, in the order in which they will run, with the registers that each reads.

use std::ops::Range;

use iced_x86::Code;

use super::inst::{Arg, Base, Reg};
use super::machine::{Exit, Machine, Writes};

pub struct Listing {
    pub steps: Vec<Step>,
    /// The steps of each block. The last stands for its exit.
    pub blocks: Vec<Range<usize>>,
    /// Whether each virtual register is read by [`Arg::Word`].
    pub stored: Vec<bool>,
    inputs: Vec<Reg>,
}

#[derive(Clone)]
pub struct Step {
    pub node: usize,
    /// Whether it names any memory other than constants.
    pub touches_memory: bool,
    inputs: Range<usize>,
    /// The inputs from here on are read from their slots only.
    first_stored: usize,
}

impl Listing {
    pub fn new(machine: &Machine) -> Self {
        // Definitions come before their uses, so one backward pass finds all that is needed.
        let (mut needed, mut stored) = (vec![false; machine.registers], vec![false; machine.registers]);
        let (mut steps, mut inputs, mut lengths) = (Vec::new(), Vec::<Reg>::new(), Vec::new());
        for block in machine.blocks.iter().rev() {
            let before = steps.len();
            for index in block.nodes.clone().rev() {
                let (node, start, mut touches_memory) = (&machine.nodes[index], inputs.len(), false);
                if !node.effect && !node.results.iter().any(|result| needed[result.index()]) {
                    continue;
                }
                let mut read = |reg: Reg| {
                    if !node.results.iter().chain(&inputs[start..]).any(|other| other.id == reg.id) {
                        needed[reg.index()] = true;
                        inputs.push(reg);
                    }
                };
                for inst in machine.insts(node) {
                    inst.registers(|reg, _| read(reg));
                    let is_memory = |arg: &Arg| matches!(arg, Arg::Mem(mem) if mem.base != Base::Pool);
                    touches_memory |=
                        !matches!(inst.code, Code::Lea_r32_m | Code::Lea_r64_m) && inst.args.iter().any(is_memory);
                }
                match (node.writes, &block.exit) {
                    (Writes::InPlace(from), _) => read(from),
                    (_, Exit::Jump(_, args)) if index + 1 == block.nodes.end => args.iter().copied().for_each(read),
                    _ => {}
                }
                let first_stored = inputs.len();
                for arg in machine.insts(node).iter().flat_map(|inst| &inst.args) {
                    if let Arg::Word(reg, _) = *arg {
                        (needed[reg.index()], stored[reg.index()]) = (true, true);
                        inputs.extend(inputs[start..].iter().all(|other| other.id != reg.id).then_some(reg));
                    }
                }
                steps.push(Step { node: index, touches_memory, inputs: start..inputs.len(), first_stored });
            }
            lengths.push(steps.len() - before);
        }
        steps.reverse();
        let blocks = lengths.into_iter().rev().scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end));
        Self { steps, blocks: blocks.collect(), stored, inputs }
    }

    /// The inputs that are better in registers.
    pub fn wanted(&self, step: &Step) -> &[Reg] {
        &self.inputs[step.inputs.start..step.first_stored]
    }

    /// Each register that a step reads, once.
    pub fn inputs(&self, step: &Step) -> &[Reg] {
        &self.inputs[step.inputs.clone()]
    }
}

/// For each of some keys, a list of numbers.
pub struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// Each list keeps the order of `pairs`, which are keys and items.
    pub fn new(keys: usize, pairs: &[(u32, u32)]) -> Self {
        let (mut starts, mut items) = (vec![0; keys + 1], vec![0; pairs.len()]);
        pairs.iter().for_each(|&(key, _)| starts[key as usize] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        for &(key, item) in pairs.iter().rev() {
            starts[key as usize] -= 1;
            items[starts[key as usize] as usize] = item;
        }
        Self { starts, items }
    }

    pub fn of(&self, key: usize) -> &[u32] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
