//! The fragment kernel: shades a list of quads, which may come from many triangles of one draw.

mod inputs;
mod staging;

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use softlane_ir::{Address, Builder, Function, Type, Value};
use softlane_shader::probe::{Outcome, Test};
use softlane_shader::{Bindings, BuiltIn, Outputs, Shader, Slot, StageIo};

use self::inputs::{FragmentInputs, Place};
use self::staging::{STRIP_QUADS, Staging};
use super::depth_stencil::{Survivors, Tests};
use super::pixels::Pixels;
use super::{Param, TileJob, VaryingLayout, blend};
use crate::pipeline::Plan;
use crate::tile::{Attachments, Planes};
use crate::{Error, PipelineState};

#[derive(Debug)]
#[repr(C)]
pub struct FragmentJob {
    pub tile: TileJob,
    pub quads: u64,
    pub varyings: u64,
    /// Enough for whole batches.
    pub quad_count: u32,
    pub view: u32,
    /// A result, if the plan counts late: how many samples passed.
    pub passed: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Quad {
    /// In bytes.
    pub triangle: u32,
    /// Four bits for each sample.
    pub mask: u32,
    /// Where it lies in each plane, in bytes.
    pub offset: u32,
    /// In subpixels from the tile's corner: x, and y in the upper half.
    pub corner: u32,
}

impl Quad {
    pub fn invocations(self, is_per_sample: bool) -> usize {
        let pixels = (0..8).fold(0, |pixels, sample| pixels | self.mask >> (4 * sample) & 0xf);
        if is_per_sample { self.mask } else { pixels }.count_ones() as usize
    }
}

pub fn fragment(
    builder: Builder,
    state: &PipelineState,
    plan: &Plan,
    shader: &Shader,
    bindings: &dyn Bindings,
    varyings: VaryingLayout,
) -> Result<Function, Error> {
    let (b, samples) = (&builder, state.multisample.samples);

    let (mut result, passed) = (Ok(()), b.var(b.value(0)));
    let (count, staging) =
        (Param::Job.field(b, Type::I32, offset_of!(FragmentJob, quad_count)), Staging::new(b, shader));
    b.for_range(0, count, STRIP_QUADS, |start| {
        let end = b.min(b.add(start, STRIP_QUADS), count);
        let mut shade_strip = |sample: Option<Value>| {
            let inputs = |place| FragmentInputs::new(b, shader, varyings, place, sample);
            b.for_range(start, end, b.lanes() / 4, |first| {
                staging.fill(b, first, Place::load(b, first, samples), inputs)
            });
            b.for_range(start, end, b.lanes() / 4, |first| {
                let place = Place::load(b, first, samples);
                let inputs = inputs(place);
                let reader = staging.reader(first, &inputs);
                result = shader.emit(b, bindings, &reader).and_then(|outputs| {
                    let merger = Merger { state, plan, shader, inputs: &inputs, outputs, pixels: place.pixels() };
                    inputs.samples(b).into_iter().try_for_each(|sample| {
                        let mut tests = Survivors::new();
                        let count = b.narrow(b.count_ones(b.ballot(merger.merge(b, sample, &mut tests))));
                        b.set(passed, b.add(b.get(passed), count));
                        merger.trace(b, bindings, &reader, sample, &tests)
                    })
                });
            });
        };
        if plan.is_per_sample {
            b.for_range(0, samples, 1, |sample| shade_strip(Some(sample)));
        } else {
            shade_strip(None);
        }
    });
    result?;
    if plan.counts_late {
        b.store(Address::new(Param::Job.value(b)).plus(offset_of!(FragmentJob, passed) as i32), b.get(passed));
    }
    Ok(builder.finish())
}

/// Everything after the shader.
struct Merger<'a> {
    state: &'a PipelineState,
    plan: &'a Plan,
    shader: &'a Shader,
    inputs: &'a FragmentInputs<'a>,
    outputs: Outputs,
    pixels: Pixels,
}

impl Merger<'_> {
    /// Writes one sample of each lane, and gives the lanes where it survived.
    fn merge(&self, b: &Builder, sample: Value, survivors: &mut Survivors) -> Value {
        let (state, samples) = (self.state, self.state.multisample.samples);
        let mut alive = self.kept(b, sample, survivors);
        if let Some(late) = self.plan.late {
            let depth = self.depth(b, sample);
            let (pixels, is_front) = (self.pixels, self.inputs.is_front(b));
            let reference = self.outputs.get(Slot::BuiltIn(BuiltIn::FragStencilRefEXT, 0));
            let tests = Tests { state: late, samples, pixels, is_front, reference };
            alive = tests.run(b, sample, depth, alive, survivors);
        }
        for (index, target) in state.written_colors(self.shader.outputs()) {
            let mut sources = [index, index + 1].map(|location| self.color(b, location as u32));
            if state.multisample.alpha_to_one && !target.format.is_integer() {
                sources.iter_mut().for_each(|source| source[3] = b.value(1.0));
            }
            let planes = Planes::new(Attachments::color(index), samples);
            let old = self.pixels.load(b, planes, target.format.words(), sample);
            let new = blend::merge(b, target, state.logic_op, sources, &old);
            self.pixels.replace(b, planes, sample, alive, &old, &new);
        }
        alive
    }

    fn depth(&self, b: &Builder, sample: Value) -> Value {
        let written = self.outputs.get(Slot::BuiltIn(BuiltIn::FragDepth, 0)).map(|it| b.bitcast(it, Type::F32));
        written.unwrap_or_else(|| self.inputs.depth(b, sample))
    }

    fn trace(
        &self,
        b: &Builder,
        bindings: &dyn Bindings,
        stage: &dyn StageIo,
        sample: Value,
        tests: &Survivors,
    ) -> Result<(), softlane_shader::Error> {
        if self.shader.probes().pixel.is_none() {
            return Ok(());
        }
        let (is_covered, is_front, depth) =
            (self.inputs.covers(b, sample), self.inputs.is_front(b), self.depth(b, sample));
        let sample = (self.state.multisample.samples > 1).then_some(sample);
        self.shader.trace_fragment(
            b,
            bindings,
            stage,
            &self.outputs,
            &Outcome { is_covered, sample, is_front, depth, tests },
        )
    }

    /// The lanes that cover the sample, less those where the shader has dropped it.
    fn kept(&self, b: &Builder, sample: Value, survivors: &mut Survivors) -> Value {
        let mut alive = b.and(self.inputs.covers(b, sample), b.not(self.outputs.discarded));
        survivors.push((Test::Discarded, alive));
        if let Some(mask) = self.outputs.get(Slot::BuiltIn(BuiltIn::SampleMask, 0)) {
            alive = b.and(alive, b.ne(b.and(mask, b.shl(1, sample)), 0));
            survivors.push((Test::SampleMask, alive));
        }
        let alpha = self.outputs.get(Slot::Location { location: 0, component: 3 });
        if let Some(alpha) = alpha.filter(|_| self.state.multisample.alpha_to_coverage) {
            let threshold = b.div(b.add(b.to_float(sample), 0.5), self.state.multisample.samples as f32);
            alive = b.and(alive, b.gt(b.bitcast(alpha, Type::F32), threshold));
            survivors.push((Test::AlphaToCoverage, alive));
        }
        alive
    }

    fn color(&self, b: &Builder, location: u32) -> [Value; 4] {
        [0, 1, 2, 3].map(|component| self.outputs.get(Slot::Location { location, component }).unwrap_or(b.value(0)))
    }
}
