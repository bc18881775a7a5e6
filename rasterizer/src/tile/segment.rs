//! The geometry that is in flight, seen from the tiles.

use std::ops::Range;

use super::layout::{Attachments, Grid, TILE_SIZE};
use super::target::{Target, Visit};
use crate::geometry::{Chunk, Entry};
use crate::{Draw, Pass, Rect};

pub struct Segment<'a> {
    pub pass: &'a Pass,
    pub draws: &'a [Draw<'a>],
    pub targets: &'a [Target],
    /// The colour attachments that the pass has.
    pub colors: Attachments,
    grid: Grid,
    is_last: bool,
    /// Every chunk's bins, by tile and then in order.
    bins: Vec<Option<(&'a Chunk, &'a [Entry])>>,
    /// For each tile, where its bins end.
    ends: Vec<usize>,
}

/// One tile's share of a segment.
pub struct Tile {
    pub origin: [i32; 2],
    pub visit: Visit,
    bins: Range<usize>,
}

impl<'a> Segment<'a> {
    pub fn new(
        pass: &'a Pass,
        draws: &'a [Draw<'a>],
        targets: &'a [Target],
        grid: Grid,
        chunks: &'a [Chunk],
        is_last: bool,
    ) -> Self {
        let all_bins = || chunks.iter().flat_map(|chunk| chunk.bins.iter().map(move |bin| (chunk, bin)));
        let (mut ends, mut total) = (vec![0; grid.len()], 0);
        all_bins().for_each(|(_, bin)| ends[bin.tile as usize] += 1);
        ends.iter_mut().for_each(|count| total += std::mem::replace(count, total));
        let mut bins = vec![None; total];
        for (chunk, bin) in all_bins() {
            let end = &mut ends[bin.tile as usize];
            bins[*end] = Some((chunk, &chunk.entries[bin.entries.start as usize..bin.entries.end as usize]));
            *end += 1;
        }
        let ids = targets.iter().map(|target| target.id).filter(|&id| Attachments::COLORS.contains(id));
        Self {
            pass,
            draws,
            targets,
            colors: ids.fold(Attachments::NONE, |all, id| all | id),
            grid,
            is_last,
            bins,
            ends,
        }
    }

    /// The tiles that have work to do. `is_begun` remembers which ones earlier segments have visited.
    pub fn tiles(&self, is_begun: &mut [bool]) -> Vec<Tile> {
        let tile = |(number, is_begun): (usize, &mut bool)| {
            let bins = number.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[number];
            let (is_first, is_last, has_triangles) = (!*is_begun, self.is_last, !bins.is_empty());
            (has_triangles || (is_last && self.targets.iter().any(|target| target.needs_visit(is_first)))).then(|| {
                *is_begun = true;
                let (layer, origin) = self.grid.place(number);
                let area = self.pass.area.intersect(Rect::new(origin, [TILE_SIZE as u32; 2]));
                Tile { origin, visit: Visit { layer, area, is_first, is_last, has_triangles }, bins }
            })
        };
        is_begun.iter_mut().enumerate().filter_map(tile).collect()
    }

    /// The tile's triangles in order, in runs that share a chunk and a route.
    pub fn runs(&self, tile: &Tile) -> impl Iterator<Item = (&'a Chunk, &'a [Entry])> {
        let bins = self.bins[tile.bins.clone()].iter().flatten();
        bins.flat_map(|&(chunk, entries)| entries.chunk_by(|a, b| a.route == b.route).map(move |run| (chunk, run)))
    }
}
