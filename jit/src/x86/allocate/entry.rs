//! Decides what the registers hold at the start of a block.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::{ARGUMENTS, Allocator, Draft, Registers};
use crate::x86::inst::{Class, Reg};
use crate::x86::machine::Exit;

/// In a loop that is short of registers, a parameter that is not read within this many steps stays in memory.
const SOON: u32 = 48;

impl Allocator<'_> {
    pub(super) fn enter(&mut self, predecessors: &[usize]) {
        let (block, blocks) = (self.block, &self.machine.blocks);
        let params = self.machine.labels[blocks[block].label].params.clone();
        let earlier = || predecessors.iter().copied().filter(|&other| other < block);
        self.registers = Registers::EMPTY;
        match earlier().max_by_key(|&other| !blocks[other].cold) {
            None => params.iter().zip(ARGUMENTS).for_each(|(&param, number)| self.assign(param, number)),
            Some(model) => {
                let (exit, args) = (self.exits[model].clone(), self.arguments(model));
                let hot: Vec<usize> = earlier().filter(|&other| other != model && !blocks[other].cold).collect();
                let is_kept = |&(_, reg): &(u8, Reg)| {
                    self.lifetimes.of(reg).dies >= self.now
                        && hot.iter().all(|&other| self.exits[other].find(reg).is_some())
                };
                let kept: Vec<(u8, Reg)> = exit.all().filter(is_kept).collect();
                let passed = params.iter().zip(args).map(|(&param, arg)| (exit.find(arg), param));
                let passed: Vec<(Option<u8>, Reg)> = passed.collect();
                match self.lifetimes.loop_around(block).filter(|steps| *steps.start() == self.now) {
                    Some(steps) => self.enter_loop(&steps, &kept, &passed),
                    None => {
                        let passed = passed.into_iter().filter(|(number, _)| number.is_some());
                        self.fill(kept.into_iter().map(|(number, reg)| (Some(number), reg)).chain(passed).collect());
                    }
                }
            }
        }
        for param in params {
            match self.register_of(param) {
                Some(number) => self.drafts[block].push(Draft::Spill(param, number)),
                None => (self.virtuals[param.index()].has_slot, self.virtuals[param.index()].spilled) = (true, true),
            }
        }
    }

    fn arguments(&self, block: usize) -> Vec<Reg> {
        if let Exit::Jump(_, args) = &self.machine.blocks[block].exit { args.clone() } else { Vec::new() }
    }

    /// Gives each value the register beside it if that is free, and then the others what is left.
    fn fill(&mut self, mut values: Vec<(Option<u8>, Reg)>) {
        values.retain(|&(number, reg)| {
            let number = number.filter(|number| self.registers.taken[reg.class() as usize] >> number & 1 == 0);
            number.inspect(|&number| self.assign(reg, number)).is_none()
        });
        for (_, reg) in values {
            self.free_register(reg, 0).inspect(|&number| self.assign(reg, number));
        }
    }

    /// Values from outside get the registers that the loop's own will not need, those that it reads most often first.
    fn enter_loop(&mut self, steps: &RangeInclusive<u32>, kept: &[(u8, Reg)], passed: &[(Option<u8>, Reg)]) {
        let mut reads: FxHashMap<u32, (u32, Reg)> = kept.iter().map(|&(_, reg)| (reg.id, (0, reg))).collect();
        let blocks = self.listing.blocks.iter().zip(&self.machine.blocks).skip(self.block);
        for (block, _) in
            blocks.take_while(|(block, _)| steps.contains(&(block.start as u32))).filter(|(_, it)| !it.cold)
        {
            let inputs = self.listing.steps[block.clone()].iter().flat_map(|step| self.listing.wanted(step));
            for &reg in inputs.filter(|&&reg| self.lifetimes.of(reg).born < self.now) {
                reads.entry(reg.id).or_insert((0, reg)).0 += 1;
            }
        }
        let mut outside: Vec<(u32, Reg)> = reads.into_values().collect();
        outside.sort_unstable_by_key(|&(count, reg)| (Reverse(count), reg.id));
        for class in Class::ALL {
            let params = || passed.iter().copied().filter(|(_, param)| param.class() == class);
            // Some nodes need a register for a moment.
            let demand = self.lifetimes.demand(steps, class) + 1;
            let room = (self.usable(class).count_ones() as usize).checked_sub(demand);
            let is_due =
                |&(_, param): &(_, Reg)| room.is_some() || self.lifetimes.distance(param, self.block, self.now) < SOON;
            let held = |reg: Reg| kept.iter().find(|(_, other)| other.id == reg.id).map(|&(number, _)| number);
            let outside = outside.iter().filter(|(_, reg)| reg.class() == class).map(|&(_, reg)| (held(reg), reg));
            self.fill(outside.take(room.unwrap_or(0)).chain(params().filter(is_due)).collect());
        }
        self.registers.all().for_each(|(number, reg)| self.virtuals[reg.index()].expected = Some(number));
    }
}
