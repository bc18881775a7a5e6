//! Formats that keep luma and chroma apart, or at different resolutions. Each is a few plain images.

use super::{Aspect, Aspects, Description, Format};

/// A plain image that holds some of the channels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Part {
    pub aspect: Aspect,
    pub format: Format,
    /// Which of its channels are red (Cr), green (luma) and blue (Cb).
    pub sources: [Option<usize>; 3],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ycbcr {
    /// Luma comes first.
    parts: [Option<Part>; 3],
    /// How many texels share one chroma sample, along x and y.
    pub subsampling: [u32; 2],
}

pub(super) const S420: [u32; 2] = [2, 2];
pub(super) const S422: [u32; 2] = [2, 1];
pub(super) const S444: [u32; 2] = [1, 1];

const fn part(aspect: Aspect, format: Format, sources: [Option<usize>; 3]) -> Option<Part> {
    Some(Part { aspect, format, sources })
}

pub(super) const fn three_planes(format: Format, subsampling: [u32; 2]) -> Description {
    let parts = [
        part(Aspect::Plane0, format, [None, Some(0), None]),
        part(Aspect::Plane1, format, [None, None, Some(0)]),
        part(Aspect::Plane2, format, [Some(0), None, None]),
    ];
    describe(Aspects::PLANE_0.union(Aspects::PLANE_1).union(Aspects::PLANE_2), format, Ycbcr { parts, subsampling })
}

pub(super) const fn two_planes(luma: Format, chroma: Format, subsampling: [u32; 2]) -> Description {
    let parts = [
        part(Aspect::Plane0, luma, [None, Some(0), None]),
        part(Aspect::Plane1, chroma, [Some(1), None, Some(0)]),
        None,
    ];
    describe(Aspects::PLANE_0.union(Aspects::PLANE_1), luma, Ycbcr { parts, subsampling })
}

/// One plane, which is read as `half` for luma and as `pair` for chroma. `luma` is its channel in a half.
pub(super) const fn pairs(half: Format, pair: Format, luma: usize) -> Description {
    let parts = [
        part(Aspect::Color, half, [None, Some(luma), None]),
        part(Aspect::Color, pair, [Some(3 - luma), None, Some(1 - luma)]),
        None,
    ];
    describe(Aspects::COLOR, pair, Ycbcr { parts, subsampling: S422 })
}

const fn describe(aspects: Aspects, like: Format, ycbcr: Ycbcr) -> Description {
    Description { aspects, ycbcr: Some(ycbcr), ..*like.plain_description() }
}

impl Ycbcr {
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.parts.iter().flatten().copied()
    }

    /// The part whose texels are those that an aspect stores.
    pub fn stored(&self, aspect: Aspect) -> Option<Part> {
        self.parts().filter(|part| part.aspect == aspect).last()
    }

    /// How many texels of the image one of this part's covers.
    pub fn scale(&self, part: Part) -> [u32; 2] {
        if part.sources[1].is_some() { [1; 2] } else { self.subsampling }
    }
}
