//! A tile's planes, and the copies between them and linear surfaces.

use super::layout::{BLOCK_PIXELS, BLOCK_SIZE, PLANE_BYTES, Planes, TILE_PIXELS, TILE_SIZE};
use crate::{Rect, Surface};

type Row = [u32; TILE_SIZE as usize];

#[derive(Default)]
pub struct TileMemory {
    /// Freshly zeroed pages cost nothing until an attachment uses them.
    words: Vec<u32>,
    /// The first word that starts a cache line.
    start: usize,
}

/// Calls a function that is generic over the bytes of a texel and its words.
macro_rules! by_texel_size {
    ($surface:expr, $($function:ident).+($($argument:expr),*)) => {
        match $surface.format.bytes() {
            1 => $($function).+::<1, 1>($($argument),*),
            2 => $($function).+::<2, 1>($($argument),*),
            4 => $($function).+::<4, 1>($($argument),*),
            8 => $($function).+::<8, 2>($($argument),*),
            _ => $($function).+::<16, 4>($($argument),*),
        }
    };
}

impl TileMemory {
    pub fn reserve(&mut self, samples: u32) {
        let len = (Planes::count(samples) * PLANE_BYTES + 64) / 4;
        if self.words.len() < len {
            self.words = vec![0; len];
            self.start = self.words.as_ptr().align_offset(64);
        }
    }

    pub fn address(&mut self, plane: usize) -> u64 {
        self.words[self.start + plane * PLANE_BYTES / 4..].as_mut_ptr() as u64
    }

    fn plane(&mut self, plane: usize) -> &mut [u32] {
        &mut self.words[self.start + plane * PLANE_BYTES / 4..][..TILE_PIXELS]
    }

    pub fn fill(&mut self, planes: Planes, samples: u32, texel: &[u32]) {
        for (word, &value) in texel.iter().enumerate() {
            (0..samples as usize).for_each(|sample| self.plane(planes.index(word, sample)).fill(value));
        }
    }

    /// The pairs of words that make a row of a plane: two in each block.
    fn pairs(&mut self, plane: usize, y: i32) -> impl Iterator<Item = [&mut [u32; 2]; 2]> {
        let (y, blocks_per_row) = ((y % TILE_SIZE) as usize, (TILE_SIZE / BLOCK_SIZE) as usize);
        let blocks =
            &mut self.plane(plane).as_chunks_mut::<BLOCK_PIXELS>().0[y / 4 * blocks_per_row..][..blocks_per_row];
        blocks.iter_mut().map(move |block| {
            let (left, right) = block[(y & 2) * 4..].split_at_mut(4);
            [left, right].map(|quad| &mut quad.as_chunks_mut().0[y & 1])
        })
    }

    /// # Safety
    /// `area` lies in one tile and in the surface, where nothing else uses it.
    pub unsafe fn load(&mut self, planes: Planes, samples: u32, surface: &Surface, area: Rect) {
        for sample in 0..samples as usize {
            // SAFETY: the caller's promise.
            let rows = unsafe { rows(surface, sample, area) };
            by_texel_size!(surface, self.load_rows(planes, sample, area, rows));
        }
    }

    /// # Safety
    /// As for [`Self::load`].
    pub unsafe fn store(&mut self, planes: Planes, samples: u32, surface: &Surface, area: Rect) {
        for sample in 0..samples as usize {
            // SAFETY: the caller's promise.
            let rows = unsafe { rows(surface, sample, area) };
            by_texel_size!(surface, self.store_rows(planes, sample, area, rows));
        }
    }

    fn load_rows<'a, const BYTES: usize, const WORDS: usize>(
        &mut self,
        planes: Planes,
        sample: usize,
        area: Rect,
        rows: impl Iterator<Item = &'a mut [u8]>,
    ) {
        let mut words: [Row; WORDS] = [[0; _]; _];
        for (y, row) in (area.min[1]..).zip(rows) {
            for (x, texel) in ((area.min[0] % TILE_SIZE) as usize..TILE_SIZE as usize).zip(row.as_chunks::<BYTES>().0) {
                for (word, part) in words.iter_mut().zip(texel.chunks(4)) {
                    let mut bytes = [0; 4];
                    bytes[..part.len()].copy_from_slice(part);
                    word[x] = u32::from_le_bytes(bytes);
                }
            }
            for (word, row) in words.iter().enumerate() {
                for ([left, right], &[a, b, c, d]) in self.pairs(planes.index(word, sample), y).zip(row.as_chunks().0) {
                    (*left, *right) = ([a, b], [c, d]);
                }
            }
        }
    }

    fn store_rows<'a, const BYTES: usize, const WORDS: usize>(
        &mut self,
        planes: Planes,
        sample: usize,
        area: Rect,
        rows: impl Iterator<Item = &'a mut [u8]>,
    ) {
        let mut words: [Row; WORDS] = [[0; _]; _];
        for (y, row) in (area.min[1]..).zip(rows) {
            for (word, row) in words.iter_mut().enumerate() {
                for ([&mut [a, b], &mut [c, d]], out) in
                    self.pairs(planes.index(word, sample), y).zip(row.as_chunks_mut().0)
                {
                    *out = [a, b, c, d];
                }
            }
            for (x, texel) in
                ((area.min[0] % TILE_SIZE) as usize..TILE_SIZE as usize).zip(row.as_chunks_mut::<BYTES>().0)
            {
                for (word, part) in words.iter().zip(texel.chunks_mut(4)) {
                    part.copy_from_slice(&word[x].to_le_bytes()[..part.len()]);
                }
            }
        }
    }
}

/// Sets every sample in `area` to one texel, without going through a tile.
///
/// # Safety
/// As for [`TileMemory::load`].
pub unsafe fn fill_surface(samples: u32, surface: &Surface, area: Rect, texel: &[u32]) {
    fn fill_row<const BYTES: usize, const WORDS: usize>(row: &mut [u8], texel: &[u32]) {
        let bytes = bytemuck::cast_slice(&texel[..WORDS]).first_chunk().expect("the words hold the bytes");
        row.as_chunks_mut::<BYTES>().0.fill(*bytes);
    }
    for sample in 0..samples as usize {
        // SAFETY: the caller's promise.
        unsafe { rows(surface, sample, area) }.for_each(|row| by_texel_size!(surface, fill_row(row, texel)));
    }
}

/// # Safety
/// `area` lies in the surface, and nothing else uses it while the rows live.
unsafe fn rows<'a>(surface: &Surface, sample: usize, area: Rect) -> impl Iterator<Item = &'a mut [u8]> {
    let texel = u64::from(surface.format.bytes());
    let first = surface.address + sample as u64 * surface.sample_pitch + area.min[0] as u64 * texel;
    let (pitch, len) = (surface.row_pitch, (area.max[0] - area.min[0]) as usize * texel as usize);
    // SAFETY: the caller's promise.
    (area.min[1]..area.max[1])
        .map(move |y| unsafe { std::slice::from_raw_parts_mut((first + y as u64 * pitch) as _, len) })
}
