//! Register allocation, in one pass over the listing.
//!
//! When a register is needed and none is free, the value that is wanted last gives up its own. Such a value is stored
//! once, where it is made, so giving up a register costs nothing more. Only cold code stores at the moment itself.
//! Wherever a live value is in no register, it is in its slot.

mod edges;
mod entry;
mod lifetimes;
mod node;

use std::ops::Range;

use smallvec::SmallVec;

use super::inst::{Class, Reg};
use super::listing::Listing;
use super::machine::{Exit, Machine};
use lifetimes::Lifetimes;

/// `rbx` and `r12` to `r15`, as bits.
pub const CALLEE_SAVED: u32 = 0xf008;
/// `rcx`, `rdx`, `rsi`, `rdi` and `r8` to `r11`.
const CALLER_SAVED: u32 = 0x0fc6;
/// Where the parameters arrive.
const ARGUMENTS: [u8; 4] = [7, 6, 2, 1];

/// What to encode. The nodes' instructions now name hardware registers.
pub struct Allocation {
    pub blocks: Vec<Vec<Item>>,
    /// The offset from the frame pointer of each virtual register that has a slot.
    pub slots: Vec<i32>,
    pub frame_size: usize,
    /// A bit for each general register that is used.
    pub generals: u32,
}

#[derive(Clone)]
pub enum Item {
    Insts(Range<u32>),
    Copy { class: Class, from: Place, to: Place },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u8),
    /// The slot of this virtual register.
    Slot(u32),
    /// This offset from the frame pointer.
    Frame(i32),
}

/// What each hardware register holds.
#[derive(Clone)]
struct Registers {
    holders: [[Reg; 32]; Class::COUNT],
    /// A bit for each register that holds a value.
    taken: [u32; Class::COUNT],
}

impl Registers {
    const EMPTY: Self = Self { holders: [[Reg::NONE; 32]; Class::COUNT], taken: [0; Class::COUNT] };

    fn of_class(&self, class: Class) -> impl Iterator<Item = (u8, Reg)> + use<'_> {
        bits(self.taken[class as usize]).map(move |number| (number, self.holders[class as usize][usize::from(number)]))
    }

    fn all(&self) -> impl Iterator<Item = (u8, Reg)> + use<'_> {
        Class::ALL.into_iter().flat_map(|class| self.of_class(class))
    }

    fn find(&self, reg: Reg) -> Option<u8> {
        self.of_class(reg.class()).find(|(_, holder)| holder.id == reg.id).map(|(number, _)| number)
    }

    fn put(&mut self, number: u8, reg: Reg) {
        self.holders[reg.class() as usize][usize::from(number)] = reg;
        self.taken[reg.class() as usize] |= 1 << number;
    }

    fn release(&mut self, class: Class, number: u8) {
        self.taken[class as usize] &= !(1 << number);
    }
}

/// The numbers of the set bits.
fn bits(mut set: u32) -> impl Iterator<Item = u8> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        lowest
    })
}

#[derive(Clone, Copy, Default)]
struct Virtual {
    /// The hardware register that it is in, or was last in.
    register: Option<u8>,
    /// Where a block that it is passed to expects it.
    expected: Option<u8>,
    /// A parameter that it is passed to.
    partner: Option<Reg>,
    /// Whether it is stored where it is made.
    spilled: bool,
    has_slot: bool,
}

/// An [`Item`], or the store of a new value, which stays only if the value turns out to be spilled.
enum Draft {
    Item(Item),
    Spill(Reg, u8),
}

struct Allocator<'a> {
    machine: &'a mut Machine,
    listing: &'a Listing,
    lifetimes: Lifetimes,
    virtuals: Vec<Virtual>,
    registers: Registers,
    /// The registers at the start and at the end of each block so far.
    entries: Vec<Registers>,
    exits: Vec<Registers>,
    drafts: Vec<Vec<Draft>>,
    generals: u32,
    block: usize,
    now: u32,
}

pub fn run(machine: &mut Machine, listing: &Listing) -> Allocation {
    let initial = |&stored: &bool| Virtual { spilled: stored, has_slot: stored, ..Virtual::default() };
    let mut virtuals: Vec<Virtual> = listing.stored.iter().map(initial).collect();
    let mut predecessors = vec![SmallVec::<[usize; 2]>::new(); machine.blocks.len()];
    for (index, block) in machine.blocks.iter().enumerate() {
        block.exit.targets().iter().for_each(|&label| predecessors[machine.labels[label].block].push(index));
        if let Exit::Jump(label, args) = &block.exit {
            args.iter()
                .zip(&machine.labels[*label].params)
                .for_each(|(arg, &to)| virtuals[arg.index()].partner = Some(to));
        }
    }
    let (lifetimes, registers) = (Lifetimes::new(machine, listing), Registers::EMPTY);
    let (entries, exits, drafts, generals, block, now) = Default::default();
    let mut this =
        Allocator { machine, listing, lifetimes, virtuals, registers, entries, exits, drafts, generals, block, now };
    for (block, steps) in listing.blocks.iter().enumerate() {
        (this.block, this.now) = (block, steps.start as u32);
        this.drafts.push(Vec::with_capacity(2 * steps.len()));
        this.enter(&predecessors[block]);
        this.entries.push(this.registers.clone());
        for step in &listing.steps[steps.clone()] {
            this.node(step, this.now as usize + 1 == steps.end);
            this.now += 1;
        }
        this.exits.push(this.registers.clone());
    }
    this.finish()
}

impl Allocator<'_> {
    /// The registers that may be given out, as bits. `k0` and `rax` are kept for copies.
    fn usable(&self, class: Class) -> u32 {
        match class {
            Class::General => CALLER_SAVED | CALLEE_SAVED,
            Class::Vector => u32::MAX >> (32 - self.machine.isa.vector_registers()),
            Class::Mask => 0xfe,
        }
    }

    fn emit(&mut self, item: Item) {
        self.drafts[self.block].push(Draft::Item(item));
    }

    fn register_of(&self, reg: Reg) -> Option<u8> {
        let (class, Registers { holders, taken }) = (reg.class() as usize, &self.registers);
        let holds = |&number: &u8| taken[class] >> number & 1 != 0 && holders[class][usize::from(number)].id == reg.id;
        self.virtuals[reg.index()].register.filter(holds)
    }

    fn assign(&mut self, reg: Reg, number: u8) {
        self.registers.put(number, reg);
        let this = &mut self.virtuals[reg.index()];
        this.register = Some(number);
        if let Some(partner) = this.partner {
            self.virtuals[partner.index()].expected.get_or_insert(number);
        }
        self.generals |= u32::from(reg.class() == Class::General) << number;
    }

    /// A free register outside `locked`; if possible one that saves a move at the end of the block.
    fn free_register(&self, reg: Reg, locked: u32) -> Option<u8> {
        let free = self.usable(reg.class()) & !self.registers.taken[reg.class() as usize] & !locked;
        let this = self.virtuals[reg.index()];
        let wish = this.partner.and_then(|partner| self.virtuals[partner.index()].expected).or(this.expected);
        let cheap = if reg.class() == Class::General { free & (CALLER_SAVED | self.generals) } else { free };
        wish.filter(|number| free >> number & 1 != 0).or_else(|| bits(cheap).next()).or_else(|| bits(free).next())
    }

    /// A register outside `locked`, which another value may have to leave.
    fn make_room(&mut self, reg: Reg, locked: u32) -> u8 {
        if let Some(number) = self.free_register(reg, locked) {
            return number;
        }
        let candidates = self.registers.of_class(reg.class()).filter(|(number, _)| locked >> number & 1 == 0);
        let victim = candidates.max_by_key(|&(_, holder)| {
            let distance = u64::from(self.lifetimes.distance(holder, self.block, self.now)) + 1;
            match self.virtuals[holder.index()].spilled {
                _ if self.lifetimes.of(holder).dies < self.now => u64::MAX,
                // It costs no further store.
                true => 3 * distance,
                false => distance,
            }
        });
        let (number, victim) = victim.expect("no node names every register");
        if self.lifetimes.of(victim).dies >= self.now && self.must_store(victim, self.block) {
            self.emit(Item::Copy { class: victim.class(), from: Place::Register(number), to: Place::Slot(victim.id) });
        }
        self.registers.release(reg.class(), number);
        number
    }

    /// Notes that `reg` leaves its register in `block`, and says whether it must be stored there.
    fn must_store(&mut self, reg: Reg, block: usize) -> bool {
        let this = &mut self.virtuals[reg.index()];
        this.has_slot = true;
        this.spilled |= !self.machine.blocks[block].cold;
        !this.spilled
    }
}
