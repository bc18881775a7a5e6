//! Samples each part of a Y'CbCr image, and converts the result. This is the specification's implicit reconstruction.

use softlane_ir::{Builder, Value};

use super::{Color, Lookup, Sampler, Sampling};
use crate::{Filter, Format, Image, Swizzle, ViewState};

/// In the order of `VkSamplerYcbcrModelConversion`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorModel {
    /// The channels are left as they are.
    Rgb,
    /// Only their range is expanded.
    Ycbcr,
    Bt709,
    Bt601,
    Bt2020,
}

/// How a sampler makes colours of a Y'CbCr image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub model: ColorModel,
    /// At eight bits, luma goes from 16 to 235 and chroma from 16 to 240.
    pub narrow_range: bool,
    pub swizzle: [Swizzle; 4],
    /// Along x and y: a chroma sample lies on the first of its texels, not between them.
    pub cosited: [bool; 2],
    pub chroma_filter: Filter,
}

impl Conversion {
    pub(super) fn sample(self, b: &Builder, format: Format, luma: Image, sampler: Sampler, lookup: &Lookup) -> Color {
        let ycbcr = format.ycbcr().expect("the view has parts");
        let mut stored = [b.value(1.0); 4];
        for (number, part) in (0..).zip(ycbcr.parts()) {
            let image = Image { state: ViewState { format: part.format, part: number, ..luma.state }, ..luma };
            let (mut sampler, mut coordinates) = (sampler, lookup.coordinates.to_vec());
            for (axis, coordinate) in coordinates.iter_mut().enumerate().take(2) {
                if ycbcr.scale(part)[axis] > 1 {
                    [sampler.state.min_filter, sampler.state.mag_filter] = [self.chroma_filter; 2];
                    if self.cosited[axis] && self.chroma_filter == Filter::Linear {
                        *coordinate = b.add(*coordinate, b.div(0.5, b.to_float(luma.first_level(b).size(b, axis))));
                    }
                }
            }
            let color = Sampling::new(b, image, sampler, &Lookup { coordinates: &coordinates, ..*lookup }).sample();
            for (channel, source) in stored.iter_mut().zip(part.sources) {
                *channel = source.map_or(*channel, |source| color[source]);
            }
        }
        let bits = format.channels()[0].expect("every part has a channel").bits;
        self.convert(b, bits, self.swizzle.map(|from| luma.component(b, from, |channel| stored[channel])))
    }

    fn convert(self, b: &Builder, bits: u32, color @ [cr, y, cb, alpha]: Color) -> Color {
        let (largest, step) = (((1 << bits) - 1) as f32, (1 << (bits - 8)) as f32);
        let expand = |value: Value, zero: f32, span: f32| b.fma(value, largest / span, -zero / span);
        let y = if self.narrow_range { expand(y, 16.0 * step, 219.0 * step) } else { y };
        let [cr, cb] =
            [cr, cb].map(|it| expand(it, 128.0 * step, if self.narrow_range { 224.0 * step } else { largest }));
        // The shares of red and blue in luma.
        let (red, blue): (f32, f32) = match self.model {
            ColorModel::Rgb => return color,
            ColorModel::Ycbcr => return [cr, y, cb, alpha],
            ColorModel::Bt709 => (0.2126, 0.0722),
            ColorModel::Bt601 => (0.299, 0.114),
            ColorModel::Bt2020 => (0.2627, 0.0593),
        };
        let [to_red, to_blue] = [red, blue].map(|share| 2.0 * (1.0 - share));
        let green = 1.0 - red - blue;
        let without_red = b.fma(cr, -to_red * red / green, y);
        [b.fma(cr, to_red, y), b.fma(cb, -to_blue * blue / green, without_red), b.fma(cb, to_blue, y), alpha]
    }
}
