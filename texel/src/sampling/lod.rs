//! The level of detail.

use std::mem::offset_of;

use softlane_ir::{Builder, Type, Value};

use super::{Lod, Position, Sampling, Vector};
use crate::level::Spread;
use crate::{MAX_ANISOTROPY, MAX_LOD_BIAS, SamplerDescriptor};

/// Squared lengths are kept below this, which also replaces a NaN, whose bits would differ between CPUs.
const HUGE: f32 = 1e30;

pub(super) struct Detail {
    /// With the biases, before any clamp.
    pub unclamped: Value,
    /// A `Bool`: the magnification filter applies.
    pub magnified: Value,
    /// From zero to the view's last level, with a fraction.
    pub level: Value,
    pub spread: Spread,
    pub anisotropy: Option<Anisotropy>,
}

pub(super) struct Anisotropy {
    /// A whole `F32`, at least one.
    pub samples: Value,
    /// The longer of the two gradients.
    pub axis: Vector,
}

/// Halves round down.
pub(super) fn nearest_level(b: &Builder, level: Value) -> Value {
    b.sub(b.ceil(b.add(level, 0.5)), 1.0)
}

impl Sampling<'_> {
    pub(super) fn detail(&self, position: &Position) -> Detail {
        let (b, lookup) = (self.b, self.lookup);
        let (base, anisotropy) = match lookup.lod {
            Lod::Explicit(lod) => (lod, None),
            _ => {
                let (squared_scale, anisotropy) = self.squared_scale(position);
                (half_log2(b, squared_scale), anisotropy)
            }
        };
        let mut bias = self.sampler.field(b, offset_of!(SamplerDescriptor, lod_bias));
        if let Lod::Implicit { bias: Some(extra) } = lookup.lod {
            bias = b.clamp(b.add(bias, extra), -MAX_LOD_BIAS, MAX_LOD_BIAS);
        }
        let unclamped = b.add(base, bias);

        let min_lod = self.sampler.field(b, offset_of!(SamplerDescriptor, min_lod));
        let min_lod = lookup.min_lod.map_or(min_lod, |from_shader| b.max(from_shader, min_lod));
        let max_lod = self.sampler.field(b, offset_of!(SamplerDescriptor, max_lod));
        let last = b.to_float(self.image.last_level(b));
        let [lowest, highest] = [min_lod, max_lod].map(|bound| b.clamp(bound, 0.0, last));
        Detail {
            unclamped,
            magnified: b.le(b.clamp(unclamped, min_lod, max_lod), 0.0),
            level: b.clamp(unclamped, lowest, highest),
            spread: self.spread(position),
            anisotropy,
        }
    }

    fn spread(&self, position: &Position) -> Spread {
        let is_constant = |value| self.b.as_constant(value).is_some();
        match self.lookup.lod {
            _ if self.lookup.min_lod.is_some() => Spread::Lanes,
            Lod::Explicit(lod) if is_constant(lod) => Spread::Uniform,
            // On a cube, each lane projects the differences onto its own face.
            Lod::Implicit { bias } if bias.is_none_or(is_constant) && position.face.is_none() => Spread::Quads,
            _ => Spread::Lanes,
        }
    }

    /// The square of how many texels of the first level one sample covers.
    fn squared_scale(&self, position: &Position) -> (Value, Option<Anisotropy>) {
        let (b, anisotropic) = (self.b, self.sampler.state.anisotropic);
        if matches!(self.lookup.lod, Lod::Implicit { .. }) && position.face.is_none() && !anisotropic {
            // Even lanes measure along x and odd lanes along y, then they compare.
            let squared = self.squared_length(&quad_difference(b, &position.coordinates, [1, 2, 1, 2]));
            return (b.max(squared, b.quad_swizzle(squared, [1, 0, 3, 2])), None);
        }

        let [dx, dy] = self.gradients(position);
        let [along_x, along_y] = [&dx, &dy].map(|gradient| self.squared_length(gradient));
        let longer = b.max(along_x, along_y);
        if !anisotropic {
            return (longer, None);
        }
        let limit = b.min(self.sampler.field(b, offset_of!(SamplerDescriptor, max_anisotropy)), MAX_ANISOTROPY);
        // A footprint within one texel gains nothing from more samples.
        let ratio = b.clamp(b.sqrt(b.div(longer, b.max(b.min(along_x, along_y), 1.0))), 1.0, b.max(limit, 1.0));
        let x_is_longer = b.gt(along_x, along_y);
        let axis = dx.iter().zip(dy).map(|(&dx, dy)| b.select(x_is_longer, dx, dy)).collect();
        (b.div(longer, b.mul(ratio, ratio)), Some(Anisotropy { samples: b.ceil(ratio), axis }))
    }

    /// The derivatives of the position's coordinates along x and y.
    fn gradients(&self, position: &Position) -> [Vector; 2] {
        let b = self.b;
        let count = if position.face.is_some() { 3 } else { position.coordinates.len() };
        let gradients = match self.lookup.lod {
            Lod::Gradients { dx, dy } => [dx, dy]
                .map(|given| (0..count).map(|axis| given.get(axis).copied().unwrap_or_else(|| b.value(0.0))).collect()),
            _ => {
                let coordinates: Vector = (0..count).map(|axis| self.coordinate(axis)).collect();
                [1, 2].map(|neighbour| quad_difference(b, &coordinates, [neighbour; 4]))
            }
        };
        match &position.face {
            Some(face) => gradients.map(|gradient| face.gradient(b, [gradient[0], gradient[1], gradient[2]])),
            None => gradients,
        }
    }

    fn squared_length(&self, gradient: &[Value]) -> Value {
        let b = self.b;
        let in_texels = |axis: usize| b.mul(gradient[axis], b.to_float(self.image.first_level(b).size(b, axis)));
        let first = in_texels(0);
        let sum = (1..gradient.len()).map(in_texels).fold(b.mul(first, first), |sum, next| b.fma(next, next, sum));
        b.min(sum, HUGE)
    }
}

/// The values in the lanes `to` of each quad, less those in its first lane.
fn quad_difference(b: &Builder, values: &[Value], to: [u8; 4]) -> Vector {
    values.iter().map(|&value| b.sub(b.quad_swizzle(value, to), b.quad_swizzle(value, [0; 4]))).collect()
}

/// Within 0.004, and exact for powers of two. A float's bits are nearly its logarithm; a parabola corrects them.
fn half_log2(b: &Builder, x: Value) -> Value {
    // Few bits in the parabola's coefficients make it cancel exactly at one.
    const BULGE: f32 = 177.0 / 1024.0;
    let bits = b.bitcast(x, Type::I32);
    let rough = b.fma(b.to_float(bits), 0.5 / (1 << 23) as f32, -63.5 - 2.0 * BULGE);
    let significand = b.bitcast(b.or(b.and(bits, 0x7f_ffff), 1f32.to_bits()), Type::F32);
    b.fma(significand, b.fma(significand, -BULGE, 3.0 * BULGE), rough)
}
