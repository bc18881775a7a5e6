//! Interpolates a strip of quads into scratch memory before the shader runs on any of them.
//!
//! Two short loops overlap their iterations better than one long one. And the first can have a faster version for
//! batches that lie in one triangle, without a second copy of the shader.

use softlane_ir::{Address, Builder, Type, Value};
use softlane_shader::{InterpolateAt, Shader, Slot, StageIo};

use super::inputs::{FragmentInputs, Place};
use crate::pipeline::Record;

pub const STRIP_QUADS: u32 = 32;
const QUAD_BYTES: u32 = 16;

pub struct Staging {
    slots: Record,
    memory: Value,
}

impl Staging {
    pub fn new(b: &Builder, shader: &Shader) -> Self {
        let slots: Record = shader.inputs().iter().map(|input| input.slot).collect();
        Self { memory: b.scratch(slots.words() as u32 * STRIP_QUADS * QUAD_BYTES), slots }
    }

    fn address(&self, b: &Builder, first_quad: Value, slot: Slot) -> Address {
        let word = self.slots.word(slot).expect("shaders list the inputs that they read") as u32;
        let offset = b.add(b.mul(b.and(first_quad, STRIP_QUADS - 1), QUAD_BYTES), b.shl(b.lane(), 2));
        Address::new(self.memory).offset(offset).plus((word * STRIP_QUADS * QUAD_BYTES) as i32).all_lanes_valid()
    }

    pub fn fill<'a>(&self, b: &Builder, first_quad: Value, place: Place, inputs: impl Fn(Place) -> FragmentInputs<'a>) {
        let store = |place| {
            let inputs = inputs(place);
            self.slots.slots().for_each(|slot| b.store(self.address(b, first_quad, slot), inputs.input(b, slot, None)));
        };
        let (is_shared, shared) = place.in_one_triangle(b, first_quad);
        b.if_else(is_shared, || store(shared), || store(place));
    }

    pub fn reader<'a>(&'a self, first_quad: Value, inputs: &'a FragmentInputs) -> impl StageIo {
        Reader { staging: self, first_quad, inputs }
    }
}

struct Reader<'a> {
    staging: &'a Staging,
    first_quad: Value,
    inputs: &'a FragmentInputs<'a>,
}

impl StageIo for Reader<'_> {
    fn input(&self, b: &Builder, slot: Slot, _: Option<Value>) -> Value {
        if self.staging.slots.word(slot).is_none() {
            // Probes ask for built-ins that the shader does not read.
            return self.inputs.input(b, slot, None);
        }
        // Equal loads merge, and so does what is computed from them. They depend on the counter of a loop that stores
        // nothing here, so they cannot move past a store.
        b.load(Type::I32, self.staging.address(b, self.first_quad, slot).invariant())
    }

    fn input_at(&self, b: &Builder, slot: Slot, at: InterpolateAt) -> Value {
        self.inputs.input_at(b, slot, at)
    }

    fn is_helper(&self, b: &Builder) -> Value {
        self.inputs.is_helper(b)
    }
}
