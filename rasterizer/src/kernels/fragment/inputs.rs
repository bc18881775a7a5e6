//! What a fragment shader reads: its place, its coverage and its interpolated inputs.

use std::mem::offset_of;

use softlane_ir::{Builder, Type, Value};
use softlane_shader::{BuiltIn, InterpolateAt, Interpolation, Sampling, Shader, Slot, StageIo, Varying};

use super::{FragmentJob, Quad};
use crate::geometry::Triangle;
use crate::kernels::interpolate::{Quantity, TriangleRecord, Varyings};
use crate::kernels::pixels::Pixels;
use crate::kernels::{Param, TileJob, load_array};
use crate::pipeline::Record;
use crate::samples::{self, PIXEL, SUBPIXEL_BITS};
use crate::tile::{BLOCK_SIZE, TILE_SIZE};

/// Each lane's [`Quad`].
#[derive(Clone, Copy)]
pub struct Place {
    triangle: TriangleRecord,
    mask: Value,
    index: Value,
    samples: u32,
}

impl Place {
    pub fn load(b: &Builder, first_quad: Value, samples: u32) -> Self {
        let offset = b.mul(b.add(first_quad, b.shr(b.lane(), 2)), size_of::<Quad>() as i32);
        let quads = Param::Job.array(b, offset_of!(FragmentJob, quads));
        let [triangle, mask, index] = load_array(b, Type::I32, quads.offset(offset).quad_uniform());
        let triangles = Param::Job.array(b, offset_of!(TileJob, triangles));
        Self { triangle: TriangleRecord(triangles.offset(triangle).quad_uniform()), mask, index, samples }
    }

    pub fn pixels(self, b: &Builder) -> Pixels {
        Pixels::Quads(b.shl(self.index, 4))
    }

    /// The corner of each lane's pixel, in subpixels.
    fn pixel(self, b: &Builder) -> [Value; 2] {
        let (index, origin) = (self.index, Param::Job.fields::<2>(b, Type::I32, offset_of!(TileJob, origin)));
        // The index has a bit for the quad's x in its block, one for its y, and then the block's x and y.
        let block_bits = TILE_SIZE - BLOCK_SIZE;
        let x = b.or(b.and(index, block_bits), b.and(b.shl(index, 1), 2));
        let y = b.or(b.and(b.shr(index, (TILE_SIZE / BLOCK_SIZE).ilog2()), block_bits), b.and(index, 2));
        [(0, x), (1, y)].map(|(axis, in_tile)| {
            b.shl(b.add(in_tile, b.add(origin[axis], b.and(b.shr(b.lane(), axis as i32), 1))), SUBPIXEL_BITS)
        })
    }

    pub fn covers(self, b: &Builder, sample: Value) -> Value {
        let bit = b.shl(b.shl(1, b.and(b.lane(), 3)), b.shl(sample, 2));
        b.eq(b.and(self.mask, bit), bit)
    }
}

pub struct FragmentInputs<'a> {
    declared: &'a [Varying],
    varyings: Varyings<'a>,
    place: Place,
    /// The one sample that is being shaded, if the shader runs for each.
    sample: Option<Value>,
    pixel: [Value; 2],
    /// From the triangle's first corner to `pixel`.
    from_corner: [Value; 2],
}

impl<'a> FragmentInputs<'a> {
    pub fn new(b: &Builder, shader: &'a Shader, layout: &'a Record, place: Place, sample: Option<Value>) -> Self {
        let (triangle, pixel) = (place.triangle, place.pixel(b));
        let varyings = Varyings { triangle, layout, records: Param::Job.array(b, offset_of!(FragmentJob, varyings)) };
        let corner: [Value; 2] = triangle.words(b, Type::I32, offset_of!(Triangle, corners));
        let from_corner = [0, 1].map(|axis| b.to_float(b.sub(pixel[axis], corner[axis])));
        let inputs = Self { declared: shader.inputs(), varyings, place, sample, pixel, from_corner };
        // Made here, the usual weights are shared by every branch of the shader.
        triangle.weights(b, Interpolation::Perspective, inputs.offset(b, inputs.own_location(b)));
        inputs
    }

    /// The samples that this invocation gives a colour.
    pub fn samples(&self, b: &Builder) -> Vec<Value> {
        self.sample.map_or_else(|| (0..self.place.samples).map(|sample| b.value(sample)).collect(), |it| vec![it])
    }

    pub fn covers(&self, b: &Builder, sample: Value) -> Value {
        self.place.covers(b, sample)
    }

    pub fn is_front(&self, b: &Builder) -> Value {
        self.place.triangle.is_front(b)
    }

    pub fn depth(&self, b: &Builder, sample: Value) -> Value {
        self.place.triangle.quantity(b, Quantity::Depth, self.offset(b, self.sample_location(b, sample)))
    }

    /// From the triangle's first corner to a location, which is in `F32` subpixels within the pixel.
    fn offset(&self, b: &Builder, location: [Value; 2]) -> [Value; 2] {
        [0, 1].map(|axis| b.add(self.from_corner[axis], location[axis]))
    }

    fn sample_location(&self, b: &Builder, sample: Value) -> [Value; 2] {
        samples::location(b, self.place.samples, sample).map(|it| b.to_float(it))
    }

    fn own_location(&self, b: &Builder) -> [Value; 2] {
        self.sample.map_or([b.value(PIXEL as f32 / 2.0); 2], |sample| self.sample_location(b, sample))
    }

    /// The first covered sample, unless all or none are.
    fn centroid(&self, b: &Builder) -> [Value; 2] {
        let samples = self.samples(b);
        let is_whole = samples.iter().fold(b.value(true), |all, &sample| b.and(all, self.covers(b, sample)));
        samples.iter().rfold(self.own_location(b), |later, &sample| {
            let (is_chosen, location) =
                (b.and(self.covers(b, sample), b.not(is_whole)), self.sample_location(b, sample));
            [0, 1].map(|axis| b.select(is_chosen, location[axis], later[axis]))
        })
    }

    fn coverage(&self, b: &Builder) -> Value {
        let bits = self.samples(b).into_iter().map(|sample| b.select(self.covers(b, sample), b.shl(1, sample), 0));
        bits.fold(b.value(0), |mask, bit| b.or(mask, bit))
    }

    fn declaration(&self, slot: Slot) -> &Varying {
        self.declared.iter().find(|input| input.slot == slot).expect("shaders list the inputs that they read")
    }

    fn interpolated(&self, b: &Builder, slot: Slot, location: [Value; 2]) -> Value {
        b.bitcast(self.varyings.get(b, slot, self.declaration(slot).interpolation, self.offset(b, location)), Type::I32)
    }

    /// An `I32` or an `F32`.
    fn built_in(&self, b: &Builder, built_in: BuiltIn, index: usize) -> Value {
        let (triangle, location) = (self.place.triangle, self.own_location(b));
        let (offset, to_pixels) = (self.offset(b, location), 1.0 / PIXEL as f32);
        match (built_in, index) {
            (BuiltIn::FragCoord, 2) => triangle.quantity(b, Quantity::Depth, offset),
            (BuiltIn::FragCoord, 3) => triangle.quantity(b, Quantity::InverseW, offset),
            (BuiltIn::FragCoord, axis) => {
                b.fma(b.to_float(self.pixel[axis]), to_pixels, b.mul(location[axis], to_pixels))
            }
            (BuiltIn::PointCoord, axis) => triangle.weights(b, Interpolation::Perspective, offset)[axis],
            (BuiltIn::SamplePosition, axis) => b.mul(location[axis], to_pixels),
            (BuiltIn::FrontFacing, _) => b.select(self.is_front(b), 1, 0),
            (BuiltIn::PrimitiveId, _) => triangle.id(b),
            (BuiltIn::SampleId, _) => self.sample.unwrap_or(b.value(0)),
            (BuiltIn::SampleMask, 0) => self.coverage(b),
            (BuiltIn::ViewIndex, _) => Param::Job.field(b, Type::I32, offset_of!(FragmentJob, view)),
            _ => b.value(0),
        }
    }
}

impl StageIo for FragmentInputs<'_> {
    fn input(&self, b: &Builder, slot: Slot, _: Option<Value>) -> Value {
        if let Slot::BuiltIn(built_in, index) = slot
            && self.varyings.layout.word(slot).is_none()
        {
            return b.bitcast(self.built_in(b, built_in, index as usize), Type::I32);
        }
        match self.declaration(slot).sampling {
            Sampling::Centroid => self.input_at(b, slot, InterpolateAt::Centroid),
            Sampling::Center | Sampling::Sample => self.interpolated(b, slot, self.own_location(b)),
        }
    }

    fn input_at(&self, b: &Builder, slot: Slot, at: InterpolateAt) -> Value {
        let location = match at {
            InterpolateAt::Centroid if self.place.samples == 1 => self.own_location(b),
            InterpolateAt::Centroid => self.centroid(b),
            InterpolateAt::Sample(sample) => self.sample_location(b, b.and(sample, self.place.samples - 1)),
            InterpolateAt::Offset(x, y) => [x, y].map(|it| b.fma(it, PIXEL as f32, PIXEL as f32 / 2.0)),
        };
        self.interpolated(b, slot, location)
    }

    fn is_helper(&self, b: &Builder) -> Value {
        b.not(self.samples(b).into_iter().fold(b.value(false), |any, sample| b.or(any, self.covers(b, sample))))
    }
}
