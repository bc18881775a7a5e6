//! Reads a [`Triangle`] in a kernel, and evaluates its planes and its vertices' varyings.

use std::mem::offset_of;

use softlane_ir::{Address, Builder, Type, Value};
use softlane_shader::{Interpolation, Slot};

use super::load_array;
use crate::geometry::Triangle;
use crate::pipeline::Record;

/// What varies linearly in the window, in the order of a [`Triangle`]'s planes.
#[derive(Clone, Copy)]
pub enum Quantity {
    SecondWeightOverW,
    ThirdWeightOverW,
    InverseW,
    Depth,
}

/// Each lane's triangle. An `offset` is a point in `F32` subpixels from its first corner.
#[derive(Clone, Copy)]
pub struct TriangleRecord(pub Address);

impl TriangleRecord {
    pub fn words<const N: usize>(self, b: &Builder, ty: Type, offset: usize) -> [Value; N] {
        load_array(b, ty, self.0.plus(offset as i32))
    }

    fn source(self, b: &Builder) -> [Value; 4] {
        self.words(b, Type::I32, offset_of!(Triangle, source.vertices))
    }

    pub fn is_front(self, b: &Builder) -> Value {
        b.ge(self.source(b)[3], 0)
    }

    pub fn id(self, b: &Builder) -> Value {
        b.and(self.source(b)[3], !Triangle::BACK_FACING)
    }

    pub fn quantity(self, b: &Builder, quantity: Quantity, offset: [Value; 2]) -> Value {
        let [at_corner, along_x, along_y] = [0, 1, 2]
            .map(|term| self.words::<4>(b, Type::F32, offset_of!(Triangle, planes) + term * 16)[quantity as usize]);
        b.fma(along_x, offset[0], b.fma(along_y, offset[1], at_corner))
    }

    /// The weights of the second and the third vertex of the source primitive.
    pub fn weights(self, b: &Builder, interpolation: Interpolation, offset: [Value; 2]) -> [Value; 2] {
        let w = match interpolation {
            Interpolation::Linear => self.words(b, Type::F32, offset_of!(Triangle, source.w)),
            _ => [b.div(1.0, self.quantity(b, Quantity::InverseW, offset)); 2],
        };
        let over_w = [Quantity::SecondWeightOverW, Quantity::ThirdWeightOverW].map(|it| self.quantity(b, it, offset));
        [0, 1].map(|vertex| b.mul(over_w[vertex], w[vertex]))
    }
}

/// What the vertices of a primitive hold for its fragments.
#[derive(Clone, Copy)]
pub struct VaryingLayout<'a> {
    pub record: &'a Record,
    /// The vertex that flat inputs come from.
    pub provoking: usize,
}

/// The records of the vertices of each quad's triangle.
pub struct Varyings<'a> {
    pub triangle: TriangleRecord,
    pub layout: VaryingLayout<'a>,
    pub records: Address,
}

impl Varyings<'_> {
    fn at_vertex(&self, b: &Builder, vertex: usize, slot: Slot) -> Value {
        self.layout.record.load(b, Type::F32, self.records.offset(self.triangle.source(b)[vertex]).quad_uniform(), slot)
    }

    pub fn get(&self, b: &Builder, slot: Slot, interpolation: Interpolation, offset: [Value; 2]) -> Value {
        if interpolation == Interpolation::Flat || self.layout.record.word(slot).is_none() {
            return self.at_vertex(b, self.layout.provoking, slot);
        }
        let first = self.at_vertex(b, 0, slot);
        // Differences keep a value that is the same at every vertex exact.
        let weights = self.triangle.weights(b, interpolation, offset);
        (1..3).fold(first, |sum, i| b.fma(b.sub(self.at_vertex(b, i, slot), first), weights[i - 1], sum))
    }
}
