//! The depth bounds, stencil and depth tests, for whichever kernel runs them.

use std::mem::offset_of;

use softlane_ir::{Builder, Type, Value};
use softlane_shader::probe::Test;
use softlane_texel::{Format, decode, encode};

use super::pixels::Pixels;
use super::{Param, TileJob};
use crate::tile::{Attachments, Planes};
use crate::{DepthStencil, Dynamic, StencilOp, StencilTest, StencilValues};

/// Each test so far, with the lanes that pass it, for traces.
pub type Survivors = Vec<(Test, Value)>;

pub struct Tests {
    pub state: DepthStencil,
    pub samples: u32,
    pub pixels: Pixels,
    pub is_front: Value,
    /// A stencil reference that the shader has written.
    pub reference: Option<Value>,
}

impl Tests {
    /// Tests and updates one sample of each lane of `alive`, and gives the lanes that pass.
    pub fn run(&self, b: &Builder, sample: Value, depth: Value, mut alive: Value, survivors: &mut Survivors) -> Value {
        let Some(format) = self.state.depth_format.filter(|_| self.state.touched().contains(Attachments::DEPTH)) else {
            return self.stencil(b, sample, alive, b.value(true), survivors);
        };
        let planes = Planes::new(Attachments::DEPTH, self.samples);
        let old = self.pixels.load(b, planes, 1, sample);
        if self.state.depth_bounds_test {
            let [low, high] = Param::Dynamic.fields(b, Type::F32, offset_of!(Dynamic, depth_bounds));
            let stored = decode(b, format, &old)[0];
            alive = b.and(alive, b.and(b.ge(stored, low), b.le(stored, high)));
            survivors.push((Test::DepthBounds, alive));
        }
        let [nearest, farthest] = Param::Job.fields(b, Type::F32, offset_of!(TileJob, depth_range));
        let depth = b.clamp(depth, nearest, farthest);
        let new = if format.is_float() { b.bitcast(depth, Type::I32) } else { encode(b, format, [depth; 4])[0] };
        let is_nearer = self.state.depth_test.map_or(b.value(true), |compare| {
            compare.emit(b, comparable(b, format, new), comparable(b, format, old[0]))
        });
        let passed = self.stencil(b, sample, alive, is_nearer, survivors);
        survivors.push((Test::Depth, is_nearer));
        if self.state.written().contains(Attachments::DEPTH) {
            self.pixels.replace(b, planes, sample, passed, &old, &[new]);
        }
        passed
    }

    /// The lanes of `alive` that pass both the stencil test and the depth test.
    fn stencil(&self, b: &Builder, sample: Value, alive: Value, is_nearer: Value, survivors: &mut Survivors) -> Value {
        let Some([front, back]) = self.state.stencil_test else { return b.and(alive, is_nearer) };
        let value = |field: usize| {
            let offset = |face| offset_of!(Dynamic, stencil) + face * size_of::<StencilValues>() + field;
            let [front, back] = [0, 1].map(|face| b.and(Param::Dynamic.field(b, Type::I32, offset(face)), 0xff));
            b.select(self.is_front, front, back)
        };
        let reference =
            self.reference.map_or_else(|| value(offset_of!(StencilValues, reference)), |it| b.and(it, 0xff));
        let compare_mask = value(offset_of!(StencilValues, compare_mask));
        let write_mask = value(offset_of!(StencilValues, write_mask));
        let planes = Planes::new(Attachments::STENCIL, self.samples);
        let old = self.pixels.load(b, planes, 1, sample)[0];

        let face = |test: StencilTest| {
            let passes = test.compare.emit(b, b.and(reference, compare_mask), b.and(old, compare_mask));
            let apply = |op| apply(b, op, old, reference);
            (passes, b.select(passes, b.select(is_nearer, apply(test.pass), apply(test.depth_fail)), apply(test.fail)))
        };
        let (front, back) = (face(front), face(back));
        if self.state.written().contains(Attachments::STENCIL) {
            let changed = b.and(b.xor(b.select(self.is_front, front.1, back.1), old), write_mask);
            self.pixels.replace(b, planes, sample, alive, &[old], &[b.xor(old, changed)]);
        }
        let (passed, passes) = (b.and(alive, is_nearer), b.select(self.is_front, front.0, back.0));
        survivors.push((Test::Stencil, passes));
        b.and(passed, passes)
    }
}

fn comparable(b: &Builder, format: Format, bits: Value) -> Value {
    if format.is_float() { b.bitcast(bits, Type::F32) } else { b.and(bits, format.channel_bits(1)[0]) }
}

/// Only the low eight bits of the result count.
fn apply(b: &Builder, op: StencilOp, old: Value, reference: Value) -> Value {
    match op {
        StencilOp::Keep => old,
        StencilOp::Zero => b.value(0),
        StencilOp::Replace => reference,
        StencilOp::IncrementAndClamp => b.min(b.add(old, 1), 0xff),
        StencilOp::DecrementAndClamp => b.max(b.sub(old, 1), 0),
        StencilOp::Invert => b.not(old),
        StencilOp::IncrementAndWrap => b.add(old, 1),
        StencilOp::DecrementAndWrap => b.sub(old, 1),
    }
}
