//! Gives one node its registers.

use smallvec::SmallVec;

use super::{Allocator, Draft, Item, Place};
use crate::x86::forms::Form;
use crate::x86::inst::{Arg, Base, Class, Mem, Opcode, Reg};
use crate::x86::listing::Step;
use crate::x86::machine::Writes;

impl Allocator<'_> {
    pub(super) fn node(&mut self, step: &Step, is_exit: bool) {
        let (inputs, insts) = (self.listing.inputs(step), self.machine.nodes[step.node].insts.clone());
        let results = self.machine.nodes[step.node].results.clone();
        let writes = match self.machine.nodes[step.node].writes {
            Writes::Commuting => self.commute(insts.start as usize),
            Writes::Fused(forms) => self.choose_fused(insts.start as usize, forms),
            writes => writes,
        };
        let (mut locked, mut missing) = ([0u32; Class::COUNT], SmallVec::<[Reg; 4]>::new());
        for inst in &self.machine.insts[insts.start as usize..insts.end as usize] {
            inst.registers(|reg, is_spillable| match self.register_of(reg) {
                Some(number) => locked[reg.class() as usize] |= 1 << number,
                None if is_spillable || results.iter().chain(&missing).any(|other| other.id == reg.id) => {}
                None => missing.push(reg),
            });
        }
        for reg in missing {
            let number = self.make_room(reg, locked[reg.class() as usize]);
            self.emit(Item::Copy { class: reg.class(), from: Place::Slot(reg.id), to: Place::Register(number) });
            self.assign(reg, number);
            locked[reg.class() as usize] |= 1 << number;
        }
        let mut places: SmallVec<[(Reg, Option<u8>); 8]> =
            inputs.iter().map(|&reg| (reg, self.register_of(reg))).collect();
        // An exit's arguments stay until the jump has been made.
        for &(reg, number) in places.iter().filter(|&&(reg, _)| !is_exit && self.lifetimes.of(reg).dies <= self.now) {
            number.inspect(|&number| self.registers.release(reg.class(), number));
        }
        for &result in &results {
            let locked = &mut locked[result.class() as usize];
            let number = match writes {
                Writes::InPlace(from) => {
                    let source = places.iter().find(|(reg, _)| reg.id == from.id).and_then(|&(_, number)| number);
                    self.copy_to_change(from, source, result, *locked)
                }
                Writes::Early => self.make_room(result, *locked),
                _ => self.make_room(result, 0),
            };
            self.assign(result, number);
            *locked |= 1 << number;
            places.push((result, Some(number)));
        }
        self.rewrite(insts.start as usize..insts.end as usize, &places);
        if !insts.is_empty() {
            self.emit(Item::Insts(insts));
        }
        for &(result, number) in &places[inputs.len()..] {
            let number = number.expect("results are in registers");
            match self.lifetimes.of(result).dies > self.now {
                true => self.drafts[self.block].push(Draft::Spill(result, number)),
                false => self.registers.release(result.class(), number),
            }
        }
    }

    /// A register for `result` that holds `from`, which is in `source` or else in its slot.
    fn copy_to_change(&mut self, from: Reg, source: Option<u8>, result: Reg, locked: u32) -> u8 {
        let number = match source {
            Some(number) if self.lifetimes.of(from).dies <= self.now => number,
            _ => self.make_room(result, source.map_or(locked, |number| locked & !(1 << number))),
        };
        if source != Some(number) {
            let from = source.map_or(Place::Slot(from.id), Place::Register);
            self.emit(Item::Copy { class: result.class(), from, to: Place::Register(number) });
        }
        number
    }

    fn rewrite(&mut self, insts: std::ops::Range<usize>, places: &[(Reg, Option<u8>)]) {
        let place = |reg: Reg| places.iter().find(|(other, _)| other.id == reg.id).and_then(|&(_, number)| number);
        for inst in &mut self.machine.insts[insts] {
            for arg in &mut inst.args {
                if let Arg::Spillable(reg) = *arg {
                    *arg = if place(reg).is_some() { Arg::Reg(reg) } else { Arg::Mem(Mem::new(Base::Slot(reg.id), 0)) };
                }
            }
            inst.rename(|reg| place(reg).expect("it has been loaded").into());
        }
    }

    fn is_in_memory(&self, arg: Arg) -> bool {
        arg.register().is_none_or(|reg| self.register_of(reg).is_none())
    }

    /// Puts last the operand that is in memory.
    fn commute(&mut self, inst: usize) -> Writes {
        if let [result, Arg::Reg(x), Arg::Spillable(y)] = self.machine.insts[inst].args[..]
            && self.is_in_memory(x.into())
            && !self.is_in_memory(y.into())
        {
            self.machine.insts[inst].args.copy_from_slice(&[result, y.into(), Arg::Spillable(x)]);
        }
        Writes::Late
    }

    /// Chooses which operand of `x * y + z` is overwritten, and which may stay in memory.
    fn choose_fused(&mut self, inst: usize, [f132, f213, f231]: &[Form; 3]) -> Writes {
        let [result, x, y, z] = self.machine.insts[inst].args[..] else { unreachable!("it has three sources") };
        let arrangements =
            [(f231, z, x, y), (f231, z, y, x), (f213, x, y, z), (f213, y, x, z), (f132, x, z, y), (f132, y, z, x)];
        let choices = arrangements.into_iter().filter_map(|(form, first, second, last)| {
            let (first, second) = (first.register()?, second.register()?);
            let is_free = self.lifetimes.of(first).dies <= self.now && self.register_of(first).is_some();
            Some((u32::from(!is_free) + u32::from(self.is_in_memory(second.into())), form, first, second, last))
        });
        let (_, form, first, second, last) = choices.min_by_key(|choice| choice.0).expect("two sources are registers");
        let code = form.code(self.machine.isa);
        let inst = &mut self.machine.insts[inst];
        (inst.code, inst.args) = (code, SmallVec::from_slice(&[result, second.into(), last]));
        Writes::InPlace(first)
    }
}
