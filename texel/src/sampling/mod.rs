//! Sampling, by the "Image Operations" chapter of the Vulkan specification.
//!
//! A lookup becomes a `Position` on one layer or cube face. [`lod`] chooses the levels; on each, [`axis`] wraps the
//! coordinates, [`footprint`] loads the texels and [`blend`] combines them, in floats or with [`fixed`].
//!
//! Every address is inside the image in every lane, whatever the coordinates, so no load needs a mask. Branches skip
//! work that no lane needs, and never change a lane's result.

mod axis;
mod blend;
mod cube;
mod fixed;
mod footprint;
mod lod;
mod ycbcr;

use std::mem::offset_of;

use smallvec::SmallVec;
use softlane_ir::{Address, Builder, Type, Value};

use crate::level::Spread;
use crate::{AddressMode, Filter, Image, Reduction, SamplerDescriptor, SamplerState, Swizzle, ViewKind, ViewState};
use cube::Face;
use footprint::{Reach, Taps};
use lod::{Anisotropy, Detail};
pub use ycbcr::{ColorModel, Conversion};

/// A value for each axis.
type Vector = SmallVec<[Value; 3]>;

type Color = [Value; 4];

/// A sampler, for building code that uses it.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub state: SamplerState,
    /// The uniform address of a [`SamplerDescriptor`].
    pub descriptor: Value,
}

/// Where the level of detail comes from.
#[derive(Clone, Copy, Debug)]
pub enum Lod<'a> {
    /// From the differences across each quad of lanes.
    Implicit {
        bias: Option<Value>,
    },
    Explicit(Value),
    /// From the derivatives of the coordinates, without the layer.
    Gradients {
        dx: &'a [Value],
        dy: &'a [Value],
    },
}

/// The operands of one sampling instruction. All are `F32` but the offset.
#[derive(Clone, Copy, Debug)]
pub struct Lookup<'a> {
    /// One for each axis, or a direction for cubes, then the layer for arrays. Already projected. A missing one is
    /// zero, and extra ones are ignored.
    pub coordinates: &'a [Value],
    pub lod: Lod<'a>,
    /// `I32` texels along each axis, or empty.
    pub offset: &'a [Value],
    /// Asks for a depth comparison, whose result takes the place of red.
    pub reference: Option<Value>,
    pub min_lod: Option<Value>,
}

impl<'a> Lookup<'a> {
    pub fn new(coordinates: &'a [Value], lod: Lod<'a>) -> Self {
        Self { coordinates, lod, offset: &[], reference: None, min_lod: None }
    }
}

impl Image {
    pub fn sample(&self, b: &Builder, sampler: &Sampler, lookup: &Lookup) -> [Value; 4] {
        self.sampled().swizzle(b, || match self.state.ycbcr.zip(sampler.state.conversion) {
            Some((format, conversion)) => conversion.sample(b, format, *self, *sampler, lookup),
            None => Sampling::new(b, *self, *sampler, lookup).sample(),
        })
    }

    /// One component of the four texels that linear filtering would read from the first level.
    pub fn gather(&self, b: &Builder, sampler: &Sampler, lookup: &Lookup, component: usize) -> [Value; 4] {
        let texels = std::cell::LazyCell::new(|| Sampling::new(b, *self, *sampler, lookup).gather());
        [2, 3, 1, 0].map(|corner: usize| {
            self.component(b, self.sampled().state.swizzle[component], |channel| texels[corner % texels.len()][channel])
        })
    }

    /// A texel buffer may be empty, or too long for floats to find its texels, so to a sampler it is all zeros.
    fn sampled(&self) -> Self {
        let swizzle = if self.state.kind == ViewKind::Buffer { [Swizzle::Zero; 4] } else { self.state.swizzle };
        Self { state: ViewState { swizzle, ..self.state }, ..*self }
    }

    /// The level that `sample` would read, and the level of detail before it is clamped.
    pub fn query_lod(&self, b: &Builder, sampler: &Sampler, coordinates: &[Value]) -> [Value; 2] {
        let lookup = Lookup::new(coordinates, Lod::Implicit { bias: None });
        let sampling = Sampling::new(b, *self, *sampler, &lookup);
        let detail = sampling.detail(&sampling.position());
        let linear = sampling.sampler.state.mipmap_filter == Filter::Linear;
        let is_null = b.eq(self.levels(b), 0);
        [
            if linear { detail.level } else { lod::nearest_level(b, detail.level) },
            b.select(is_null, 0.0, detail.unclamped),
        ]
    }
}

impl Sampler {
    fn field(&self, b: &Builder, offset: usize) -> Value {
        b.load(Type::F32, Address::field(self.descriptor, offset))
    }

    fn border(&self, b: &Builder, channel: usize) -> Value {
        self.field(b, offset_of!(SamplerDescriptor, border) + 4 * channel)
    }
}

/// One sampling instruction that is being built.
struct Sampling<'a> {
    b: &'a Builder,
    image: Image,
    sampler: Sampler,
    lookup: &'a Lookup<'a>,
}

/// A point on one layer or cube face.
#[derive(Clone)]
struct Position {
    coordinates: Vector,
    /// An `I32` within the view. For cubes, the layer of the first face.
    layer: Option<Value>,
    face: Option<Face>,
}

impl<'a> Sampling<'a> {
    fn new(b: &'a Builder, image: Image, mut sampler: Sampler, lookup: &'a Lookup<'a>) -> Self {
        let state = &mut sampler.state;
        if image.state.format.is_integer() {
            [state.mag_filter, state.min_filter, state.mipmap_filter] = [Filter::Nearest; 3];
        }
        state.anisotropic &=
            [state.min_filter, state.mag_filter].contains(&Filter::Linear) && !image.state.kind.is_cube();
        state.anisotropic &= !matches!(lookup.lod, Lod::Explicit(_)) && state.reduction == Reduction::Average;
        Self { b, image, sampler, lookup }
    }

    fn coordinate(&self, index: usize) -> Value {
        self.lookup.coordinates.get(index).copied().unwrap_or_else(|| self.b.value(0.0))
    }

    fn has_border(&self) -> bool {
        !self.is_seamless()
            && self.sampler.state.address[..self.image.state.kind.axes()].contains(&AddressMode::ClampToBorder)
    }

    fn is_seamless(&self) -> bool {
        self.image.state.kind.is_cube() && !self.sampler.state.cube_seams
    }

    fn position(&self) -> Position {
        let (b, kind) = (self.b, self.image.state.kind);
        let (layer_index, faces) = if kind.is_cube() { (3, 6) } else { (kind.axes(), 1) };
        let layer = kind.is_array().then(|| {
            let last = b.to_float(b.sub(b.div_unsigned(self.image.layers(b), faces), 1));
            b.mul(b.round_to_int(b.clamp(self.coordinate(layer_index), 0.0, last)), faces)
        });
        let face = kind.is_cube().then(|| Face::select(b, [0, 1, 2].map(|axis| self.coordinate(axis))));
        let coordinates = match &face {
            Some(face) => face.coordinates(b),
            None => (0..kind.axes()).map(|axis| self.coordinate(axis)).collect(),
        };
        Position { coordinates, layer, face }
    }

    fn sample(&self) -> [Value; 4] {
        let (b, state) = (self.b, self.sampler.state);
        let position = self.position();
        let needs_detail = self.image.state.mipmapped || state.min_filter != state.mag_filter || state.anisotropic;
        let detail = (needs_detail && !state.unnormalized).then(|| self.detail(&position));
        let reach = match (state.mag_filter, state.min_filter, &detail) {
            (Filter::Nearest, Filter::Linear, Some(detail)) => Reach::Mixed { nearest: detail.magnified },
            (Filter::Linear, Filter::Nearest, Some(detail)) => Reach::Mixed { nearest: b.not(detail.magnified) },
            (Filter::Nearest, ..) => Reach::Nearest,
            (Filter::Linear, ..) => Reach::Linear,
        };
        let filter = |position: &Position| self.filter_levels(position, detail.as_ref(), reach);
        let color = match detail.as_ref().and_then(|detail| detail.anisotropy.as_ref()) {
            Some(anisotropy) => self.average_along(anisotropy, &position, filter),
            None => filter(&position),
        };
        self.finish(color, reach)
    }

    fn gather(&self) -> Taps<Color> {
        self.colors(&self.footprint(&self.position(), self.image.first_level(self.b), Reach::Gather))
    }

    fn filter_levels(&self, position: &Position, detail: Option<&Detail>, reach: Reach) -> Color {
        let b = self.b;
        let spread = detail.map_or(Spread::Uniform, |detail| detail.spread);
        let filter = |level| self.filter(&self.footprint(position, self.image.level(b, level, spread), reach), reach);
        let Some(detail) = detail.filter(|_| self.image.state.mipmapped) else { return filter(None) };
        if self.sampler.state.mipmap_filter == Filter::Nearest {
            return filter(Some(b.to_int(lod::nearest_level(b, detail.level))));
        }

        // A loop keeps one copy of the code. It starts on the coarser level only if some lane wants that.
        let (level, weight) = (b.to_int(detail.level), b.sub(detail.level, b.floor(detail.level)));
        let wanted = b.gt(weight, 0.0);
        let step = b.var(b.select(if spread == Spread::Uniform { wanted } else { b.any_active(wanted) }, 1, 0));
        let coarser = [(); 4].map(|()| b.var(0.0));
        let finer = b.repeat(|done| {
            let color = filter(Some(b.add(level, b.get(step))));
            b.jump_if(b.eq(b.get(step), 0), done);
            coarser.into_iter().zip(color).for_each(|(var, channel)| b.set(var, channel));
            b.set(step, 0);
            color
        });
        let coarser = std::array::from_fn(|index| match b.as_constant(finer[index]) {
            Some(_) => finer[index],
            None => b.get(coarser[index]),
        });
        self.mix(finer, coarser, weight, true)
    }

    /// The mean of evenly spaced samples along the long axis of the pixel's footprint.
    fn average_along(&self, line: &Anisotropy, centre: &Position, filter: impl Fn(&Position) -> Color) -> Color {
        let b = self.b;
        let sums = [(); 4].map(|()| b.var(0.0));
        let spacing = b.div(1.0, b.add(line.samples, 1.0));
        b.for_range(0.0, line.samples, 1.0, |index| {
            let along = b.fma(b.add(index, 1.0), spacing, -0.5);
            let moved = centre.coordinates.iter().zip(&line.axis).map(|(&start, &axis)| b.fma(along, axis, start));
            let color = filter(&Position { coordinates: moved.collect(), ..centre.clone() });
            sums.iter().zip(color).for_each(|(&sum, channel)| b.set(sum, b.add(b.get(sum), channel)));
        });
        sums.map(|sum| b.div(b.get(sum), line.samples))
    }
}
