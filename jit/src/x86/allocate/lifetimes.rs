//! When each virtual register is live and when it is wanted. Time is the index of a step in the listing.
//!
//! The blocks are in the order of structured code, so a value is live for one stretch of time, which covers every
//! loop that reads it from outside.

use std::ops::RangeInclusive;

use crate::x86::inst::{Class, Reg};
use crate::x86::listing::{Listing, Lists};
use crate::x86::machine::{Exit, Machine};

/// Added to the time of a use that comes only after the current loop.
const AFTER_THE_LOOP: u32 = 1 << 24;

#[derive(Clone, Copy, Default)]
pub struct Lifetime {
    pub born: u32,
    /// The last step that needs it.
    pub dies: u32,
    /// A parameter is there before its block's first step, and a result only after its own.
    pub is_param: bool,
}

pub struct Lifetimes {
    lifetimes: Vec<Lifetime>,
    /// The steps outside cold blocks that read each register.
    uses: Lists,
    /// The steps of each loop, and the loop around it.
    loops: Vec<(RangeInclusive<u32>, Option<usize>)>,
    /// The innermost loop around each block.
    innermost: Vec<Option<usize>>,
    /// How many registers of each class are live after each step.
    pressure: Vec<[i32; Class::COUNT]>,
}

impl Lifetimes {
    pub fn new(machine: &Machine, listing: &Listing) -> Self {
        let (loops, innermost) = find_loops(machine, listing);
        let (mut lifetimes, mut uses) = (vec![Lifetime::default(); machine.registers], Vec::new());
        let mut defined = Vec::with_capacity(listing.steps.len());
        for (index, (block, steps)) in machine.blocks.iter().zip(&listing.blocks).enumerate() {
            for (now, step) in (steps.start as u32..).zip(&listing.steps[steps.clone()]) {
                let params = if now as usize == steps.start { &machine.labels[block.label].params[..] } else { &[] };
                for (regs, is_param) in [(params, true), (&machine.nodes[step.node].results, false)] {
                    regs.iter().for_each(|reg| lifetimes[reg.index()] = Lifetime { born: now, dies: now, is_param });
                    defined.extend_from_slice(regs);
                }
                for reg in listing.inputs(step) {
                    let lifetime = &mut lifetimes[reg.index()];
                    let around = std::iter::successors(innermost[index], |&inner| loops[inner].1);
                    let entered = around.map(|at| &loops[at].0).take_while(|steps| lifetime.born < *steps.start());
                    lifetime.dies = lifetime.dies.max(entered.last().map_or(now, |steps| *steps.end()));
                }
                uses.extend(listing.wanted(step).iter().filter(|_| !block.cold).map(|reg| (reg.id, now)));
            }
        }
        let mut pressure = vec![[0; Class::COUNT]; listing.steps.len()];
        for reg in defined {
            pressure[lifetimes[reg.index()].born as usize][reg.class() as usize] += 1;
            pressure[lifetimes[reg.index()].dies as usize][reg.class() as usize] -= 1;
        }
        for now in 1..pressure.len() {
            pressure[now] = std::array::from_fn(|class| pressure[now][class] + pressure[now - 1][class]);
        }
        Self { lifetimes, uses: Lists::new(machine.registers, &uses), loops, innermost, pressure }
    }

    pub fn of(&self, reg: Reg) -> Lifetime {
        self.lifetimes[reg.index()]
    }

    /// The steps of the innermost loop around a block.
    pub fn loop_around(&self, block: usize) -> Option<RangeInclusive<u32>> {
        self.innermost[block].map(|at| self.loops[at].0.clone())
    }

    /// How many steps from `now`, which is in `block`, until `reg` is likely to be read.
    pub fn distance(&self, reg: Reg, block: usize, now: u32) -> u32 {
        let uses = self.uses.of(reg.index());
        let from = |time: u32| uses.get(uses.partition_point(|&at| at < time)).copied();
        let (next, born) = (from(now), self.of(reg).born);
        match self.innermost[block].map(|at| &self.loops[at].0) {
            Some(steps) if !next.is_some_and(|next| steps.contains(&next)) => match from(*steps.start()) {
                Some(first) if first < now && born < *steps.start() => steps.end() - now + first - steps.start(),
                _ => next.map_or(2 * AFTER_THE_LOOP, |next| AFTER_THE_LOOP + next - now),
            },
            _ => next.map_or(2 * AFTER_THE_LOOP, |next| next - now),
        }
    }

    /// The most registers of a class that a loop needs for its own values.
    pub fn demand(&self, steps: &RangeInclusive<u32>, class: Class) -> usize {
        let (start, end) = (*steps.start() as usize, *steps.end() as usize);
        let most = self.pressure[start..=end].iter().map(|live| live[class as usize]).max().unwrap_or(0);
        (most - self.pressure[start - 1][class as usize]).max(0) as usize
    }
}

type Loops = Vec<(RangeInclusive<u32>, Option<usize>)>;

/// A loop reaches from the target of a backward jump to the last such jump, or to the end of a loop within it.
fn find_loops(machine: &Machine, listing: &Listing) -> (Loops, Vec<Option<usize>>) {
    let mut last_blocks = vec![None; machine.blocks.len()];
    for (index, block) in machine.blocks.iter().enumerate() {
        if let Exit::Jump(label, _) = block.exit
            && machine.labels[label].block <= index
        {
            last_blocks[machine.labels[label].block] = Some(index);
        }
    }
    for head in (0..last_blocks.len()).rev() {
        last_blocks[head] = last_blocks[head].and_then(|last| last_blocks[head..=last].iter().copied().max()?);
    }
    let (mut loops, mut open) = (Loops::new(), None::<usize>);
    let innermost = listing.blocks.iter().zip(last_blocks).map(|(steps, last)| {
        while let Some(at) = open.filter(|&at| *loops[at].0.end() < steps.start as u32) {
            open = loops[at].1;
        }
        if let Some(last) = last {
            loops.push((steps.start as u32..=listing.blocks[last].end as u32 - 1, open));
            open = Some(loops.len() - 1);
        }
        open
    });
    let innermost = innermost.collect();
    (loops, innermost)
}
