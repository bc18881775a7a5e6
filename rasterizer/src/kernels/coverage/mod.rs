//! The coverage kernel: finds the samples of a tile that triangles cover and that pass the early tests.

mod prepared;
mod scanner;

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use softlane_ir::{Address, Builder, Function, Type};

use self::prepared::Prepared;
use self::scanner::Scanner;
use super::{Param, TileJob};
use crate::tile::{BLOCK_PIXELS, TILE_BLOCKS};
use crate::{DepthStencil, LineMode, PipelineState};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CoverageState {
    samples: u32,
    sample_mask: u32,
    /// All samples of a pixel are covered if its centre is.
    whole_pixels: bool,
    tests: DepthStencil,
}

impl CoverageState {
    pub fn new(state: &PipelineState, draws_lines: bool, tests: DepthStencil) -> Self {
        let (samples, sample_mask) = (state.multisample.samples, state.multisample.mask);
        let whole_pixels = samples > 1 && draws_lines && state.rasterization.line_mode == LineMode::Bresenham;
        Self { samples, sample_mask: sample_mask & ((1 << samples) - 1), whole_pixels, tests }
    }
}

#[derive(Debug)]
#[repr(C)]
pub struct CoverageJob {
    pub tile: TileJob,
    pub entries: u64,
    pub blocks: u64,
    /// At least one.
    pub entry_count: u32,
    /// No further group of sixteen entries is begun once there are this many blocks.
    pub block_limit: u32,
    /// Results: how many entries were done, and how many blocks they gave.
    pub entries_done: u32,
    pub block_count: u32,
}

/// The samples of one block that one triangle is to shade.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Block {
    /// In bytes.
    pub triangle: u32,
    /// The block's number in the tile.
    pub index: u32,
    /// Sixteen bits for each sample.
    pub mask: [u64; 2],
}

impl CoverageJob {
    /// How far the blocks may pass their limit.
    pub const OVERSHOOT: usize = BLOCK_PIXELS * TILE_BLOCKS;
}

impl Block {
    pub fn samples(&self) -> u128 {
        bytemuck::cast(self.mask)
    }

    /// The samples of a block that is covered whole.
    pub fn whole(samples: u32) -> u128 {
        u128::MAX >> (128 - samples as usize * BLOCK_PIXELS)
    }
}

pub fn coverage(state: CoverageState) -> Function {
    let builder = Builder::new("coverage", BLOCK_PIXELS as u32);
    let b = &builder;
    let word = |offset| Param::Job.field(b, Type::I32, offset);
    let entry_count = word(offset_of!(CoverageJob, entry_count));
    let (entries_done, block_bytes) = (b.var(b.value(0)), b.var(b.value(0)));
    b.repeat(|done| {
        let first = b.get(entries_done);
        let end = b.min(b.add(first, b.lanes()), entry_count);
        let prepared = Prepared::new(b, state, b.min(b.add(first, b.lane()), b.sub(end, 1)));
        b.for_range(0, b.sub(end, first), 1, |column| {
            Scanner::new(b, state, prepared, column).scan(b, |triangle, index, mask| {
                let blocks = Address::new(Param::Job.field(b, Type::I64, offset_of!(CoverageJob, blocks)));
                let block = blocks.offset(b.get(block_bytes));
                b.store_words(block, &[triangle, index]);
                (0..2).for_each(|i| b.store(block.plus((offset_of!(Block, mask) + i * 8) as i32), mask[i]));
                let next = b.add(b.get(block_bytes), size_of::<Block>() as i32);
                b.set(block_bytes, b.select(b.ne(b.or(mask[0], mask[1]), 0), next, b.get(block_bytes)));
            });
        });
        b.set(entries_done, end);
        b.jump_if(b.ge(end, entry_count), done);
        let limit = b.mul(word(offset_of!(CoverageJob, block_limit)), size_of::<Block>() as i32);
        b.jump_if(b.ge(b.get(block_bytes), limit), done);
    });
    let results = Address::new(Param::Job.value(b)).plus(offset_of!(CoverageJob, entries_done) as i32);
    b.store_words(results, &[b.get(entries_done), b.div_unsigned(b.get(block_bytes), size_of::<Block>() as i32)]);
    builder.finish()
}
