//! Where things are: tiles in the render area, planes in a tile's memory, and pixels in a plane.
//!
//! A plane holds one 32-bit word of one sample of one attachment. Its pixels are grouped into quads of 2×2, and its
//! quads into blocks of 4×4, so that a quad and a block are each contiguous.

use std::ops::{BitOr, BitOrAssign};

use glam::IVec2;

use crate::{MAX_COLOR_ATTACHMENTS, Rect};

pub const TILE_SIZE: i32 = 64;
pub const BLOCK_SIZE: i32 = 4;
pub const TILE_PIXELS: usize = (TILE_SIZE * TILE_SIZE) as usize;
pub const BLOCK_PIXELS: usize = (BLOCK_SIZE * BLOCK_SIZE) as usize;
pub const TILE_BLOCKS: usize = TILE_PIXELS / BLOCK_PIXELS;
/// The padding keeps one pixel's planes in different cache sets.
pub const PLANE_BYTES: usize = TILE_PIXELS * 4 + 256;

pub fn pixel_in_block(lane: usize) -> [usize; 2] {
    [(lane >> 1 & 2) | (lane & 1), (lane >> 2 & 2) | (lane >> 1 & 1)]
}

/// A set of a pass's attachments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attachments(u16);

impl Attachments {
    pub const NONE: Self = Self(0);
    pub const COLORS: Self = Self((1 << MAX_COLOR_ATTACHMENTS) - 1);
    pub const DEPTH: Self = Self(1 << MAX_COLOR_ATTACHMENTS);
    pub const STENCIL: Self = Self(2 << MAX_COLOR_ATTACHMENTS);

    pub fn color(index: usize) -> Self {
        Self(1 << index)
    }

    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }
}

impl BitOr for Attachments {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Attachments {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The planes of one attachment. Each has room for four words, so that their place does not depend on any format.
#[derive(Clone, Copy, Debug)]
pub struct Planes {
    first: usize,
    samples: usize,
}

impl Planes {
    pub fn new(attachment: Attachments, samples: u32) -> Self {
        Self { first: attachment.0.trailing_zeros() as usize * 4 * samples as usize, samples: samples as usize }
    }

    /// How many planes a tile has.
    pub fn count(samples: u32) -> usize {
        Self::new(Attachments::STENCIL, samples).index(1, 0)
    }

    pub fn index(self, word: usize, sample: usize) -> usize {
        self.first + word * self.samples + sample
    }
}

/// The tiles that a render area touches, numbered by layers and rows. Tiles are aligned in the surface, not in the area.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grid {
    first: IVec2,
    size: IVec2,
    layers: u32,
}

impl Grid {
    pub fn new(area: Rect, layers: u32) -> Self {
        if area.is_empty() {
            return Self::default();
        }
        let first = Self::tile_of(area.min.into());
        Self { first, size: Self::tile_of(IVec2::from(area.max) - 1) + 1 - first, layers }
    }

    pub fn tile_of(pixel: IVec2) -> IVec2 {
        pixel >> TILE_SIZE.ilog2()
    }

    pub fn len(self) -> usize {
        self.size.element_product() as usize * self.layers as usize
    }

    pub fn number(self, layer: u32, tile: IVec2) -> u32 {
        ((layer as i32 * self.size.y + tile.y - self.first.y) * self.size.x + tile.x - self.first.x) as u32
    }

    /// The layer of a tile, and its first pixel.
    pub fn place(self, number: usize) -> (u32, [i32; 2]) {
        let (row, column) = (number as i32 / self.size.x, number as i32 % self.size.x);
        ((row / self.size.y) as u32, ((self.first + IVec2::new(column, row % self.size.y)) * TILE_SIZE).into())
    }
}
