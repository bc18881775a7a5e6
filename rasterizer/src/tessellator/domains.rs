//! The three domains. Rings run from the origin along `v = 0` first, so that their inside is on the positive side.

use super::mesh::Side;
use super::subdivision::{Subdivision, are_all_one, snap};
use super::{Mesh, Spacing};

pub(super) fn isolines(spacing: Spacing, lines: f32, segments: f32, out: &mut Mesh) {
    let (across, along) = (Subdivision::new(Spacing::Equal, lines), Subdivision::new(spacing, segments));
    for &v in &across.positions()[..across.segments as usize] {
        let first = out.add_points(along.positions(), |u| [u, v]);
        for (line, start) in out.add_primitives(along.segments).iter_mut().zip(first..) {
            *line = [start, start + 1];
        }
    }
}

pub(super) fn quad(spacing: Spacing, outer: [f32; 4], inner: [f32; 2], out: &mut Mesh) {
    let edge = |index: usize| Subdivision::new(spacing, outer[index]);
    let border = close([
        out.add_side(edge(1).positions(), |along| [along, 0.0]),
        out.add_side(edge(2).positions(), |along| [1.0, along]),
        out.add_side(edge(3).positions(), |along| [1.0 - along, 1.0]),
        out.add_side(edge(0).positions(), |along| [0.0, 1.0 - along]),
    ]);
    if are_all_one(spacing, &outer) && are_all_one(spacing, &inner) {
        out.indices.extend([0, 1, 3, 3, 1, 2].map(|corner| border[corner].first));
        return;
    }

    let [columns, rows] = Subdivision::inner(spacing, inner);
    let (cells_across, cells_down) = (columns.segments - 2, rows.segments - 2);
    let (first, pitch) = (out.next_point(), cells_across + 1);
    for &v in &rows.positions()[1..rows.segments as usize] {
        out.add_points(&columns.positions()[1..columns.segments as usize], |u| [u, v]);
    }
    let last_row = first + cells_down * pitch;
    out.stitch(border[3], Side::straight(last_row, -(pitch as i32), cells_down));
    out.stitch(border[0], Side::straight(first, 1, cells_across));
    for row in 0..cells_down {
        out.join_rows(first + row * pitch, cells_across, (2 * row + 1).cmp(&cells_down));
    }
    out.stitch(border[1], Side::straight(first + cells_across, pitch as i32, cells_down));
    out.stitch(border[2], Side::straight(last_row + cells_across, -1, cells_across));
}

pub(super) fn triangle(spacing: Spacing, outer: [f32; 3], inner: f32, out: &mut Mesh) {
    let edges = [1, 2, 0].map(|index| Subdivision::new(spacing, outer[index]));
    let mut ring = triangle_ring(edges.each_ref().map(Subdivision::positions), out);
    if !(are_all_one(spacing, &outer) && are_all_one(spacing, &[inner])) {
        let [inner] = Subdivision::inner(spacing, [inner]);
        let mut positions = inner.positions();
        while let [_, rest @ .., _] = positions
            && !rest.is_empty()
        {
            let next = if let [_] = rest {
                [Side::straight(out.add_points(rest, |_| [snap(1.0 / 3.0); 2]), 0, 0); 3]
            } else {
                triangle_ring([rest; 3], out)
            };
            ring.into_iter().zip(next).for_each(|(outer, inner)| out.stitch(outer, inner));
            (ring, positions) = (next, rest);
        }
    }
    if ring[0].segments == 1 {
        out.indices.extend(ring.map(|side| side.first));
    }
}

/// The concentric triangle whose points lie on the perpendiculars through these positions of the outer edges.
fn triangle_ring(sides: [&[f32]; 3], out: &mut Mesh) -> [Side; 3] {
    let shift = snap(sides[0][0] / 3.0);
    let inset = 2.0 * shift;
    close([
        out.add_side(sides[0], |along| [along - shift, inset]),
        out.add_side(sides[1], |along| [1.0 - along - shift, along - shift]),
        out.add_side(sides[2], |along| [inset, 1.0 - along - shift]),
    ])
}

fn close<const N: usize>(mut ring: [Side; N]) -> [Side; N] {
    ring[N - 1].last = ring[0].first;
    ring
}
