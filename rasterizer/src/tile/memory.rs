//! A tile's planes, and the copies between them and linear surfaces.

use super::layout::{BLOCK_PIXELS, BLOCK_SIZE, PLANE_BYTES, Planes, TILE_PIXELS, TILE_SIZE};
use crate::prefetch::prefetch;
use crate::{Rect, Surface};

const ROW: usize = TILE_SIZE as usize;
/// The words of a row of blocks.
const BAND: usize = ROW * BLOCK_SIZE as usize;

/// The rows of a tile are too short for the hardware's prefetcher.
const ROWS_AHEAD: i32 = 4;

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

    /// The rows of blocks that hold row `y` of each word.
    #[inline]
    fn bands<const WORDS: usize>(&mut self, planes: Planes, sample: usize, y: usize) -> [&mut [u32; BAND]; WORDS] {
        let first = self.start + planes.index(0, sample) * PLANE_BYTES / 4 + y % ROW / BLOCK_SIZE as usize * BAND;
        let mut words = self.words[first..].chunks_mut((planes.index(1, 0) - planes.index(0, 0)) * PLANE_BYTES / 4);
        std::array::from_fn(|_| words.next().and_then(|it| it.first_chunk_mut()).expect("the planes are reserved"))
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
        let mut partial = [[0; BYTES]; ROW];
        for (y, row) in (area.min[1] as usize..).zip(rows) {
            let texels = row.as_chunks::<BYTES>().0;
            let texels = texels.try_into().unwrap_or_else(|_| {
                partial[area.min[0] as usize % ROW..][..texels.len()].copy_from_slice(texels);
                &partial
            });
            let mut bands = self.bands::<WORDS>(planes, sample, y);
            for_each_pixel(y, |x, place| {
                for (word, band) in bands.iter_mut().enumerate() {
                    let mut bytes = [0; 4];
                    bytes[..BYTES / WORDS].copy_from_slice(&texels[x][word * 4..][..BYTES / WORDS]);
                    band[place] = u32::from_le_bytes(bytes);
                }
            });
        }
    }

    fn store_rows<'a, const BYTES: usize, const WORDS: usize>(
        &mut self,
        planes: Planes,
        sample: usize,
        area: Rect,
        rows: impl Iterator<Item = &'a mut [u8]>,
    ) {
        let mut partial = [[0; BYTES]; ROW];
        for (y, row) in (area.min[1] as usize..).zip(rows) {
            let (texels, bands) = (row.as_chunks_mut::<BYTES>().0, self.bands::<WORDS>(planes, sample, y));
            match texels.try_into() {
                Ok(whole) => gather_row(&bands, y, whole),
                Err(_) => {
                    gather_row(&bands, y, &mut partial);
                    texels.copy_from_slice(&partial[area.min[0] as usize % ROW..][..texels.len()]);
                }
            }
        }
    }
}

/// Gives the x of each pixel of a row, and its place in its band.
#[inline(always)]
fn for_each_pixel(y: usize, mut visit: impl FnMut(usize, usize)) {
    for block in 0..ROW / 4 {
        let first = block * BLOCK_PIXELS + (y & 2) * 4 + (y & 1) * 2;
        (0..4).for_each(|x| visit(block * 4 + x, first + (x & 2) * 2 + (x & 1)));
    }
}

/// Kept apart, so that the compiler knows that the two sides do not overlap.
#[inline(never)]
fn gather_row<const BYTES: usize, const WORDS: usize>(
    bands: &[&mut [u32; BAND]; WORDS],
    y: usize,
    texels: &mut [[u8; BYTES]; ROW],
) {
    for_each_pixel(y, |x, place| {
        for (word, band) in bands.iter().enumerate() {
            texels[x][word * 4..][..BYTES / WORDS].copy_from_slice(&band[place].to_le_bytes()[..BYTES / WORDS]);
        }
    });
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
    let row = move |y: i32| (first + y as u64 * pitch) as *mut u8;
    (area.min[1]..area.max[1].min(area.min[1] + ROWS_AHEAD)).for_each(|y| prefetch(row(y), len));
    (area.min[1]..area.max[1]).map(move |y| {
        if y + ROWS_AHEAD < area.max[1] {
            prefetch(row(y + ROWS_AHEAD), len);
        }
        // SAFETY: the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(row(y), len) }
    })
}
