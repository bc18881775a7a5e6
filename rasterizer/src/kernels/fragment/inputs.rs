//! What a fragment shader reads: its place, its coverage and its interpolated inputs.

use std::mem::offset_of;

use softlane_ir::{Address, Builder, Type, Value};
use softlane_shader::{BuiltIn, InterpolateAt, Interpolation, Sampling, Shader, Slot, StageIo, Varying};

use super::{FragmentJob, Quad};
use crate::geometry::Triangle;
use crate::kernels::interpolate::{Quantity, TriangleRecord, VaryingLayout, Varyings};
use crate::kernels::pixels::Pixels;
use crate::kernels::{Param, TileJob, load_array};
use crate::samples::{self, PIXEL, SUBPIXEL_BITS};

/// Each lane's [`Quad`].
#[derive(Clone, Copy)]
pub struct Place {
    triangle: TriangleRecord,
    mask: Value,
    offset: Value,
    corner: Value,
    samples: u32,
}

impl Place {
    fn quad(b: &Builder, number: Value) -> Address {
        Param::Job.array(b, offset_of!(FragmentJob, quads)).offset(b.mul(number, size_of::<Quad>() as i32))
    }

    fn triangle(b: &Builder, offset: Value) -> TriangleRecord {
        TriangleRecord(Param::Job.array(b, offset_of!(TileJob, triangles)).offset(offset).quad_uniform())
    }

    pub fn load(b: &Builder, first_quad: Value, samples: u32) -> Self {
        let quad = Self::quad(b, b.add(first_quad, b.shr(b.lane(), 2))).quad_uniform();
        let [triangle, mask, offset, corner] = load_array(b, Type::I32, quad);
        Self { triangle: Self::triangle(b, triangle), mask, offset, corner, samples }
    }

    /// Whether the whole batch has the same triangle, and the place for that case. A triangle's quads are consecutive.
    pub fn in_one_triangle(self, b: &Builder, first_quad: Value) -> (Value, Self) {
        let quad = Self::quad(b, first_quad);
        let last_quad = quad.plus((b.lanes() as i32 / 4 - 1) * size_of::<Quad>() as i32);
        let [first, last] = [quad, last_quad].map(|quad| b.load(Type::I32, quad));
        (b.eq(first, last), Self { triangle: Self::triangle(b, first), ..self })
    }

    pub fn pixels(self) -> Pixels {
        Pixels::Quads(self.offset)
    }

    /// The corner of each lane's pixel, in subpixels.
    fn pixel(self, b: &Builder) -> [Value; 2] {
        let origin: [Value; 2] = Param::Job.fields(b, Type::I32, offset_of!(TileJob, origin));
        [(0, b.and(self.corner, 0xffff)), (1, b.shr(self.corner, 16))].map(|(axis, in_tile)| {
            let in_quad = b.and(b.shr(b.lane(), axis as i32), 1);
            b.add(in_tile, b.shl(b.add(origin[axis], in_quad), SUBPIXEL_BITS))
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
    pub fn new(
        b: &Builder,
        shader: &'a Shader,
        layout: VaryingLayout<'a>,
        place: Place,
        sample: Option<Value>,
    ) -> Self {
        let (triangle, pixel) = (place.triangle, place.pixel(b));
        let varyings = Varyings { triangle, layout, records: Param::Job.array(b, offset_of!(FragmentJob, varyings)) };
        let corner: [Value; 2] = triangle.words(b, Type::I32, offset_of!(Triangle, corners));
        let from_corner = [0, 1].map(|axis| b.to_float(b.sub(pixel[axis], corner[axis])));
        Self { declared: shader.inputs(), varyings, place, sample, pixel, from_corner }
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
            && self.varyings.layout.record.word(slot).is_none()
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
