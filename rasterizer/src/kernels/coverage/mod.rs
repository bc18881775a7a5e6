//! The coverage kernel: finds the samples of a tile that triangles cover and that pass the early tests.

mod prepared;

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use softlane_ir::{Address, Builder, Function, Type, Value};

use self::prepared::{Field, Prepared};
use super::depth_stencil::Tests;
use super::interpolate::{Quantity, TriangleRecord};
use super::pixels::Pixels;
use super::{Param, TileJob};
use crate::samples::{self, PIXEL};
use crate::tile::{BLOCK_PIXELS, BLOCK_SIZE, TILE_BLOCKS, TILE_SIZE, pixel_in_block};
use crate::{DepthStencil, PipelineState};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CoverageState {
    samples: u32,
    sample_mask: u32,
    tests: DepthStencil,
}

impl CoverageState {
    pub fn new(state: &PipelineState, tests: DepthStencil) -> Self {
        let (samples, sample_mask) = (state.multisample.samples, state.multisample.mask);
        Self { samples, sample_mask: sample_mask & ((1 << samples) - 1), tests }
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
        let prepared = Prepared::new(b, state.samples, b.min(b.add(first, b.lane()), b.sub(end, 1)));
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

/// Runs `body` with the number of each set bit, lowest first.
fn for_each_bit(b: &Builder, bits: Value, body: impl FnOnce(Value)) {
    let rest = b.var(bits);
    b.if_then(b.ne(bits, 0), || {
        b.repeat(|done| {
            let bits = b.get(rest);
            body(b.trailing_zeros(bits));
            b.set(rest, b.and(bits, b.sub(bits, 1)));
            b.jump_if(b.eq(b.get(rest), 0), done);
        });
    });
}

/// Visits the blocks of one triangle. It reads most fields where it needs them, which spares registers.
struct Scanner {
    state: CoverageState,
    prepared: Prepared,
    column: Value,
    /// For each edge: minus the product of its slope and each lane's place in a block, less one.
    thresholds: [Value; 3],
}

impl Scanner {
    fn new(b: &Builder, state: CoverageState, prepared: Prepared, column: Value) -> Self {
        let thresholds = [0, 1, 2].map(|edge| {
            let term = |axis| b.mul(prepared.get(b, Field::Slope { edge, axis }, column), b.neg(in_block(b, axis)));
            b.add(b.add(term(0), -1), term(1))
        });
        Self { state, prepared, column, thresholds }
    }

    fn get(&self, b: &Builder, field: Field) -> Value {
        self.prepared.get(b, field, self.column)
    }

    /// Gives `emit` the fields of a [`Block`], whose mask may be empty.
    fn scan(&self, b: &Builder, emit: impl FnOnce(Value, Value, [Value; 2])) {
        b.for_range(self.get(b, Field::Top), self.get(b, Field::Bottom), BLOCK_SIZE, |y| {
            for_each_bit(b, self.candidates(b, y), |column| {
                let block = [b.mul(column, BLOCK_SIZE), y];
                let covered = self.covered(b, block);
                let (triangle, index) = (self.get(b, Field::Triangle), b.add(b.mul(y, BLOCKS_PER_Y), column));
                emit(triangle, index, self.passing(b, triangle, block, index, &covered));
            });
        });
    }

    /// A bit for each block of a row that no edge rules out. A few blocks are not worth testing.
    fn candidates(&self, b: &Builder, y: Value) -> Value {
        let columns = self.get(b, Field::Columns);
        let reached = || {
            let is_reached = (0..3).fold(b.value(true), |all, edge| {
                let slope = |axis| self.get(b, Field::Slope { edge, axis });
                let in_row = b.add(b.mul(slope(1), y), self.get(b, Field::Reach { edge }));
                b.and(all, b.ge(in_row, b.mul(slope(0), b.mul(b.lane(), -BLOCK_SIZE))))
            });
            [b.and(columns, b.narrow(b.ballot(is_reached)))]
        };
        b.choose(b.gt(b.count_ones(columns), 2), reached, || [columns])[0]
    }

    /// For each sample of the pipeline's mask, the lanes of a block in which the triangle covers it.
    fn covered(&self, b: &Builder, [x, y]: [Value; 2]) -> Vec<(u32, Value)> {
        // A step moves away from one side and towards the opposite one. No byte carries into the next.
        let moved = |x, y| b.add(b.mul(y, 0x100 - 0x100_0000), b.mul(x, 1 - 0x1_0000));
        let margins = b.add(b.add(self.get(b, Field::Margins), moved(x, y)), moved(in_block(b, 0), in_block(b, 1)));
        let in_bounds = b.eq(b.and(margins, 0x8080_8080_u32), 0x8080_8080_u32);
        let steps = [0, 1, 2].map(|edge| {
            let slope = |axis| self.get(b, Field::Slope { edge, axis });
            b.add(b.mul(slope(0), x), b.mul(slope(1), y))
        });
        let covers = |sample: u32| {
            (0..3).fold(in_bounds, |inside, edge| {
                let at_block = b.add(steps[edge], self.get(b, Field::Constant { edge, sample }));
                b.and(inside, b.gt(at_block, self.thresholds[edge]))
            })
        };
        (0..self.state.samples).filter(|i| self.state.sample_mask >> i & 1 != 0).map(|i| (i, covers(i))).collect()
    }

    /// Runs the early tests, and gives the [`Block::mask`] of the samples that pass.
    fn passing(
        &self,
        b: &Builder,
        triangle: Value,
        block: [Value; 2],
        index: Value,
        covered: &[(u32, Value)],
    ) -> [Value; 2] {
        let CoverageState { samples, tests, .. } = self.state;
        let record = TriangleRecord(Param::Job.array(b, offset_of!(TileJob, triangles)).offset(triangle));
        let pixels = Pixels::Block(b.mul(index, BLOCK_PIXELS as i32 * 4));
        let tests = Tests { state: tests, samples, pixels, is_front: record.is_front(b) };
        // These sums are of whole numbers below 2^24, and so exact.
        let to_block =
            [0, 1].map(|axis| b.fma(b.to_float(block[axis]), PIXEL as f32, self.get(b, Field::FromCorner { axis })));
        covered.iter().fold([b.value(0_u64); 2], |mut mask, &(sample, covered)| {
            let location = samples::location(b, samples, b.value(sample));
            let in_block = |axis| b.to_float(b.add(b.mul(in_block(b, axis), PIXEL), location[axis]));
            let depth = record.quantity(b, Quantity::Depth, [0, 1].map(|axis| b.add(to_block[axis], in_block(axis))));
            let passed = tests.run(b, b.value(sample), depth, covered);
            let (word, shift) = (sample as usize / 4, sample % 4 * BLOCK_PIXELS as u32);
            mask[word] = b.or(mask[word], b.shl(b.ballot(passed), shift));
            mask
        })
    }
}

/// What a block's number grows by with each row of pixels.
const BLOCKS_PER_Y: i32 = TILE_SIZE / BLOCK_PIXELS as i32;

/// One coordinate of each lane's pixel within its block.
fn in_block(b: &Builder, axis: usize) -> Value {
    b.table(Type::I32, |lane| pixel_in_block(lane as usize)[axis] as u64)
}
