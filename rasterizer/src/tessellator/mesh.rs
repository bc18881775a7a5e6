//! The tessellator's output, and the triangle strips that fill it. Triangles are made with a positive area in (u, v).

use std::cmp::Ordering;

/// Domain points and the primitives that join them. In the triangle domain, `w` is `1 - u - v`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub u: Vec<f32>,
    pub v: Vec<f32>,
    /// One, two or three for each primitive.
    pub indices: Vec<u32>,
}

/// The points along one side of a ring: evenly spaced indices, except that the last may close the ring.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub first: u32,
    pub step: i32,
    pub segments: u32,
    pub last: u32,
}

impl Side {
    pub fn straight(first: u32, step: i32, segments: u32) -> Self {
        Self { first, step, segments, last: first.wrapping_add_signed(step * segments as i32) }
    }

    fn point(self, index: u32) -> u32 {
        if index == self.segments { self.last } else { self.first.wrapping_add_signed(self.step * index as i32) }
    }
}

impl Mesh {
    /// Empties the mesh and keeps its memory.
    pub fn clear(&mut self) {
        self.u.clear();
        self.v.clear();
        self.indices.clear();
    }

    pub(super) fn next_point(&self) -> u32 {
        self.u.len() as u32
    }

    /// Adds a point for each position, and gives the index of the first.
    pub(super) fn add_points(&mut self, positions: &[f32], point: impl Fn(f32) -> [f32; 2]) -> u32 {
        let first = self.next_point();
        self.u.extend(positions.iter().map(|&position| point(position)[0]));
        self.v.extend(positions.iter().map(|&position| point(position)[1]));
        first
    }

    /// Adds a side without its last point, which is the first of the next side.
    pub(super) fn add_side(&mut self, positions: &[f32], point: impl Fn(f32) -> [f32; 2]) -> Side {
        let segments = positions.len() - 1;
        Side::straight(self.add_points(&positions[..segments], point), 1, segments as u32)
    }

    /// Fills the trapezoid between a side of a ring and the same side of the next ring inwards.
    pub(super) fn stitch(&mut self, outer: Side, inner: Side) {
        let (mut along_outer, mut along_inner) = (0, 0);
        for triangle in self.add_primitives(outer.segments + inner.segments) {
            // Take the segment whose middle comes first. The inner side lacks one segment at each end.
            let outer_is_behind =
                (2 * along_outer + 1) * (inner.segments + 2) <= (2 * along_inner + 3) * outer.segments;
            let (from, to) = (outer.point(along_outer), inner.point(along_inner));
            let next = if along_inner == inner.segments || (outer_is_behind && along_outer < outer.segments) {
                along_outer += 1;
                outer.point(along_outer)
            } else {
                along_inner += 1;
                inner.point(along_inner)
            };
            *triangle = [from, next, to];
        }
    }

    /// Fills the cells between the row of `cells + 1` points at `first` and the row after it. `side` tells where the row
    /// lies from the middle one. Diagonals point at the centre, as they do in lavapipe.
    pub(super) fn join_rows(&mut self, first: u32, cells: u32, side: Ordering) {
        for (cell, column) in self.add_primitives(cells).iter_mut().zip(0..) {
            let (near, far, column_side) = (first + column, first + column + cells + 1, (2 * column + 1).cmp(&cells));
            *cell = match side.is_ne() && (column_side == side || column_side.is_eq()) {
                true => [near, near + 1, far + 1, near, far + 1, far],
                false => [near, near + 1, far, far, near + 1, far + 1],
            };
        }
    }

    /// Makes room for `count` groups of `N` indices.
    pub(super) fn add_primitives<const N: usize>(&mut self, count: u32) -> &mut [[u32; N]] {
        let start = self.indices.len();
        self.indices.resize(start + N * count as usize, 0);
        self.indices[start..].as_chunks_mut().0
    }
}
