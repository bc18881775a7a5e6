//! Sets up the edge functions of sixteen triangles at once, for the loop that then scans each.

use std::mem::offset_of;

use softlane_ir::{Address, Binary, Builder, Type, Value};

use super::{CoverageJob, CoverageState};
use crate::geometry::{Entry, Triangle};
use crate::kernels::interpolate::TriangleRecord;
use crate::kernels::{Param, TileJob, load_array};
use crate::samples::{self, PIXEL, SUBPIXEL_BITS};
use crate::tile::BLOCK_SIZE;

/// What is known of a triangle in a tile, whose origin is pixel (0, 0).
///
/// A sample of pixel (x, y) is inside an edge if `slope · (x, y) + constant >= 0`.
#[derive(Clone, Copy)]
pub enum Field {
    /// Its offset in bytes.
    Triangle,
    /// The y of its first row of blocks, and one past its last pixel.
    Top,
    Bottom,
    /// A bit for each column of blocks.
    Columns,
    /// The distances of pixel (0, 0) from the four sides of the entry's bounds, plus 128: one byte each.
    Margins,
    /// From its first corner to the origin, in `F32` subpixels.
    FromCorner {
        axis: usize,
    },
    Slope {
        edge: usize,
        axis: usize,
    },
    /// As a constant, but for the innermost sample of a block.
    Reach {
        edge: usize,
    },
    /// And for its outermost one.
    Core {
        edge: usize,
    },
    Constant {
        edge: usize,
        sample: u32,
    },
}

impl Field {
    fn number(self) -> usize {
        match self {
            Self::Triangle => 0,
            Self::Top => 1,
            Self::Bottom => 2,
            Self::Columns => 3,
            Self::Margins => 4,
            Self::FromCorner { axis } => 5 + axis,
            Self::Slope { edge, axis } => 7 + 2 * edge + axis,
            Self::Reach { edge } => 13 + edge,
            Self::Core { edge } => 16 + edge,
            Self::Constant { edge, sample } => 19 + 3 * sample as usize + edge,
        }
    }
}

/// Scratch memory with a row for each field, and a column for each triangle.
#[derive(Clone, Copy)]
pub struct Prepared(Value);

impl Prepared {
    /// Prepares the job's entry `entry` in each lane.
    pub fn new(b: &Builder, CoverageState { samples, whole_pixels, .. }: CoverageState, entry: Value) -> Self {
        let this = Self(b.scratch(Field::Constant { edge: 0, sample: samples }.number() as u32 * b.lanes() * 4));
        let set = |field, value| b.store(this.address(b, field, b.lane()), value);
        let entries = Param::Job.array(b, offset_of!(CoverageJob, entries));
        let [triangle, bounds] = load_array(b, Type::I32, entries.offset(b.mul(entry, size_of::<Entry>() as i32)));
        set(Field::Triangle, triangle);

        let [left, top, right, bottom] = [0, 8, 16, 24].map(|shift| b.and(b.shr(bounds, shift), 0xff));
        let column = |x| b.shr(x, BLOCK_SIZE.ilog2());
        set(Field::Top, b.and(top, -BLOCK_SIZE));
        set(Field::Bottom, b.add(bottom, 1));
        set(Field::Columns, b.sub(b.shl(2, column(right)), b.shl(1, column(left))));
        set(Field::Margins, b.add(b.sub(0x8080_8080_u32, b.and(bounds, 0xffff)), b.and(bounds, 0xffff_0000_u32)));

        let record = TriangleRecord(Param::Job.array(b, offset_of!(TileJob, triangles)).offset(triangle));
        let origin: [Value; 2] = Param::Job.fields(b, Type::I32, offset_of!(TileJob, origin));
        let [x0, y0, x1, y1] = record.words(b, Type::I32, offset_of!(Triangle, corners));
        let corners = [[x0, y0], [x1, y1], record.words(b, Type::I32, offset_of!(Triangle, corners) + 16)];
        for edge in 0..3 {
            let (from, to) = (corners[edge], corners[(edge + 1) % 3]);
            let slope = [b.sub(from[1], to[1]), b.sub(to[0], from[0])];
            let to_origin = [0, 1].map(|axis| b.sub(b.shl(origin[axis], SUBPIXEL_BITS), from[axis]));
            let constants = Vec::from_iter((0..samples).map(|sample| {
                let location =
                    if whole_pixels { [b.value(PIXEL / 2); 2] } else { samples::location(b, samples, b.value(sample)) };
                let constant = constant(b, slope, to_origin, location);
                set(Field::Constant { edge, sample }, constant);
                constant
            }));
            for (field, extreme) in [(Field::Reach { edge }, Binary::Max), (Field::Core { edge }, Binary::Min)] {
                let within_block = b.add(b.binary(extreme, slope[0], 0), b.binary(extreme, slope[1], 0));
                let in_pixel = constants[1..].iter().fold(constants[0], |so_far, &it| b.binary(extreme, so_far, it));
                set(field, b.add(in_pixel, b.sub(b.mul(within_block, BLOCK_SIZE), within_block)));
            }
            for axis in 0..2 {
                set(Field::Slope { edge, axis }, slope[axis]);
                if edge == 0 {
                    set(Field::FromCorner { axis }, b.to_float(to_origin[axis]));
                }
            }
        }
        this
    }

    fn address(self, b: &Builder, field: Field, column: Value) -> Address {
        let row = (field.number() as u32 * b.lanes() * 4) as i32;
        Address::new(self.0).offset(b.shl(column, 2)).plus(row).all_lanes_valid()
    }

    pub fn get(self, b: &Builder, field: Field, column: Value) -> Value {
        let ty = if matches!(field, Field::FromCorner { .. }) { Type::F32 } else { Type::I32 };
        b.load(ty, self.address(b, field, column))
    }
}

/// The edge function at a sample of the origin, in units of one step of a whole pixel.
///
/// Rounding it down keeps its sign at every pixel. So does saturating it at 2^30, since steps add less within a tile.
fn constant(b: &Builder, slope: [Value; 2], to_origin: [Value; 2], location: [Value; 2]) -> Value {
    let dot = |x: [Value; 2], y: [Value; 2]| b.add(b.mul(x[0], y[0]), b.mul(x[1], y[1]));
    let whole = |vector: [Value; 2]| vector.map(|it| b.shr_signed(it, SUBPIXEL_BITS));
    let fraction = |vector: [Value; 2]| vector.map(|it| b.and(it, PIXEL - 1));
    let packed = |[x, y]: [Value; 2]| b.or(x, b.shl(y, 16));
    let within_pixel = [0, 1].map(|axis| b.add(fraction(to_origin)[axis], location[axis]));

    // Left and top edges own the samples that lie on them: those with a positive slope in x, or else in y.
    let bias = b.shr_signed(b.sub(b.add(b.shl(slope[0], 1), b.clamp(slope[1], 0, 1)), 1), 31);
    let lowest = b.shr_signed(b.add(b.pair_dot(packed(fraction(slope)), packed(within_pixel)), bias), SUBPIXEL_BITS);
    // The products may wrap. The sum is right unless it is far out of range, which an estimate tells.
    let wrapped = b.add(b.add(dot(slope, whole(to_origin)), dot(whole(slope), within_pixel)), lowest);
    let [slope, distance] = [slope, whole(to_origin)].map(|vector| vector.map(|it| b.to_float(it)));
    let estimate = b.fma(slope[0], distance[0], b.mul(slope[1], distance[1]));
    let saturated = b.clamp(estimate, -SATURATION, SATURATION);
    b.select(b.eq(saturated, estimate), wrapped, b.to_int(saturated))
}

/// The slopes are below 2^23 by a margin that covers the fractions which the estimate leaves out.
const SATURATION: f32 = (1 << 30) as f32;
