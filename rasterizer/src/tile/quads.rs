//! Packs the covered quads of many triangles into full batches for the fragment kernel.

use super::layout::{BLOCK_PIXELS, BLOCK_SIZE, TILE_SIZE};
use crate::kernels::{Block, Quad};
use crate::samples::PIXEL;
use crate::stock::Stock;

#[derive(Default)]
pub struct Packer(Stock<Quad>);

impl Packer {
    /// `batch` is a power of two. With `separates`, no batch gets the same sample twice.
    #[inline(never)]
    pub fn pack(&mut self, blocks: &[Block], samples: u32, batch: usize, separates: bool) -> &[Quad] {
        let out = self.0.spare(blocks.len() * (4 + if separates { batch } else { 0 }) + batch);
        let (whole, whole_quad) = (Block::whole(samples), u32::MAX >> (32 - 4 * samples));
        let (mut count, mut checked) = (0, if separates { 0 } else { usize::MAX / 2 });
        for block in blocks {
            let places = &mut out[count..count + 4];
            if block.samples() == whole {
                (0..4).for_each(|number| places[number] = quad(block, number, whole_quad));
                count += 4;
            } else {
                let (masks, mut used) = (quad_masks(block.mask), 0);
                for (number, mask) in masks.into_iter().enumerate() {
                    places[used & 3] = quad(block, number, mask);
                    used += usize::from(mask != 0);
                }
                count += used;
            }
            while count >= checked + batch {
                (count, checked) = (separate(out, checked, count, batch), checked + batch);
            }
        }
        while count > checked {
            (count, checked) = (separate(out, checked, count, batch), checked + batch);
        }
        let count = pad(out, count, batch);
        &out[..count]
    }
}

/// Ends the batch at `start` early if it has a sample twice, and gives the new number of quads.
#[inline(always)]
fn separate(quads: &mut [Quad], start: usize, count: usize, batch: usize) -> usize {
    let is_one_triangle = quads[start].triangle == quads[count.min(start + batch) - 1].triangle;
    if is_one_triangle { count } else { separate_triangles(quads, start, count, batch) }
}

#[inline(never)]
fn separate_triangles(quads: &mut [Quad], start: usize, count: usize, batch: usize) -> usize {
    let open = &quads[start..count.min(start + batch)];
    let overlaps = |a: &Quad, b: &Quad| (a.offset == b.offset) & (a.mask & b.mask != 0);
    let repeats = |&later: &usize| open[..later].iter().fold(false, |any, quad| any | overlaps(quad, &open[later]));
    let Some(clash) = (1..open.len()).find(repeats) else { return count };
    quads.copy_within(start + clash..count, start + batch);
    count + (pad(quads, start + clash, batch) - (start + clash))
}

/// Fills the open batch with the last quad, without its samples, so that the idle lanes have harmless inputs.
fn pad(quads: &mut [Quad], count: usize, batch: usize) -> usize {
    let padded = (count + batch - 1) & !(batch - 1);
    (count..padded).for_each(|place| quads[place] = Quad { mask: 0, ..quads[count - 1] });
    padded
}

#[inline(always)]
fn quad(block: &Block, number: usize, mask: u32) -> Quad {
    // Two fields at a time halve the additions and the stores.
    let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
    let place = |quads, x: u32, y: u32| pair(quads * 16, (x | y << 16) * PIXEL as u32);
    let (per_row, size, number) = ((TILE_SIZE / BLOCK_SIZE) as u32, BLOCK_SIZE as u32, number as u32);
    let of_block =
        place(block.index * BLOCK_PIXELS as u32 / 4, block.index % per_row * size, block.index / per_row * size);
    bytemuck::cast([pair(block.triangle, mask), of_block + place(number, number % 2 * 2, number / 2 * 2)])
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
