//! The fixed-function tessellator: levels in, domain points and primitives out.
//!
//! Every coordinate is a multiple of 2^-24, so `1 - u` and `1 - u - v` are exact and neighbours meet without cracks.

mod domains;
mod mesh;
mod subdivision;
#[cfg(test)]
mod tests;

use softlane_shader::{Domain, Spacing, Winding};

pub use mesh::Mesh;

/// Larger levels are clamped to this.
pub const MAX_LEVEL: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mode {
    pub domain: Domain,
    pub spacing: Spacing,
    pub winding: Winding,
    pub point_mode: bool,
    /// `v` points up, as in OpenGL, which reverses the meaning of `winding`.
    pub lower_left_origin: bool,
}

impl Mode {
    /// How many indices make one primitive.
    pub fn vertices_per_primitive(self) -> usize {
        match self.domain {
            _ if self.point_mode => 1,
            Domain::Isolines => 2,
            Domain::Triangles | Domain::Quads => 3,
        }
    }
}

/// Appends one patch to `out`: each of its domain points once, and the indices of its primitives.
pub fn tessellate(mode: Mode, outer: [f32; 4], inner: [f32; 2], out: &mut Mesh) {
    let relevant = match mode.domain {
        Domain::Isolines => 2,
        Domain::Triangles => 3,
        Domain::Quads => 4,
    };
    if !outer[..relevant].iter().all(|&level| level > 0.0) {
        return;
    }
    let (first_point, first_index) = (out.next_point(), out.indices.len());
    match mode.domain {
        Domain::Isolines => domains::isolines(mode.spacing, outer[0], outer[1], out),
        Domain::Triangles => domains::triangle(mode.spacing, [outer[0], outer[1], outer[2]], inner[0], out),
        Domain::Quads => domains::quad(mode.spacing, outer, inner, out),
    }
    if mode.point_mode {
        out.indices.truncate(first_index);
        out.indices.extend(first_point..out.next_point());
    } else if mode.domain != Domain::Isolines && (mode.winding == Winding::Clockwise) == mode.lower_left_origin {
        out.indices[first_index..].as_chunks_mut::<3>().0.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}
