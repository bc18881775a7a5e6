//! Sorts a job's triangles by the tiles that they touch, keeping their order within each.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use glam::IVec2;

use crate::prefetch::prefetch;
use crate::samples::PIXEL;
use crate::stock::Stock;
use crate::tile::{Grid, TILE_SIZE};
use crate::{MAX_VIEWPORTS, Rect};

/// One triangle in one tile.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Entry {
    /// In bytes.
    pub triangle: u32,
    /// The first and the last pixel of the tile that it may draw.
    pub bounds: [[u8; 2]; 2],
    pub route: Route,
}

/// A draw of the pass, and one of its viewports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Route(u32);

impl Route {
    pub fn new(draw: usize, viewport: usize) -> Self {
        Self((draw * MAX_VIEWPORTS + viewport) as u32)
    }

    pub fn draw(self) -> usize {
        self.0 as usize / MAX_VIEWPORTS
    }

    pub fn viewport(self) -> usize {
        self.0 as usize % MAX_VIEWPORTS
    }
}

/// The entries of one job in one tile.
#[derive(Clone, Debug)]
pub struct Bin {
    pub tile: u32,
    pub entries: Range<u32>,
}

#[derive(Default)]
pub struct Binner {
    grid: Grid,
    /// Where triangles go until further notice.
    pub route: Route,
    pub layer: u32,
    unsorted: Vec<(u32, Entry)>,
    /// For each tile. All zero between jobs.
    counts: Vec<u32>,
}

impl Binner {
    pub fn begin(&mut self, grid: Grid) {
        self.grid = grid;
        self.unsorted.clear();
        self.counts.resize(grid.len(), 0);
    }

    #[inline(always)]
    pub fn add(&mut self, triangle: u32, corners: [IVec2; 3], bounds: Rect) {
        let (first, last) = (IVec2::from(bounds.min), IVec2::from(bounds.max) - 1);
        if Grid::tile_of(first) == Grid::tile_of(last) {
            self.push(triangle, first, last);
        } else {
            self.add_large(triangle, corners, first, last);
        }
    }

    #[inline(never)]
    fn add_large(&mut self, triangle: u32, corners: [IVec2; 3], first: IVec2, last: IVec2) {
        let (first_tile, last_tile) = (Grid::tile_of(first), Grid::tile_of(last));
        // A triangle touches every tile of a single row or column.
        let is_narrow = first_tile.cmpeq(last_tile).any();
        for y in first_tile.y..last_tile.y + 1 {
            for x in first_tile.x..last_tile.x + 1 {
                let origin = IVec2::new(x, y) * TILE_SIZE;
                let (first, last) = (first.max(origin), last.min(origin + TILE_SIZE - 1));
                if is_narrow || touches(corners, first * PIXEL, (last + 1) * PIXEL) {
                    self.push(triangle, first, last);
                }
            }
        }
    }

    #[inline(always)]
    fn push(&mut self, triangle: u32, first: IVec2, last: IVec2) {
        let in_tile = |pixel: IVec2| (pixel & (TILE_SIZE - 1)).as_u8vec2().into();
        let bounds = [in_tile(first), in_tile(last)];
        self.unsorted
            .push((self.grid.number(self.layer, Grid::tile_of(first)), Entry { triangle, bounds, route: self.route }));
    }

    /// A counting sort that visits only the tiles in use.
    pub fn finish(&mut self, entries: &mut Stock<Entry>, bins: &mut Vec<Bin>) {
        let runs = || self.unsorted.chunk_by(|a, b| a.0 == b.0).map(|run| (run[0].0, run));
        for (tile, run) in runs() {
            if self.counts[tile as usize] == 0 {
                bins.push(Bin { tile, entries: 0..0 });
            }
            self.counts[tile as usize] += run.len() as u32;
        }
        let mut end = 0;
        for bin in bins.iter_mut() {
            let count = std::mem::replace(&mut self.counts[bin.tile as usize], end);
            bin.entries = end..end + count;
            end += count;
        }
        entries.append(self.unsorted.len(), 1);
        let entries = &mut entries[..];
        prefetch(entries.as_ptr(), size_of_val(entries));
        for (tile, run) in runs() {
            let next = &mut self.counts[tile as usize];
            entries[*next as usize..].iter_mut().zip(run).for_each(|(place, (_, entry))| *place = *entry);
            *next += run.len() as u32;
        }
        bins.iter().for_each(|bin| self.counts[bin.tile as usize] = 0);
    }
}

/// False if one edge of the clockwise triangle has the whole box outside it.
fn touches(corners: [IVec2; 3], min: IVec2, max: IVec2) -> bool {
    (0..3).all(|from| {
        let inward = (corners[(from + 1) % 3] - corners[from]).perp();
        let innermost = IVec2::select(inward.cmpgt(IVec2::ZERO), max, min);
        inward.as_i64vec2().dot((innermost - corners[from]).as_i64vec2()) >= 0
    })
}
