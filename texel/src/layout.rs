//! Where an image's texels lie in its memory.

use crate::{Aspect, Format};

/// The most mip levels that an image can have.
pub const MAX_LEVELS: usize = 16;

/// The largest image in bytes: generated code addresses texels with 32-bit offsets.
pub const MAX_IMAGE_BYTES: u64 = 1 << 31;

const CACHE_LINE: u64 = 64;

/// An image's shape. Memory holds planes (depth and stencil, or luma and chroma), made of levels, made of slices (array layers, or the
/// depth slices of a 3D image), made of one 2D array of texels for each sample. A compressed image has a plane of
/// blocks, and then one of the texels that they stand for, which [`Self::decompress`] keeps up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageLayout {
    pub format: Format,
    pub extent: [u32; 3],
    pub levels: u32,
    pub layers: u32,
    pub samples: u32,
}

/// One level of one plane. Offsets and pitches are in bytes, and offsets count from the start of the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LevelLayout {
    /// The plane's single-aspect format.
    pub format: Format,
    /// In blocks, for a compressed image.
    pub extent: [u32; 3],
    /// Array layers times depth.
    pub slices: u32,
    pub offset: u64,
    pub row_pitch: u64,
    pub sample_pitch: u64,
    pub slice_pitch: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Plane {
    Stored(Aspect),
    Decoded,
}

impl ImageLayout {
    /// The alignment that an image's memory should have.
    pub const ALIGNMENT: u64 = CACHE_LINE;

    /// The bytes that the image needs. They end with a spare line, since the sampler loads texels in pairs even
    /// from a level that is one texel wide.
    pub fn size(&self) -> u64 {
        self.all_levels().last().map_or(0, |(_, level)| level.offset + level.size()) + CACHE_LINE
    }

    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| (size >> level).max(1))
    }

    /// # Panics
    /// If the image lacks the aspect or the level.
    pub fn level(&self, aspect: Aspect, level: u32) -> LevelLayout {
        self.plane_level(Plane::Stored(aspect), level)
    }

    pub(crate) fn plane_level(&self, plane: Plane, level: u32) -> LevelLayout {
        self.plane_levels(plane).nth(level as usize).expect("the image has this aspect and level")
    }

    pub(crate) fn plane_levels(&self, wanted: Plane) -> impl Iterator<Item = LevelLayout> {
        self.all_levels().filter(move |(plane, _)| *plane == wanted).map(|(_, level)| level)
    }

    fn all_levels(&self) -> impl Iterator<Item = (Plane, LevelLayout)> {
        let stored = |aspect| Some((Plane::Stored(aspect), self.format.plane(aspect)?));
        let decoded = self.format.compression().map(|(_, format)| (Plane::Decoded, format));
        let planes = self.format.aspects().each().filter_map(stored).chain(decoded);
        let levels = planes.flat_map(|(plane, format)| (0..self.levels).map(move |level| (plane, format, level)));
        levels.scan(0, |offset, (plane, format, level)| {
            let block = if let Plane::Stored(aspect) = plane { self.format.stored_extent(aspect) } else { [1; 3] };
            let extent = std::array::from_fn(|axis| self.level_extent(level)[axis].div_ceil(block[axis]));
            let row_pitch = row_pitch(extent, format);
            let sample_pitch = row_pitch * u64::from(extent[1]);
            let slice_pitch = sample_pitch * u64::from(self.samples);
            let slices = self.layers * extent[2];
            let level = LevelLayout { format, extent, slices, offset: *offset, row_pitch, sample_pitch, slice_pitch };
            *offset += level.size().next_multiple_of(CACHE_LINE);
            Some((plane, level))
        })
    }
}

/// Rows whose distance is a multiple of a large power of two would compete for the same few cache sets. Slightly
/// wider rows get the same pitch, since Vulkan lets no image need more memory than a larger one.
fn row_pitch([width, height, _]: [u32; 3], format: Format) -> u64 {
    let tight = (u64::from(width) * u64::from(format.bytes())).next_multiple_of(4);
    if height > 1 && tight >= 512 { tight.max(tight / 512 * 512 + CACHE_LINE) } else { tight }
}

impl LevelLayout {
    pub fn size(&self) -> u64 {
        self.slice_pitch * u64::from(self.slices)
    }

    /// The offset of a texel. `slice` is the array layer or the depth coordinate.
    pub fn texel_offset(&self, [x, y, slice]: [u32; 3], sample: u32) -> u64 {
        self.offset
            + u64::from(slice) * self.slice_pitch
            + u64::from(sample) * self.sample_pitch
            + u64::from(y) * self.row_pitch
            + u64::from(x) * u64::from(self.format.bytes())
    }
}
