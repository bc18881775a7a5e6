//! Gives out the slots, and makes the copies that take the end of each block to the start of the next.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Allocation, Allocator, Draft, Item, Place, bits};
use crate::x86::inst::{Class, Reg};
use crate::x86::machine::Exit;

/// A copy that seems to happen at the same time as the others of its edge.
#[derive(Clone, Copy)]
struct Move {
    reg: Reg,
    from: Place,
    to: Place,
}

impl Allocator<'_> {
    pub(super) fn finish(mut self) -> Allocation {
        let edges: Vec<Vec<Move>> = (0..self.machine.blocks.len()).map(|block| self.moves(block)).collect();
        let spares = [(); 2].map(|()| Place::Frame(self.machine.stash(64).displacement));
        let (slots, frame_size) = self.lay_out_slots();
        let locate = |place| if let Place::Slot(id) = place { Place::Frame(slots[id as usize]) } else { place };
        let blocks = std::mem::take(&mut self.drafts).into_iter().zip(edges).map(|(drafts, moves)| {
            let items = drafts.into_iter().filter_map(|draft| match draft {
                Draft::Item(item) => Some(item),
                Draft::Spill(reg, number) => self.virtuals[reg.index()].spilled.then_some(Item::Copy {
                    class: reg.class(),
                    from: Place::Register(number),
                    to: Place::Slot(reg.id),
                }),
            });
            let mut items: Vec<Item> = items.collect();
            for class in Class::ALL {
                let moves =
                    moves.iter().filter(|it| it.reg.class() == class).map(|it| (locate(it.from), locate(it.to)));
                sequence(class, moves.collect(), self.usable(class), spares, &mut items);
            }
            items
        });
        Allocation { blocks: blocks.collect(), frame_size, generals: self.generals, slots }
    }

    fn moves(&mut self, block: usize) -> Vec<Move> {
        let Exit::Jump(label, args) = self.machine.blocks[block].exit.clone() else { return Vec::new() };
        let (target, params) = (self.machine.labels[label].block, &self.machine.labels[label].params);
        let (exit, entry) = (self.exits[block].clone(), self.entries[target].clone());
        let start = self.listing.blocks[target].start as u32;
        let passes = |this: &Self, reg| this.lifetimes.of(reg).born < start && start <= this.lifetimes.of(reg).dies;
        let place = |number: Option<u8>, reg: Reg| number.map_or(Place::Slot(reg.id), Place::Register);
        let staying = entry.all().filter(|&(_, reg)| passes(self, reg)).map(|(_, reg)| (reg, reg));
        let pairs = args.into_iter().zip(params.iter().copied()).chain(staying);
        let moves =
            pairs.map(|(old, reg)| Move { reg, from: place(exit.find(old), old), to: place(entry.find(reg), reg) });
        let mut moves: Vec<Move> = moves.collect();
        for (number, reg) in exit.all() {
            if passes(self, reg) && entry.find(reg).is_none() && self.must_store(reg, block) {
                moves.push(Move { reg, from: Place::Register(number), to: Place::Slot(reg.id) });
            }
        }
        moves
    }

    /// Values that are never live together share a slot; if possible an argument and its parameter, which saves a copy.
    fn lay_out_slots(&self) -> (Vec<i32>, usize) {
        let (machine, listing) = (&*self.machine, self.listing);
        let born = machine.blocks.iter().zip(&listing.blocks).flat_map(|(block, steps)| {
            let results = listing.steps[steps.clone()].iter().flat_map(|step| &machine.nodes[step.node].results);
            machine.labels[block.label].params.iter().chain(results)
        });
        let (mut slots, mut size) = (vec![0; machine.registers], machine.stash_size);
        // The free slots, and those in use with the time that they end: first the small, then those for vectors.
        let (mut free, mut taken) = ([const { Vec::new() }; 2], [const { BinaryHeap::new() }; 2]);
        for &reg in born.filter(|reg| self.virtuals[reg.index()].has_slot) {
            let (lifetime, partner) = (self.lifetimes.of(reg), self.virtuals[reg.index()].partner);
            let (kind, bytes) = if reg.class() == Class::Vector { (1, machine.isa.bytes() as i32) } else { (0, 8) };
            let (free, taken) = (&mut free[kind], &mut taken[kind]);
            while let Some(&Reverse((dies, slot))) = taken.peek()
                && dies + u32::from(lifetime.is_param) <= lifetime.born
            {
                free.push(slot);
                taken.pop();
            }
            let wishes = [Some(reg), partner].into_iter().flatten().map(|wisher| slots[wisher.index()]);
            let wished = wishes.filter(|&wish| wish != 0).find_map(|wish| free.iter().rposition(|&slot| slot == wish));
            // A parameter's slot is left for its arguments.
            let is_special = lifetime.is_param || partner.is_some();
            let slot = match wished.or(free.len().checked_sub(1).filter(|_| !is_special || free.len() > 64)) {
                Some(index) => free.remove(index),
                None => {
                    size = ((size + bytes) as u32).next_multiple_of(bytes as u32) as i32;
                    -size
                }
            };
            slots[reg.index()] = slot;
            partner.filter(|partner| slots[partner.index()] == 0).inspect(|partner| slots[partner.index()] = slot);
            taken.push(Reverse((lifetime.dies.max(lifetime.born + u32::from(!lifetime.is_param)), slot)));
        }
        (slots, (size as usize).next_multiple_of(64))
    }
}

/// Orders moves, which include those of a register to itself, so that none overwrites what another has yet to read.
fn sequence(class: Class, mut moves: Vec<(Place, Place)>, usable: u32, spares: [Place; 2], items: &mut Vec<Item>) {
    let bit = |place| if let Place::Register(number) = place { 1 << number } else { 0u32 };
    let mut settled = moves.extract_if(.., |(from, to)| from == to).fold(0, |settled, (_, to)| settled | bit(to));
    // Stores come first and loads last, which leaves registers free for the copies from slot to slot.
    moves.sort_by_key(|&(from, to)| (bit(to) != 0, bit(from) == 0));
    while let Some(&(first, _)) = moves.first() {
        let ready = moves.iter().position(|&(_, to)| moves.iter().all(|&(from, _)| from != to));
        let busy = moves.iter().fold(settled, |busy, &(from, _)| busy | bit(from));
        let free = if class == Class::Vector { bits(usable & !busy).next() } else { Some(0) };
        let (from, to) = ready.map_or((first, spares[0]), |index| moves.remove(index));
        if ready.is_none() {
            // Only cycles are left, and putting one value aside opens its own.
            moves.iter_mut().filter(|(from, _)| *from == first).for_each(|(from, _)| *from = to);
        }
        let through = Place::Register(free.unwrap_or(0));
        let copies = match free {
            _ if bit(from) | bit(to) != 0 => &[(from, to)][..],
            Some(_) => &[(from, through), (through, to)],
            None => &[(through, spares[1]), (from, through), (through, to), (spares[1], through)],
        };
        items.extend(copies.iter().map(|&(from, to)| Item::Copy { class, from, to }));
        settled |= bit(to);
    }
}
