//! Probes that look at values: in accesses, divisions, outputs, `debugPrintfEXT` and traces.

use std::sync::Arc;

use rspirv::spirv::{BuiltIn, Op};
use softlane_ir::{Address, Type, Value};
use softlane_texel::{Image, TexelLocation};

use super::Columns;
use crate::error::{Result, malformed};
use crate::lower::Lowerer;
use crate::lower::descriptor::Handle;
use crate::lower::interface::slots_at;
use crate::lower::pointer::{Pointer, Root};
use crate::module::{Id, Instruction};
use crate::probe::{Data, Event, Fragment, Ordering, Outcome, Verb};
use crate::program::Variable;
use crate::{Effects, InterfaceMember, Layout, Outputs, Shape, Slot, Stage, Varying, join_path};

impl<'a> Lowerer<'a> {
    /// For an access to a buffer, push constants or shared memory: after a load or an atomic, and before a store.
    pub fn probe_access(&self, pointer: &Pointer<'a>, verb: Verb, address: Address, value: &[Value]) {
        let Some(trail) = &pointer.trail else { return };
        self.probe_range(pointer, verb, address.limit);
        self.probe_touch(pointer, verb, address, value);
        self.trace(pointer, verb, &[], &trail.layout, value);
        match (verb, pointer.root) {
            (_, Root::Shared) => {}
            (Verb::Write, _) => self.probe_finite(self.instruction, self.b.value(true), pointer, &trail.layout, value),
            _ => self.note_origin(pointer, address.limit, value),
        }
    }

    /// After a load of anything that has no address.
    pub fn probe_load(&self, pointer: &Pointer<'a>, value: &[Value]) {
        if pointer.trail.is_none() {
            return;
        }
        self.probe_indices(pointer, Verb::Read);
        match pointer.root {
            Root::PatchOutput(slots) => self.probe_patch_touch(slots, pointer, None),
            // It may be a pointer, which then goes by this name.
            _ if pointer.layout.size == 8 => self.note_origin(pointer, None, value),
            _ => {}
        }
    }

    /// Before a store to anything that has no address.
    pub fn probe_store(&self, pointer: &Pointer<'a>, value: &[Value]) {
        if self.prober.is_none() {
            return;
        }
        self.probe_indices(pointer, Verb::Write);
        let slots = match (pointer.root, &pointer.trail) {
            (Root::PatchOutput(slots), Some(trail)) => {
                self.probe_patch_touch(slots, pointer, Some(value));
                self.probe_finite(self.instruction, self.b.value(true), pointer, &trail.layout, value);
                slots
            }
            (Root::Local(id), _) => {
                self.mark_written(id, pointer, None);
                self.with_state(|state| state.output_stores.insert(id, self.instruction));
                self.output_slots(id)
            }
            _ => &[],
        };
        let written = if pointer.steps.is_empty() { slots_at(slots, pointer) } else { slots };
        self.note(|survey| survey.probes().written_outputs.extend(written.iter().map(|output| output.slot)));
    }

    pub fn probe_input(&self, slot: Slot) {
        if self.probes().faults {
            self.note(|survey| _ = survey.probes().input_reads.entry(slot).or_insert(self.instruction));
        }
    }

    /// For a fetch, a read, a write or an atomic. The texel's value has the type `ty`.
    pub fn probe_texel(&self, verb: Verb, handle: Handle, image: Image, at: TexelLocation, ty: Id, value: &[Value]) {
        let pointer = handle.image.and_then(|element| self.descriptor_pointer(element));
        let Some((pointer, ty)) = pointer.zip(self.program.ty(ty).ok()) else { return };
        if self.probes().faults {
            self.probe_texel_bounds(&pointer, verb, image, at);
        }
        if self.check(&ty.packed, value).is_ok() {
            self.trace(&pointer, verb, at.coordinates, &ty.packed, value);
            if verb == Verb::Write {
                self.probe_finite(self.instruction, self.b.value(true), &pointer, &ty.packed, value);
            }
        }
        if !matches!(verb, Verb::Read | Verb::Write) {
            self.probe_ordering(Ordering::ImageAtomic);
        }
    }

    fn trace(&self, pointer: &Pointer, verb: Verb, texel: &[Value], layout: &Arc<Layout>, value: &[Value]) {
        let Some(id) = self.probes().invocation.filter(|_| self.program.stage == Stage::Compute) else { return };
        let differs = |axis: u32| self.b.ne(self.stage_word(BuiltIn::GlobalInvocationId, axis), id[axis as usize]);
        self.send_if(self.b.not(self.any_of([0, 1, 2].map(differs))), |it| Event::Trace {
            verb,
            place: it.place(pointer),
            texel: texel.iter().map(|&coordinate| it.word(coordinate)).collect(),
            data: it.data(layout, value),
        });
    }

    fn probe_finite(&self, instruction: u32, lanes: Value, pointer: &Pointer, layout: &Arc<Layout>, value: &[Value]) {
        if self.probes().nan {
            let b = self.b;
            let floats = value.iter().filter(|&&scalar| b.ty(scalar).is_float());
            let fault = b.and(lanes, self.any_of(floats.map(|&x| b.not(b.lt(b.abs(x), f32::INFINITY)))));
            self.send_at(instruction, fault, |it| Event::NotFinite(it.place(pointer), it.data(layout, value)));
        }
    }

    /// For the value with which an output leaves the shader.
    pub fn probe_output(&self, variable: &'a Variable, value: &[Value]) {
        if self.probes().nan
            && let Some(store) = self.with_state(|state| state.output_stores.get(&variable.id).copied())
        {
            let is_kept = self.b.not(self.b.get(self.discarded));
            self.probe_finite(store, is_kept, &self.global(variable), &variable.layout, value);
        }
    }

    /// Before any instruction but a phi.
    pub fn probe_instruction(&self, instruction: Instruction) {
        if self.probes().history {
            self.follow_unwritten(instruction);
            self.probe_fence(instruction);
        }
        let index = |operand| self.index(instruction.id(operand)).into_iter();
        match instruction.op {
            _ if !self.probes().faults => {}
            Op::VectorExtractDynamic => index(1).for_each(|index| self.probe_component(instruction.id(0), index)),
            Op::VectorInsertDynamic => index(2).for_each(|index| self.probe_component(instruction.id(0), index)),
            Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod => {
                let (b, divisors) = (self.b, self.data(instruction.id(1)).unwrap_or_default());
                let integers = divisors.into_iter().filter(|&x| matches!(b.ty(x), Type::I32 | Type::I64));
                self.send_if(self.any_of(integers.map(|x| b.eq(x, 0))), |_| Event::DivisionByZero);
            }
            _ => {}
        }
    }

    /// `debugPrintfEXT`, whose operands are its format and its arguments.
    pub fn print(&self, operands: Instruction) -> Result<()> {
        let format = self.program.module.string(operands.id(0)).ok_or_else(|| malformed!("the format is no string"))?;
        let argument = |id| Ok((&self.program.ty(self.type_of(id))?.packed, self.data(id)?));
        let arguments = operands.ids_from(1).map(argument).collect::<Result<Vec<_>>>()?;
        self.note_effect(Effects::SIDE_EFFECTS | Effects::PRINTS);
        self.send_if(self.b.value(true), |it| Event::Print {
            format,
            arguments: arguments.iter().map(|(layout, value)| it.data(layout, value)).collect(),
        });
        Ok(())
    }

    pub fn trace_fragment(&self, outputs: &Outputs, outcome: &Outcome) -> Result<()> {
        let Some([x, y]) = self.probes().pixel else { return Ok(()) };
        let (b, [row, column, ..], interface) = (self.b, self.invocation_id(), self.program.own_interface()?);
        // The stage keeps only the words that the shader reads, but it always knows the whole position.
        let input = |slot| {
            let is_position = |slot| matches!(slot, Slot::BuiltIn(BuiltIn::FragCoord, _));
            let is_read = |read: &Varying| read.slot == slot || is_position(read.slot) && is_position(slot);
            self.usage.inputs.iter().any(is_read).then(|| self.stage.input(b, slot, None))
        };
        self.send_at(0, b.and(outcome.is_covered, b.and(b.eq(column, x), b.eq(row, y))), |it| {
            Event::Fragment(Fragment {
                sample: outcome.sample.map(|sample| it.word(sample)),
                is_front: it.word(outcome.is_front),
                depth: it.word(outcome.depth),
                tests: outcome.tests.iter().map(|&(test, survives)| (test, it.word(survives))).collect(),
                inputs: it.members(&interface.inputs, input),
                outputs: it.members(&interface.outputs, |slot| outputs.get(slot)),
            })
        });
        Ok(())
    }
}

impl Columns<'_> {
    /// The values of inputs or outputs. Of one that is known only in part, the known scalars are listed one by one.
    fn members(&mut self, members: &[InterfaceMember], word: impl Fn(Slot) -> Option<Value>) -> Vec<(String, Data)> {
        let mut list = Vec::new();
        for InterfaceMember { path, layout, words, .. } in members {
            let known = |words: &[Varying]| words.iter().map(|it| word(it.slot)).collect::<Option<Vec<_>>>();
            if let Some(whole) = known(words) {
                list.push((path.clone(), self.words(layout, &whole)));
                continue;
            }
            layout.for_each_scalar(0, &mut |offset, scalar| {
                let own = words.get(offset as usize / 4..(offset + scalar.bytes()).div_ceil(4) as usize);
                if let Some((part, value)) = layout.scalar_at(offset.into()).zip(own.and_then(known)) {
                    list.push((join_path(path, &part.path), self.words(&Layout::new(Shape::Scalar(scalar)), &value)));
                }
            });
        }
        list
    }
}
