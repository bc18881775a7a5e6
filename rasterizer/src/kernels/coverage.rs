//! The coverage kernel: finds the samples of a tile that triangles cover and that pass the early tests.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use softlane_ir::{Address, Builder, Function, Type, Value};

use super::depth_stencil::Tests;
use super::interpolate::{Quantity, TriangleRecord};
use super::pixels::Pixels;
use super::{Param, TileJob, load_array};
use crate::geometry::{Entry, Triangle};
use crate::samples::{self, PIXEL, SUBPIXEL_BITS};
use crate::tile::{BLOCK_PIXELS, BLOCK_SIZE, TILE_SIZE, pixel_in_block};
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
    /// No further entry is begun once there are this many blocks.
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
    let (entries_done, block_count) = (b.var(b.value(0)), b.var(b.value(0)));
    b.repeat(|done| {
        let entry = Param::Job.array(b, offset_of!(CoverageJob, entries));
        let entry = entry.offset(b.mul(b.get(entries_done), size_of::<Entry>() as i32));
        let [triangle, bounds] = load_array(b, Type::I32, entry);
        let sampler = Sampler::new(b, state, triangle, bounds);
        let [left, top, right, bottom] = [0, 8, 16, 24].map(|shift| b.and(b.shr(bounds, shift), 0xff));
        let column = |x| b.shr(x, BLOCK_SIZE.ilog2());
        let columns = b.sub(b.shl(2, column(right)), b.shl(1, column(left)));
        b.for_range(b.and(top, -BLOCK_SIZE), b.add(bottom, 1), BLOCK_SIZE, |y| {
            for_each_bit(b, sampler.candidates(b, columns, y), |column| {
                let x = b.mul(column, BLOCK_SIZE);
                let covered = sampler.covered(b, [x, y]);
                b.if_then(b.any(covered.iter().fold(b.value(false), |any, &(_, it)| b.or(any, it))), || {
                    let index = b.shr(b.add(b.mul(y, TILE_SIZE / BLOCK_SIZE), x), BLOCK_SIZE.ilog2());
                    let mask = sampler.passing(b, [x, y], index, &covered);
                    let blocks = Address::new(Param::Job.field(b, Type::I64, offset_of!(CoverageJob, blocks)));
                    let block = blocks.offset(b.mul(b.get(block_count), size_of::<Block>() as i32));
                    b.store_words(block, &[triangle, index]);
                    (0..2).for_each(|i| b.store(block.plus((offset_of!(Block, mask) + i * 8) as i32), mask[i]));
                    b.set(block_count, b.add(b.get(block_count), b.select(b.ne(b.or(mask[0], mask[1]), 0), 1, 0)));
                });
            });
        });
        b.set(entries_done, b.add(b.get(entries_done), 1));
        b.jump_if(b.ge(b.get(entries_done), word(offset_of!(CoverageJob, entry_count))), done);
        b.jump_if(b.ge(b.get(block_count), word(offset_of!(CoverageJob, block_limit))), done);
    });
    let results = Address::new(Param::Job.value(b)).plus(offset_of!(CoverageJob, entries_done) as i32);
    b.store_words(results, &[b.get(entries_done), b.get(block_count)]);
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

/// One triangle, prepared for one tile. Pixel coordinates count from the tile's origin.
struct Sampler {
    state: CoverageState,
    record: TriangleRecord,
    /// The first corner, in subpixels.
    corner: [Value; 2],
    edges: [Edge; 3],
    /// The distances of pixel (0, 0) from the four sides of the entry's bounds, plus 128: one byte each.
    margins: Value,
}

/// A sample of pixel (x, y) is inside if `slope · (x, y) + constants[sample] >= 0`.
struct Edge {
    slope: [Value; 2],
    /// Minus the product of the slope and each lane's place in a block, less one.
    thresholds: Value,
    constants: Vec<Value>,
}

impl Sampler {
    fn new(b: &Builder, state: CoverageState, triangle: Value, bounds: Value) -> Self {
        let record = TriangleRecord(Param::Job.array(b, offset_of!(TileJob, triangles)).offset(triangle));
        let origin: [Value; 2] = Param::Job.fields(b, Type::I32, offset_of!(TileJob, origin));
        let corners = [0, 1, 2].map(|corner| {
            let window: [Value; 2] = record.words(b, Type::I32, offset_of!(Triangle, corners) + corner * 8);
            [0, 1].map(|axis| b.sub(window[axis], b.shl(origin[axis], SUBPIXEL_BITS)))
        });
        let edges = [0, 1, 2].map(|from| Edge::new(b, state.samples, corners[from], corners[(from + 1) % 3]));
        let margins = b.add(b.sub(0x8080_8080_u32, b.and(bounds, 0xffff)), b.and(bounds, 0xffff_0000_u32));
        Self { state, record, corner: corners[0], edges, margins }
    }

    /// Of the blocks of a row that `columns` has a bit for, those that no edge rules out. Few are not worth testing.
    fn candidates(&self, b: &Builder, columns: Value, y: Value) -> Value {
        let reached = || {
            let is_reached = self.edges.iter().fold(b.value(true), |all, edge| {
                let constant = edge.constants.iter().copied().reduce(|a, c| b.max(a, c)).expect("there is a sample");
                let within_block = b.mul(b.add(b.max(edge.slope[0], 0), b.max(edge.slope[1], 0)), BLOCK_SIZE - 1);
                let in_row = b.add(b.mul(edge.slope[1], y), b.add(constant, within_block));
                b.and(all, b.gt(in_row, b.sub(-1, b.mul(edge.slope[0], b.mul(b.lane(), BLOCK_SIZE)))))
            });
            [b.and(columns, b.narrow(b.ballot(is_reached)))]
        };
        b.choose(b.gt(b.count_ones(columns), 3), reached, || [columns])[0]
    }

    /// For each sample of the pipeline's mask, the lanes of a block in which the triangle covers it.
    fn covered(&self, b: &Builder, [x, y]: [Value; 2]) -> Vec<(u32, Value)> {
        // A step moves away from one side and towards the opposite one. No byte carries into the next.
        let moved = |x, y| b.add(b.mul(y, 0x100 - 0x100_0000), b.mul(x, 1 - 0x1_0000));
        let margins = b.add(b.add(self.margins, moved(x, y)), moved(in_block(b, 0), in_block(b, 1)));
        let in_bounds = b.eq(b.and(margins, 0x8080_8080_u32), 0x8080_8080_u32);
        let covers = |sample: u32| {
            self.edges.iter().fold(in_bounds, |inside, edge| {
                let in_row = b.add(b.mul(edge.slope[1], y), edge.constants[sample as usize]);
                b.and(inside, b.gt(b.add(in_row, b.mul(edge.slope[0], x)), edge.thresholds))
            })
        };
        (0..self.state.samples).filter(|i| self.state.sample_mask >> i & 1 != 0).map(|i| (i, covers(i))).collect()
    }

    /// Runs the early tests, and gives the [`Block::mask`] of the samples that pass.
    fn passing(&self, b: &Builder, block: [Value; 2], index: Value, covered: &[(u32, Value)]) -> [Value; 2] {
        let CoverageState { samples, tests, .. } = self.state;
        let pixels = Pixels::Block(b.mul(index, BLOCK_PIXELS as i32 * 4));
        let tests = Tests { state: tests, samples, pixels, is_front: self.record.is_front(b) };
        covered.iter().fold([b.value(0_u64); 2], |mut mask, &(sample, covered)| {
            let location = samples::location(b, samples, b.value(sample));
            let offset = [0, 1].map(|axis| {
                let of_block = b.to_float(b.sub(b.mul(block[axis], PIXEL), self.corner[axis]));
                b.add(of_block, b.to_float(b.add(b.mul(in_block(b, axis), PIXEL), location[axis])))
            });
            let passed = tests.run(b, b.value(sample), self.record.quantity(b, Quantity::Depth, offset), covered);
            let (word, shift) = (sample as usize / 4, sample % 4 * BLOCK_PIXELS as u32);
            mask[word] = b.or(mask[word], b.shl(b.ballot(passed), shift));
            mask
        })
    }
}

impl Edge {
    fn new(b: &Builder, samples: u32, from: [Value; 2], to: [Value; 2]) -> Self {
        let slope = [b.sub(from[1], to[1]), b.sub(to[0], from[0])];
        // Left and top edges own the samples that lie on them: those with a positive slope in x, or else in y.
        let wide = slope.map(|it| b.sign_extend(it));
        let bias = b.shr_signed(b.sub(b.add(b.shl(wide[0], 32), wide[1]), 1), 63);
        let dot =
            |point: [Value; 2]| b.add(b.mul(wide[0], b.sign_extend(point[0])), b.mul(wide[1], b.sign_extend(point[1])));
        let at_origin = b.sub(bias, dot(from));
        let constant = |sample: u32| {
            // Whole pixels add multiples of the divisor, so rounding down keeps every sign. So does the clamp,
            // since they add less than 2^30 within a tile.
            let exact = b.add(at_origin, dot(samples::location(b, samples, b.value(sample))));
            b.narrow(b.clamp(b.shr_signed(exact, SUBPIXEL_BITS), -1 << 30, 1 << 30))
        };
        let thresholds = b.sub(b.sub(-1, b.mul(slope[0], in_block(b, 0))), b.mul(slope[1], in_block(b, 1)));
        Self { slope, thresholds, constants: (0..samples).map(constant).collect() }
    }
}

/// One coordinate of each lane's pixel within its block.
fn in_block(b: &Builder, axis: usize) -> Value {
    b.table(Type::I32, |lane| pixel_in_block(lane as usize)[axis] as u64)
}
