//! Inputs and outputs, which the stage sees as 32-bit words.

use rspirv::spirv::{BuiltIn, Op};
use smallvec::{SmallVec, smallvec};
use softlane_ir::{Builder, Type, Value};

use super::Lowerer;
use super::item::{Scalars, map_scalars};
use super::number::{self, fit, from_bits, join, lane_type, split, to_bits};
use super::pointer::{Outer, Pointer, Root};
use crate::error::{Result, malformed};
use crate::module::Instruction;
use crate::program::{Storage, packed_size};
use crate::{InterpolateAt, Interpolation, Layout, MAX_STREAMS, Outputs, Sampling, ScalarKind, Slot, Stage, Varying};

/// The slots that a pointer means if its indices are zero.
pub fn slots_at<'s>(slots: &'s [Varying], pointer: &Pointer) -> &'s [Varying] {
    let first = pointer.offset as usize / 4;
    slots.get(first..first + packed_size(pointer.layout) as usize / 4).unwrap_or_default()
}

/// The words of a value. Narrow scalars are widened, so that the stage needs to know nothing of them.
pub fn to_words(b: &Builder, layout: &Layout, value: &[Value]) -> Scalars {
    let (mut words, mut scalars) = (Scalars::new(), value.iter().copied());
    layout.for_each_scalar(0, &mut |_, scalar| {
        let x = scalars.next().expect("the value has this layout");
        words.extend::<SmallVec<[Value; 2]>>(match (scalar.kind, scalar.bits) {
            (_, 64) => split(b, to_bits(b, scalar, x)).into(),
            (ScalarKind::Float, _) => smallvec![b.bitcast(x, Type::I32)],
            (ScalarKind::Signed, _) => smallvec![number::signed(b, scalar, x)],
            _ => smallvec![to_bits(b, scalar, x)],
        });
    });
    words
}

impl<'a> Lowerer<'a> {
    pub fn load_input(&self, slots: &[Varying], pointer: &Pointer, at: Option<InterpolateAt>) -> Result<Scalars> {
        let vertex = self.vertex(pointer);
        self.load_words(slots, pointer, |input| self.input(input, vertex, at))
    }

    pub fn load_patch_output(&self, slots: &[Varying], pointer: &Pointer) -> Result<Scalars> {
        let vertex = self.vertex(pointer);
        self.note(|survey| survey.outputs(slots_at(slots, pointer)));
        self.load_words(slots, pointer, |output| self.stage.load_output(self.b, output.slot, vertex))
    }

    pub fn store_patch_output(&self, slots: &[Varying], pointer: &Pointer, value: &[Value]) -> Result<()> {
        let (b, vertex, choice) = (self.b, self.vertex(pointer), self.choice(pointer)?);
        self.note(|survey| survey.outputs(slots_at(slots, pointer)));
        let words = to_words(b, pointer.layout, value);
        for (at, &offset) in (0u32..).zip(&choice.offsets) {
            b.if_then(b.eq(choice.key, at), || {
                for (output, &word) in slots.iter().skip(offset as usize / 4).zip(&words) {
                    self.stage.store_output(b, output.slot, vertex, word);
                }
            });
        }
        Ok(())
    }

    pub fn emit_geometry(&self, instruction: Instruction) -> Result<()> {
        let stream = instruction.ids_from(0).next().map_or(Ok(0), |id| self.program.constant_word(id))? as usize;
        match instruction.op {
            _ if self.program.stage != Stage::Geometry => return Err(malformed!("this is no geometry shader")),
            _ if stream >= MAX_STREAMS => return Err(malformed!("there are only {MAX_STREAMS} streams")),
            _ if self.is_survey() => {}
            Op::EmitVertex | Op::EmitStreamVertex => self.stage.emit_vertex(self.b, stream, &self.outputs()?),
            _ => self.stage.end_primitive(self.b, stream),
        }
        Ok(())
    }

    /// The outputs as they are now.
    pub fn outputs(&self) -> Result<Outputs> {
        let (mut values, discarded) = (Vec::new(), self.b.get(self.discarded));
        if self.program.stage == Stage::TessellationControl {
            return Ok(Outputs { values, discarded });
        }
        for variable in self.program.variables().filter(|variable| self.program.interface.contains(&variable.id)) {
            if let Storage::Output(slots) = &variable.storage {
                let value = self.load(&Pointer::new(Root::Local(variable.id), &variable.layout))?;
                self.probe_output(variable, &value);
                let words = slots.iter().map(|output| output.slot).zip(to_words(self.b, &variable.layout, &value));
                values.extend(words.filter(|(slot, _)| is_listed(&self.usage.outputs, *slot)));
            }
        }
        values.sort_by_key(|output| output.0);
        values.dedup_by_key(|output| output.0);
        Ok(Outputs { values, discarded })
    }

    pub fn vertex(&self, pointer: &Pointer) -> Option<Value> {
        match pointer.outer {
            Outer::Element { index, count } => Some(self.clamp_index(index, count.unwrap_or(1))),
            _ => None,
        }
    }

    fn load_words(&self, slots: &[Varying], pointer: &Pointer, read: impl Fn(Varying) -> Value) -> Result<Scalars> {
        let (b, choice) = (self.b, self.choice(pointer)?);
        let word = |offset: u32| {
            let read =
                |start: &u32| slots.get((start + offset) as usize / 4).map_or(b.value(0), |&varying| read(varying));
            self.pick(choice.key, &choice.offsets.iter().map(read).collect::<Scalars>())
        };
        Ok(map_scalars(pointer.layout, |offset, scalar| match scalar.bits {
            64 => from_bits(b, scalar, join(b, [word(offset), word(offset + 4)])),
            32 => from_bits(b, scalar, word(offset)),
            _ => fit(b, scalar, b.bitcast(word(offset), lane_type(scalar))),
        }))
    }

    /// A word of a built-in that the shader need not have declared.
    pub fn built_in(&self, built_in: BuiltIn, word: u32) -> Value {
        let interpolation = if built_in == BuiltIn::FragCoord { Interpolation::default() } else { Interpolation::Flat };
        let slot = Slot::BuiltIn(built_in, word);
        self.input(
            Varying { slot, interpolation, sampling: Sampling::Center, per_vertex: false, capture: None },
            None,
            None,
        )
    }

    fn input(&self, input: Varying, vertex: Option<Value>, at: Option<InterpolateAt>) -> Value {
        let (b, size) = (self.b, self.program.modes.local_size);
        let mut count = None;
        if let Slot::BuiltIn(built_in, word) = input.slot {
            let extent = size.get(word as usize).copied().unwrap_or(1);
            match built_in {
                BuiltIn::HelperInvocation => return b.select(self.is_helper(), 1, 0),
                BuiltIn::WorkgroupSize => return b.value(extent),
                BuiltIn::LocalInvocationId if extent == 1 => return b.value(0),
                BuiltIn::LocalInvocationId => count = Some(extent),
                BuiltIn::LocalInvocationIndex => count = Some(self.workgroup_invocations()),
                _ if let Some(value) = self.subgroup_built_in(built_in, word) => return value,
                _ => {}
            }
        }
        self.note(|survey| survey.input(input));
        self.probe_input(input.slot);
        let value = match at {
            _ if !self.is_survey() && !is_listed(&self.usage.inputs, input.slot) => b.value(0),
            Some(at) => self.stage.input_at(b, input.slot, at),
            None => self.stage.input(b, input.slot, vertex),
        };
        // Lanes that pad a workgroup have ids beyond it.
        if let Some(count) = count.filter(|_| self.workgroup_invocations().is_multiple_of(b.lanes())) {
            self.assume_bound(value, count - 1);
        }
        value
    }

    pub fn workgroup_invocations(&self) -> u32 {
        self.program.modes.local_size.into_iter().fold(1, u32::saturating_mul)
    }
}

fn is_listed(varyings: &[Varying], slot: Slot) -> bool {
    varyings.binary_search_by_key(&slot, |varying| varying.slot).is_ok()
}
