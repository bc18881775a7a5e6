//! Reorders the steps of each block so that the CPU has work while it waits for a long chain of results.
//!
//! The order of the source needs few registers, and the CPU itself looks a little way ahead. So the order stands,
//! except that in a long wait later steps come forward, as far as a few extra registers allow.

use iced_x86::Mnemonic;
use smallvec::SmallVec;

use super::inst::Class;
use super::listing::{Listing, Lists, Step};
use super::machine::{Machine, Node};

/// Time counts instructions, of which this many start in a cycle.
const CYCLE: u32 = 4;
/// A wait that the CPU bridges by itself.
const SLACK: u32 = 12 * CYCLE;
/// How many steps are searched for one that need not wait.
const LOOKAHEAD: usize = 80;
/// A shorter block is within the CPU's own sight.
const SHORTEST: usize = 32;

pub fn run(machine: &Machine, listing: &mut Listing) {
    let mut values = vec![Value::default(); machine.registers];
    for step in &listing.steps {
        listing.inputs(step).iter().for_each(|reg| values[reg.index()].readers += 1);
    }
    for (block, steps) in machine.blocks.iter().zip(listing.blocks.clone()) {
        if !block.cold && steps.len() >= SHORTEST {
            let order = Scheduler::new(machine, listing, &listing.steps[steps.clone()], &mut values).order();
            let ordered: Vec<Step> = order.into_iter().map(|task| listing.steps[steps.start + task].clone()).collect();
            listing.steps[steps].clone_from_slice(&ordered);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Value {
    /// The steps that read it and have not been placed.
    readers: u32,
    /// The task that makes it, if that is in the current block.
    maker: Option<u32>,
}

/// A step of the block.
#[derive(Default)]
struct Task {
    /// The tasks whose results it reads.
    reads: SmallVec<[u32; 4]>,
    /// How many steps, in any block, have yet to read its result.
    readers: u32,
    /// It loads a constant, or spreads one of a vector's words, and so goes just before the first task that needs it.
    is_lazy: bool,
    makes_vector: bool,
    is_placed: bool,
    /// How many tasks must still come before it.
    awaited: u32,
    /// When its operands are ready.
    available: u32,
    instructions: u32,
    latency: u32,
    /// The registers that it took by coming forward.
    borrowed: i32,
}

struct Scheduler {
    tasks: Vec<Task>,
    followers: Lists,
    order: Vec<usize>,
    now: u32,
    /// How many more registers may be borrowed.
    budget: i32,
}

impl Scheduler {
    fn new(machine: &Machine, listing: &Listing, steps: &[Step], values: &mut [Value]) -> Self {
        let (mut tasks, mut edges) = (Vec::<Task>::with_capacity(steps.len()), Vec::new());
        let (mut last_effect, mut loads) = (None, Vec::new());
        for (index, step) in (0u32..).zip(steps) {
            let (node, inputs, first_edge) = (&machine.nodes[step.node], listing.inputs(step), edges.len());
            let mut task = timing(machine, node, step);
            task.reads.extend(inputs.iter().filter_map(|reg| values[reg.index()].maker));
            for maker in &task.reads {
                let Task { is_lazy, reads, .. } = &tasks[*maker as usize];
                let earlier = if *is_lazy { &reads[..] } else { std::slice::from_ref(maker) };
                edges.extend(earlier.iter().map(|&earlier| (earlier, index)));
            }
            if node.effect {
                edges.extend(loads.drain(..).chain(last_effect.replace(index)).map(|earlier| (earlier, index)));
            } else if step.touches_memory {
                edges.extend(last_effect.map(|effect| (effect, index)));
                loads.push(index);
            }
            if let Some(result) = node.results.first() {
                values[result.index()].maker = Some(index);
                task.readers = values[result.index()].readers;
                task.makes_vector = result.class() == Class::Vector;
                let spreads_a_word = matches!(machine.insts(node), [inst] if inst.code.mnemonic() == Mnemonic::Vpshufd)
                    && task
                        .reads
                        .iter()
                        .all(|&maker| tasks[maker as usize].readers > 1 && !tasks[maker as usize].is_lazy);
                task.is_lazy = (inputs.is_empty() || spreads_a_word) && !step.touches_memory;
            }
            task.awaited = (edges.len() - first_edge) as u32;
            tasks.push(task);
        }
        let results = steps.iter().flat_map(|step| &machine.nodes[step.node].results);
        results.for_each(|result| values[result.index()].maker = None);
        // A block that just fits in the registers is not made to spill.
        let registers = machine.isa.vector_registers() as i32;
        let spare = registers - most_live(&tasks);
        let (followers, budget) =
            (Lists::new(tasks.len(), &edges), if spare >= 0 { spare.min(registers / 4) } else { registers / 4 });
        Self { order: Vec::with_capacity(tasks.len()), tasks, followers, now: 0, budget }
    }

    fn order(mut self) -> Vec<usize> {
        let exit = self.tasks.len() - 1;
        for head in 0..exit {
            while !self.tasks[head].is_placed && !self.tasks[head].is_lazy {
                let is_prompt = |task: &usize| self.tasks[*task].available <= self.now + SLACK;
                let later = (head + 1..exit).take(LOOKAHEAD).filter(|&task| self.may_come_forward(task));
                let task = std::iter::once(head).chain(later).find(is_prompt).unwrap_or(head);
                self.tasks[task].borrowed = self.growth(task);
                self.budget -= self.tasks[task].borrowed;
                self.place(task);
                self.now = self.now.max(self.tasks[task].available.saturating_sub(SLACK));
            }
            // The order has caught up with it, so what it holds is no longer extra.
            self.budget += self.tasks[head].borrowed;
        }
        (0..=exit).for_each(|task| self.place(task));
        self.order
    }

    fn may_come_forward(&self, index: usize) -> bool {
        let task = &self.tasks[index];
        task.awaited == 0 && !task.is_placed && !task.is_lazy && self.growth(index) <= self.budget.max(0)
    }

    /// How many more registers are live after the task, if it comes next.
    fn growth(&self, task: usize) -> i32 {
        let reads = self.tasks[task].reads.iter().map(|&maker| &self.tasks[maker as usize]);
        let change = reads.map(|maker| i32::from(!maker.is_placed) - i32::from(maker.readers == 1));
        i32::from(self.tasks[task].readers > 0) + change.sum::<i32>()
    }

    fn place(&mut self, index: usize) {
        if std::mem::replace(&mut self.tasks[index].is_placed, true) {
            return;
        }
        for maker in std::mem::take(&mut self.tasks[index].reads) {
            self.tasks[maker as usize].readers -= 1;
            self.place(maker as usize);
        }
        self.order.push(index);
        let task = &self.tasks[index];
        self.now += task.instructions;
        let finished = self.now.max(task.available) + task.latency;
        for &follower in self.followers.of(index) {
            let follower = &mut self.tasks[follower as usize];
            (follower.awaited, follower.available) = (follower.awaited - 1, follower.available.max(finished));
        }
    }
}

/// The most vectors made by the tasks that are live at once, in their present order.
fn most_live(tasks: &[Task]) -> i32 {
    let (mut unread, mut live): (Vec<u32>, _) = (tasks.iter().map(|task| task.readers).collect(), 0);
    let counts = tasks.iter().map(|task| {
        for maker in task.reads.iter().map(|&maker| maker as usize) {
            unread[maker] -= 1;
            live -= i32::from(unread[maker] == 0 && tasks[maker].makes_vector);
        }
        live += i32::from(task.makes_vector && task.readers > 0);
        live
    });
    counts.max().unwrap_or(0)
}

/// A task with its rough cost, which is much the same on the CPUs that have these instructions.
fn timing(machine: &Machine, node: &Node, step: &Step) -> Task {
    use Mnemonic::*;
    let insts = machine.insts(node).iter().take_while(|inst| inst.mark().is_none());
    let instructions = insts.clone().count() as u32;
    let cycles = insts.last().map_or(0, |inst| match inst.code.mnemonic() {
        Vdivps | Vdivpd | Vsqrtps | Vsqrtpd => 14,
        Vpmulld | Vpermd | Vroundps | Vrndscaleps => 6,
        Vpaddd | Vpsubd | Vpaddw | Vpsubw | Vpand | Vpandn | Vpor | Vpxor | Vpandd | Vpandnd | Vpord | Vpxord => 1,
        Vpslld | Vpsrld | Vpsrad | Vpshufd | Vpshufb | Vshufps | Vpblendd | Vblendvps | Vpblendmd | Vpcmpeqd => 1,
        Vpminsd | Vpmaxsd | Vpminud | Vpmaxud | Vpcmpgtd | Vpunpckldq | Vpunpckhdq | Vpunpcklqdq | Vpunpckhqdq => 1,
        Mov | Movsxd | Lea | Shl | Shr | Sar | And | Or | Sub | Vmovdqu | Vmovdqu32 | Vpbroadcastd => 1,
        Vminps | Vmaxps | Vcmpps => 2,
        _ => 4,
    });
    let loading = if step.touches_memory { 6 + instructions / 2 } else { 0 };
    Task { instructions, latency: (cycles + loading) * CYCLE, ..Task::default() }
}
