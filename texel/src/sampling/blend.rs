//! Combines the texels of a footprint, and the colours of two levels.

use softlane_ir::Value;

use super::footprint::{Footprint, Reach, Taps};
use super::{Color, Sampling, Vector, fixed};
use crate::codec::{Words, decode};
use crate::{Numeric, Reduction};

impl Sampling<'_> {
    /// In fixed point, the result has yet to be scaled by [`Self::finish`].
    pub(super) fn filter(&self, footprint: &Footprint, reach: Reach) -> Color {
        let (mut colors, weights): (_, Vector) = if self.is_fixed_point(reach) {
            let weights = footprint.weights.iter().skip(2).map(|&weight| fixed::fraction(self.b, weight));
            (fixed::filter(self.b, self.image.state.format, footprint), weights.collect())
        } else {
            (self.colors(footprint), footprint.weights.clone())
        };
        let guarded = matches!(reach, Reach::Mixed { .. });
        for weight in weights {
            colors = colors.chunks(2).map(|pair| self.mix(pair[0], pair[1], weight, guarded)).collect();
        }
        colors[0]
    }

    pub(super) fn finish(&self, color: Color, reach: Reach) -> Color {
        if self.is_fixed_point(reach) { fixed::finish(self.b, self.image.state.format, color) } else { color }
    }

    pub(super) fn is_fixed_point(&self, reach: Reach) -> bool {
        matches!(reach, Reach::Linear | Reach::Mixed { .. })
            && fixed::suits(self.image.state.format)
            && self.sampler.state.reduction == Reduction::Average
            && !self.has_border()
            && self.lookup.reference.is_none()
    }

    /// Whether a texel may be an infinity or a NaN, which a weight of zero would not hide.
    pub(super) fn may_not_be_finite(&self) -> bool {
        self.image.state.format.is_float() && self.lookup.reference.zip(self.sampler.state.compare).is_none()
    }

    /// Each texel's channels, after the border and the depth comparison.
    pub(super) fn colors(&self, footprint: &Footprint) -> Taps<Color> {
        footprint.texels.iter().zip(&footprint.outside).map(|(words, &outside)| self.color(words, outside)).collect()
    }

    fn color(&self, words: &Words, outside: Value) -> Color {
        let Sampling { b, image, sampler, lookup } = *self;
        let format = image.state.format;
        let mut color = decode(b, format, words);
        if b.as_constant(outside) != Some(0) {
            for index in (0..4).filter(|&index| format.channels()[index].is_some()) {
                let border = b.bitcast(sampler.border(b, index), format.channel_type());
                color[index] = b.select(outside, border, color[index]);
            }
        }
        if let (Some(reference), Some(compare), false) = (lookup.reference, sampler.state.compare, format.is_integer())
        {
            let reference = if format.numeric() == Numeric::Unorm { b.clamp(reference, 0.0, 1.0) } else { reference };
            color[0] = b.select(compare.emit(b, reference, color[0]), 1.0, 0.0);
        }
        color
    }

    /// Exact if the weight is zero or the colors are equal. With `guarded`, that holds even if `to` is not finite.
    pub(super) fn mix(&self, from: Color, to: Color, weight: Value, guarded: bool) -> Color {
        let b = self.b;
        std::array::from_fn(|index| {
            let (from, to) = (from[index], to[index]);
            let (mixed, needs_guard) = match self.sampler.state.reduction {
                _ if from == to => return from,
                Reduction::Average => (b.fma(b.sub(to, from), weight, from), guarded && self.may_not_be_finite()),
                Reduction::Min => (b.min(from, to), true),
                Reduction::Max => (b.max(from, to), true),
            };
            if needs_guard { b.select(b.gt(weight, 0.0), mixed, from) } else { mixed }
        })
    }
}
