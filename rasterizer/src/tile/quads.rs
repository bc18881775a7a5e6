//! Packs the covered quads of many triangles into full batches for the fragment kernel.

use super::layout::TILE_PIXELS;
use crate::kernels::{Block, Quad};
use crate::stock::Stock;

#[derive(Default)]
pub struct Packer {
    quads: Stock<Quad>,
    /// The same quads, padded so that no batch has a sample twice.
    separated: Vec<Quad>,
    /// For each quad of the tile, the samples in the open batch.
    in_batch: Vec<u32>,
}

impl Packer {
    /// `batch` is a power of two. Padding repeats a real quad without its samples, so it has harmless inputs.
    pub fn pack(&mut self, blocks: &[Block], batch: usize, must_separate: bool) -> &[Quad] {
        self.quads.clear();
        let (out, mut count) = (self.quads.spare(blocks.len() * 4 + batch), 0);
        for block in blocks {
            for (quad, mask) in (0..).zip(quad_masks(block.mask)) {
                out[count] = Quad { triangle: block.triangle, mask, index: block.index * 4 + quad };
                count += usize::from(mask != 0);
            }
        }
        let Some(&last) = out[..count].last() else { return &[] };
        let padded = count.next_multiple_of(batch);
        out[count..padded].fill(Quad { mask: 0, ..last });
        self.quads.keep(padded);
        if must_separate { self.separate(count, batch) } else { &self.quads }
    }

    fn separate(&mut self, count: usize, batch: usize) -> &[Quad] {
        self.separated.clear();
        self.in_batch.resize(TILE_PIXELS / 4, 0);
        let mut rest = &self.quads[..count];
        while let Some(&first) = rest.first() {
            let is_free = |quad: &&Quad| {
                let taken = &mut self.in_batch[quad.index as usize];
                let is_free = *taken & quad.mask == 0;
                *taken |= quad.mask;
                is_free
            };
            let taken;
            (taken, rest) = rest.split_at(rest.iter().take(batch).take_while(is_free).count());
            taken.iter().for_each(|quad| self.in_batch[quad.index as usize] = 0);
            self.separated.extend((0..batch).map(|place| *taken.get(place).unwrap_or(&Quad { mask: 0, ..first })));
        }
        &self.separated
    }
}

/// Regroups a block's mask by quads.
#[inline]
fn quad_masks([low, high]: [u64; 2]) -> [u32; 4] {
    let low = transposed(low);
    if high == 0 { low } else { std::array::from_fn(|quad| low[quad] | transposed(high)[quad] << 16) }
}

/// Transposes four samples of four quads, each a group of four bits.
fn transposed(mut bits: u64) -> [u32; 4] {
    for (moving, distance) in [(0x0000_f0f0_0000_f0f0, 12), (0x0000_0000_ff00_ff00, 24)] {
        let difference = (bits ^ bits >> distance) & moving;
        bits ^= difference | difference << distance;
    }
    [0, 16, 32, 48].map(|shift| (bits >> shift) as u32 & 0xffff)
}
