//! Cube maps: choosing a face, and stepping over its edges.

use smallvec::smallvec;
use softlane_ir::{Builder, Value};

use super::Vector;

/// The direction in which each face looks, then those in which its `s` and `t` grow. 1, 2 and 3 are x, y and z.
const FRAMES: [[i32; 3]; 6] = [[1, -3, -2], [-1, 3, -2], [2, 1, 3], [-2, 1, -3], [3, 1, -2], [-3, -1, -2]];

/// The face that a direction points at.
#[derive(Clone)]
pub(super) struct Face {
    /// From 0 to 5.
    pub index: Value,
    is_y: Value,
    is_z: Value,
    /// One, with the sign of the major coordinate.
    sign: Value,
    /// The reciprocal of the major coordinate's magnitude.
    inverse: Value,
    /// From -1 to 1 across the face.
    centred: [Value; 2],
}

impl Face {
    pub fn select(b: &Builder, direction: [Value; 3]) -> Self {
        let [x, y, z] = direction.map(|coordinate| b.abs(coordinate));
        // Ties go to z, then to y.
        let (is_y, is_z) = (b.ge(y, x), b.ge(z, b.max(x, y)));
        let negative = b.lt(b.select(is_z, direction[2], b.select(is_y, direction[1], direction[0])), 0.0);
        let index = b.add(b.select(is_z, 4, b.select(is_y, 2, 0)), b.select(negative, 1, 0));
        let sign = b.select(negative, -1.0, 1.0);
        let [major, s, t] = into_frame(b, is_y, is_z, sign, direction);
        let inverse = b.div(1.0, major);
        Self { index, is_y, is_z, sign, inverse, centred: [s, t].map(|along| b.mul(along, inverse)) }
    }

    /// From 0 to 1 across the face.
    pub fn coordinates(&self, b: &Builder) -> Vector {
        self.centred.iter().map(|&centred| b.fma(centred, 0.5, 0.5)).collect()
    }

    /// How the coordinates change when the direction changes by `change`.
    pub fn gradient(&self, b: &Builder, change: [Value; 3]) -> Vector {
        let [major, s, t] = into_frame(b, self.is_y, self.is_z, self.sign, change);
        let (scale, shrink) = (b.mul(self.inverse, 0.5), b.neg(major));
        let derivative = |along, centred| b.mul(b.fma(centred, shrink, along), scale);
        smallvec![derivative(s, self.centred[0]), derivative(t, self.centred[1])]
    }
}

/// A vector's components along the directions of the face's entry in [`FRAMES`].
fn into_frame(b: &Builder, is_y: Value, is_z: Value, sign: Value, [x, y, z]: [Value; 3]) -> [Value; 3] {
    let [signed_x, signed_y, signed_z] = [x, y, z].map(|coordinate| b.mul(coordinate, sign));
    let by_face = |on_x, on_y, on_z| b.select(is_z, on_z, b.select(is_y, on_y, on_x));
    [
        by_face(signed_x, signed_y, signed_z),
        by_face(b.neg(signed_z), x, signed_x),
        by_face(b.neg(y), signed_z, b.neg(y)),
    ]
}

/// What lies past one edge of a face.
struct Neighbour {
    face: usize,
    /// The shared edge runs along the neighbour's `t`.
    runs_along_t: bool,
    /// The neighbour counts along the edge in the opposite direction.
    reversed: bool,
    /// The shared edge is the neighbour's last row or column.
    is_last: bool,
}

/// Edges are numbered `4 * face`, plus 2 for those that end `t`, plus 1 for those at the far end.
fn neighbour(edge: usize) -> Neighbour {
    let [forward, s, t] = FRAMES[edge / 4];
    let (across, along) = if edge & 2 == 0 { (s, t) } else { (t, s) };
    let outwards = if edge & 1 == 0 { -across } else { across };
    let face = FRAMES.iter().position(|frame| frame[0] == outwards).expect("a face looks in each direction");
    let [_, s, t] = FRAMES[face];
    let runs_along_t = t.abs() == along.abs();
    let (new_across, new_along) = if runs_along_t { (s, t) } else { (t, s) };
    Neighbour { face, runs_along_t, reversed: new_along != along, is_last: new_across == forward }
}

/// The column, row and face of the texel `[i, j]`, which may be one step outside `face`. Past a corner, where no
/// texel is, it gives one of the three that meet there, as the specification allows.
pub(super) fn step_over_edge(b: &Builder, face: Value, [i, j]: [Value; 2], last: Value) -> [Value; 3] {
    let [past_s, past_t] = [i, j].map(|index| b.gt_unsigned(index, last));
    let (across, along) = (b.select(past_t, j, i), b.select(past_t, b.clamp(i, 0, last), j));
    let far = b.select(b.gt(across, 0), 1, 0);
    let edge_bit = b.shl(1, b.add(b.shl(face, 2), b.select(past_t, b.add(far, 2), far)));
    let holds = |property: fn(Neighbour) -> bool| {
        b.ne(b.and(edge_bit, (0..24).map(|edge| u32::from(property(neighbour(edge))) << edge).sum::<u32>()), 0)
    };
    let along = b.select(holds(|next| next.reversed), b.sub(last, along), along);
    let across = b.select(holds(|next| next.is_last), last, 0);
    let runs_along_t = holds(|next| next.runs_along_t);

    // Four bits a face. The neighbour past the far edge is the opposite of the one past the near edge.
    let near_faces =
        |side: usize| (0..6).map(|face| (neighbour(4 * face + side).face as u32) << (4 * face)).sum::<u32>();
    let near_face = b.and(b.shr(b.select(past_t, near_faces(2), near_faces(0)), b.shl(face, 2)), 7);
    let moved = [b.select(runs_along_t, across, along), b.select(runs_along_t, along, across), b.xor(near_face, far)];
    let outside = b.or(past_s, past_t);
    std::array::from_fn(|index| b.select(outside, moved[index], [i, j, face][index]))
}
