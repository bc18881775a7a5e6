//! Packs the covered quads of many triangles into full batches for the fragment kernel.

use super::layout::{BLOCK_PIXELS, BLOCK_SIZE, TILE_BLOCKS, TILE_SIZE};
use crate::kernels::{Block, Quad};
use crate::samples::PIXEL;
use crate::stock::Stock;

pub struct Packer {
    quads: Stock<Quad>,
    /// For each block of the tile: the last batch that it was in, and its samples there.
    seen: Box<[(u64, u128); TILE_BLOCKS]>,
    /// How many quads earlier calls have packed, and more, so that a batch's number never comes again.
    total: u64,
}

impl Default for Packer {
    fn default() -> Self {
        Self { quads: Stock::default(), seen: Box::new([(0, 0); _]), total: 1 << 8 }
    }
}

impl Packer {
    /// `batch` is a power of two. With `separates`, no batch gets the same sample twice.
    #[inline(never)]
    pub fn pack(&mut self, blocks: &[Block], samples: u32, batch: usize, separates: bool) -> &[Quad] {
        self.quads.clear();
        let out = self.quads.spare(blocks.len() * (4 + if separates { batch } else { 0 }) + batch);
        let (whole, whole_quad) = (Block::whole(samples), u32::MAX >> (32 - 4 * samples));
        let (total, mut count) = (self.total, 0);
        let batch_of = |quad: usize| (total + quad as u64) & !(batch as u64 - 1);
        for block in blocks {
            let (mask, seen) = (block.samples(), &mut self.seen[block.index as usize % TILE_BLOCKS]);
            if mask == 0 {
                continue;
            }
            let earlier = if separates && seen.0 == batch_of(count) { seen.1 } else { 0 };
            if earlier & mask != 0 {
                count = pad(out, count, batch);
            }
            if mask == whole {
                out[count..count + 4].copy_from_slice(&quads(block, [whole_quad; 4]));
                count += 4;
            } else {
                for quad in quads(block, quad_masks(block.mask)) {
                    out[count] = quad;
                    count += usize::from(quad.mask != 0);
                }
            }
            if separates {
                *seen = (batch_of(count - 1), earlier | mask);
            }
        }
        count = pad(out, count, batch);
        self.total += count.next_multiple_of(1 << 8) as u64;
        self.quads.keep(count);
        &self.quads
    }
}

/// Fills the open batch with the last quad, without its samples, so that the idle lanes have harmless inputs.
fn pad(quads: &mut [Quad], count: usize, batch: usize) -> usize {
    let padded = (count + batch - 1) & !(batch - 1);
    (count..padded).for_each(|place| quads[place] = Quad { mask: 0, ..quads[count - 1] });
    padded
}

#[inline(always)]
fn quads(block: &Block, masks: [u32; 4]) -> [Quad; 4] {
    let per_row = (TILE_SIZE / BLOCK_SIZE) as u32;
    let corner = ((block.index % per_row) | (block.index / per_row) << 16) * (BLOCK_SIZE * PIXEL) as u32;
    let quad = |number: u32| Quad {
        triangle: block.triangle,
        mask: masks[number as usize],
        offset: (block.index * BLOCK_PIXELS as u32 + number * 4) * 4,
        corner: corner + ((number % 2) | (number / 2) << 16) * 2 * PIXEL as u32,
    };
    [quad(0), quad(1), quad(2), quad(3)]
}

/// Regroups a block's mask by quads.
#[inline(always)]
fn quad_masks([low, high]: [u64; 2]) -> [u32; 4] {
    let (low, high) = (transposed(low), if high == 0 { 0 } else { transposed(high) });
    let mask = |quad: u32| (low >> (16 * quad)) as u32 & 0xffff | ((high >> (16 * quad)) as u32) << 16;
    [mask(0), mask(1), mask(2), mask(3)]
}

/// Transposes four samples of four quads, each a group of four bits.
#[inline(always)]
fn transposed(mut bits: u64) -> u64 {
    for (moving, distance) in [(0x0000_f0f0_0000_f0f0, 12), (0x0000_0000_ff00_ff00, 24)] {
        let difference = (bits ^ bits >> distance) & moving;
        bits ^= difference | difference << distance;
    }
    bits
}
