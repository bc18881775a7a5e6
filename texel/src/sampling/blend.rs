//! Combines texels: in floats, or for 8-bit normalised formats two channels at a time in fixed point.

use smallvec::{SmallVec, smallvec};
use softlane_ir::{Builder, Value, ZERO_BYTE};

use super::Sampling;
use super::footprint::{Footprint, Reach, Taps};
use crate::codec::{Words, decode, decode_for_filtering};
use crate::{AddressMode, Numeric};

/// Four channels; or in fixed point, a texel's bytes 0 and 2, then 1 and 3, as pairs with eight fraction bits.
pub(super) type Color = SmallVec<[Value; 4]>;

pub(super) struct Blender<'a> {
    sampling: &'a Sampling<'a>,
    pub reach: Reach,
    fixed_point: bool,
}

impl<'a> Blender<'a> {
    pub fn new(sampling: &'a Sampling<'a>, reach: Reach) -> Self {
        let view = sampling.image.state;
        let has_border = sampling.sampler.state.address[..view.kind.axes()].contains(&AddressMode::ClampToBorder);
        let fixed_point = matches!(reach, Reach::Linear | Reach::Mixed { .. })
            && view.format.numeric() == Numeric::Unorm
            && view.format.channels().iter().flatten().all(|channel| channel.bits == 8)
            && !has_border
            && sampling.lookup.reference.is_none();
        Self { sampling, reach, fixed_point }
    }

    pub fn filter(&self, footprint: &Footprint) -> Color {
        let (mut colors, mut weights): (Taps<Color>, _) = (Taps::new(), &footprint.weights[..]);
        if self.fixed_point {
            colors.extend(footprint.texels.chunks(2).map(|pair| mix_bytes(self.sampling.b, pair, weights[0])));
            weights = &weights[1..];
        } else {
            colors = self.colors(footprint);
        }
        let guarded = matches!(self.reach, Reach::Mixed { .. });
        for &weight in weights {
            colors = colors.chunks(2).map(|pair| self.mix(&pair[0], &pair[1], weight, guarded)).collect();
        }
        colors.swap_remove(0)
    }

    /// Where `weight` is zero, `coarser` may be anything.
    pub fn mix_levels(&self, finer: &Color, coarser: &Color, weight: Value) -> Color {
        self.mix(finer, coarser, weight, true)
    }

    pub fn finish(&self, color: &Color) -> [Value; 4] {
        let b = self.sampling.b;
        std::array::from_fn(|index| match self.sampling.image.state.format.channels()[index] {
            _ if !self.fixed_point => color[index],
            None => b.value(if index == 3 { 1.0 } else { 0.0 }),
            Some(channel) => {
                let pair = color[channel.shift as usize / 8 % 2];
                let fixed = if channel.shift < 16 { b.and(pair, 0xffff) } else { b.shr(pair, 16) };
                b.mul(b.to_float(fixed), 1.0 / (255.0 * 256.0))
            }
        })
    }

    /// Each texel's channels, after the border and the depth comparison.
    pub fn colors(&self, footprint: &Footprint) -> Taps<Color> {
        footprint.texels.iter().zip(&footprint.outside).map(|(words, &outside)| self.color(words, outside)).collect()
    }

    fn color(&self, words: &Words, outside: Value) -> Color {
        let Sampling { b, image, sampler, lookup } = *self.sampling;
        let format = image.state.format;
        let mut color = match self.reach {
            Reach::Nearest | Reach::Gather => decode(b, format, words),
            Reach::Linear | Reach::Mixed { .. } => decode_for_filtering(b, format, words),
        };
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
        Color::from_buf(color)
    }

    /// Exact if the weight is zero or the colors are equal. With `guarded`, that holds even if `to` is not finite.
    fn mix(&self, from: &Color, to: &Color, weight: Value, guarded: bool) -> Color {
        let b = self.sampling.b;
        let parts = from.iter().copied().zip(to.iter().copied());
        if self.fixed_point {
            let weight = b.bytes(b.round_to_int(b.mul(weight, 65535.0)), [0, 1, 0, 1]);
            let share = |part| b.pair_mul_high_unsigned(part, weight);
            return parts.map(|(from, to)| b.pair_add(b.pair_sub(from, share(from)), share(to))).collect();
        }
        let guarded = guarded && self.sampling.image.state.format.is_float();
        let mix = |(from, to)| {
            let mixed = if from == to { from } else { b.fma(b.sub(to, from), weight, from) };
            if guarded { b.select(b.gt(weight, 0.0), mixed, from) } else { mixed }
        };
        parts.map(mix).collect()
    }
}

/// Mixes two texels of up to four bytes with an eight-bit weight, which makes their fixed-point form.
fn mix_bytes(b: &Builder, texels: &[Words], weight: Value) -> Color {
    let far = b.bytes(b.round_to_int(b.mul(weight, 256.0)), [0, 1, 0, 1]);
    let near = b.pair_sub(0x0100_0100, far);
    let mix = |spread: &dyn Fn(Value) -> Value| {
        b.pair_add(b.pair_mul(spread(texels[0][0]), near), b.pair_mul(spread(texels[1][0]), far))
    };
    smallvec![mix(&|word| b.and(word, 0x00ff_00ff)), mix(&|word| b.bytes(word, [1, ZERO_BYTE, 3, ZERO_BYTE]))]
}
