//! How far a picture may be from its reference.

use std::str::FromStr;

use crate::Error;

/// Red, green, blue and alpha, where full intensity is 255 whatever the depth of the picture.
pub(super) type Levels = [f32; 4];

/// How far a picture may be from its reference. The default is not at all.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// A pixel is the same if red, green, blue and alpha are each within this many levels of 255.
    pub channels: [f32; 4],
    /// A pixel is also the same if it looks within this distance: in Oklab, where black is 100 from white, and about
    /// 2 is just noticeable.
    pub perceptual: Option<f32>,
    /// How many pixels may still differ.
    pub pixels: PixelLimit,
}

/// A number of pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PixelLimit {
    /// This many.
    Count(u64),
    /// This share of the picture.
    Percent(f64),
}

impl Default for PixelLimit {
    fn default() -> Self {
        Self::Count(0)
    }
}

impl PixelLimit {
    pub(super) fn allows(self, count: u64, total: u64) -> bool {
        match self {
            Self::Count(limit) => count <= limit,
            Self::Percent(percent) => count as f64 * 100.0 <= percent * total as f64,
        }
    }
}

/// Reads `20` or `0.5%`.
impl FromStr for PixelLimit {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let limit = match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().filter(|share| (0.0..=100.0).contains(share)).map(Self::Percent),
            None => text.parse().ok().map(Self::Count),
        };
        limit.ok_or_else(|| Error::new("expected a number of pixels such as 20, or a share such as 0.5%"))
    }
}

impl Tolerance {
    pub(super) fn accepts(&self, expected: Levels, actual: Levels, errors: Levels) -> bool {
        errors.iter().zip(self.channels).all(|(&error, limit)| error <= limit)
            || self.perceptual.is_some_and(|limit| {
                // Against both backgrounds, so that a change of alpha shows on every colour.
                [0.0, 1.0].into_iter().all(|grey| distance(oklab(expected, grey), oklab(actual, grey)) <= limit)
            })
    }
}

fn distance(a: [f32; 3], b: [f32; 3]) -> f32 {
    100.0 * a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

/// An sRGB colour over a grey background, in Björn Ottosson's Oklab.
fn oklab([red, green, blue, alpha]: Levels, background: f32) -> [f32; 3] {
    const TO_CONES: [[f32; 3]; 3] = [
        [0.412_221_5, 0.536_332_5, 0.051_446],
        [0.211_903_5, 0.680_699_5, 0.107_397],
        [0.088_302_5, 0.281_718_8, 0.629_978_7],
    ];
    const TO_LAB: [[f32; 3]; 3] = [
        [0.210_454_3, 0.793_617_8, -0.004_072],
        [1.977_998_5, -2.428_592_2, 0.450_593_7],
        [0.025_904, 0.782_771_8, -0.808_675_8],
    ];
    let times = |matrix: [[f32; 3]; 3], [x, y, z]: [f32; 3]| matrix.map(|[a, b, c]| a * x + b * y + c * z);
    let alpha = alpha / 255.0;
    let linear = [red, green, blue].map(|level| match level / 255.0 * alpha + background * (1.0 - alpha) {
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    });
    times(TO_LAB, times(TO_CONES, linear).map(f32::cbrt))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_have_the_coordinates_that_css_gives() {
        for (colour, lab) in [
            ([255.0, 255.0, 255.0, 255.0], [1.0, 0.0, 0.0]),
            ([255.0, 0.0, 0.0, 255.0], [0.628, 0.2249, 0.1258]),
            ([0.0, 0.0, 255.0, 255.0], [0.452, -0.0325, -0.3115]),
        ] {
            assert!(distance(oklab(colour, 0.0), lab) < 0.05, "{colour:?}");
        }
    }
}
