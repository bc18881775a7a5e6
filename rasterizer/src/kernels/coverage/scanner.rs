//! Visits the blocks of one triangle in one tile.

use std::mem::offset_of;

use softlane_ir::{Builder, Type, Value};

use super::CoverageState;
use super::prepared::{Field, Prepared};
use crate::kernels::depth_stencil::Tests;
use crate::kernels::interpolate::{Quantity, TriangleRecord};
use crate::kernels::pixels::Pixels;
use crate::kernels::{Param, TileJob};
use crate::samples::{self, PIXEL};
use crate::tile::{BLOCK_PIXELS, BLOCK_SIZE, TILE_SIZE, pixel_in_block};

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

/// It reads most fields where it needs them, which spares registers.
pub struct Scanner {
    state: CoverageState,
    prepared: Prepared,
    column: Value,
    /// For each edge: minus the product of its slope and each lane's place in a block, less one.
    thresholds: [Value; 3],
}

impl Scanner {
    pub fn new(b: &Builder, state: CoverageState, prepared: Prepared, column: Value) -> Self {
        let thresholds = [0, 1, 2].map(|edge| {
            let term = |axis| b.mul(prepared.get(b, Field::Slope { edge, axis }, column), b.neg(in_block(b, axis)));
            b.add(b.add(term(0), -1), term(1))
        });
        Self { state, prepared, column, thresholds }
    }

    fn get(&self, b: &Builder, field: Field) -> Value {
        self.prepared.get(b, field, self.column)
    }

    /// Gives `emit` the fields of a [`super::Block`], whose mask may be empty.
    pub fn scan(&self, b: &Builder, emit: impl Fn(Value, Value, [Value; 2])) {
        b.for_range(self.get(b, Field::Top), self.get(b, Field::Bottom), BLOCK_SIZE, |y| {
            let visit = |columns, covered: &dyn Fn([Value; 2]) -> Vec<(u32, Value)>| {
                let triangle = self.get(b, Field::Triangle);
                for_each_bit(b, columns, |column| {
                    let (block, index) = ([b.mul(column, BLOCK_SIZE), y], b.add(b.mul(y, BLOCKS_PER_Y), column));
                    emit(triangle, index, self.passing(b, triangle, block, index, &covered(block)));
                });
            };
            let columns = self.get(b, Field::Columns);
            let without_whole_blocks = || {
                let (reached, whole) = self.classify(b, y);
                visit(whole, &|_| self.samples().map(|sample| (sample, b.value(true))).collect());
                [b.and(columns, b.xor(reached, whole))]
            };
            // A few blocks are not worth sorting.
            let [partial] = b.choose(b.gt(b.count_ones(columns), 3), without_whole_blocks, || [columns]);
            visit(partial, &|block| self.covered(b, block));
        });
    }

    /// A bit for each block of a row that no edge rules out, and one for each that is covered whole.
    fn classify(&self, b: &Builder, y: Value) -> (Value, Value) {
        let x = b.mul(b.lane(), BLOCK_SIZE);
        let margins = b.add(b.add(self.get(b, Field::Margins), moved(b, b.value(0), y)), moved(b, x, b.value(0)));
        // The far corner of a block is nearer to the last two sides.
        let in_bounds = within_margins(b, b.sub(margins, (BLOCK_SIZE - 1) * 0x101_0000));
        let (reached, whole) = (0..3).fold((b.value(true), in_bounds), |(reached, whole), edge| {
            let slope = |axis| self.get(b, Field::Slope { edge, axis });
            let (in_row, threshold) = (b.mul(slope(1), y), b.add(b.mul(slope(0), b.neg(x)), -1));
            let is_inside = |field| b.gt(b.add(in_row, self.get(b, field)), threshold);
            (b.and(reached, is_inside(Field::Reach { edge })), b.and(whole, is_inside(Field::Core { edge })))
        });
        (b.narrow(b.ballot(reached)), b.narrow(b.ballot(whole)))
    }

    fn samples(&self) -> impl Iterator<Item = u32> {
        (0..self.state.samples).filter(|sample| self.state.sample_mask >> sample & 1 != 0)
    }

    /// For each sample of the pipeline's mask, the lanes of a block in which the triangle covers it.
    fn covered(&self, b: &Builder, [x, y]: [Value; 2]) -> Vec<(u32, Value)> {
        let margins = b.add(self.get(b, Field::Margins), moved(b, x, y));
        let in_bounds = within_margins(b, b.add(margins, moved(b, in_block(b, 0), in_block(b, 1))));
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
        self.samples().map(|sample| (sample, covers(sample))).collect()
    }

    /// Runs the early tests, and gives the [`super::Block::mask`] of the samples that pass.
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
        let tests = Tests { state: tests, samples, pixels, is_front: record.is_front(b), reference: None };
        // These sums are of whole numbers below 2^24, and so exact.
        let to_block =
            [0, 1].map(|axis| b.fma(b.to_float(block[axis]), PIXEL as f32, self.get(b, Field::FromCorner { axis })));
        covered.iter().fold([b.value(0_u64); 2], |mut mask, &(sample, covered)| {
            let location = samples::location(b, samples, b.value(sample));
            let in_block = |axis| b.to_float(b.add(b.mul(in_block(b, axis), PIXEL), location[axis]));
            let depth = record.quantity(b, Quantity::Depth, [0, 1].map(|axis| b.add(to_block[axis], in_block(axis))));
            let passed = tests.run(b, b.value(sample), depth, covered, &mut Vec::new());
            let (word, shift) = (sample as usize / 4, sample % 4 * BLOCK_PIXELS as u32);
            mask[word] = b.or(mask[word], b.shl(b.ballot(passed), shift));
            mask
        })
    }
}

/// What a block's number grows by with each row of pixels.
const BLOCKS_PER_Y: i32 = TILE_SIZE / BLOCK_PIXELS as i32;

/// What a step adds to [`Field::Margins`]: it moves away from one side and towards the opposite one. No byte carries.
fn moved(b: &Builder, x: Value, y: Value) -> Value {
    b.add(b.mul(y, 0x100 - 0x100_0000), b.mul(x, 1 - 0x1_0000))
}

fn within_margins(b: &Builder, margins: Value) -> Value {
    b.eq(b.and(margins, 0x8080_8080_u32), 0x8080_8080_u32)
}

/// One coordinate of each lane's pixel within its block.
fn in_block(b: &Builder, axis: usize) -> Value {
    b.table(Type::I32, |lane| pixel_in_block(lane as usize)[axis] as u64)
}
