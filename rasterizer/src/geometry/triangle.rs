//! What tiles draw: a triangle on the subpixel grid, with plane equations.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec2, Vec4};
use softlane_texel::Format;

use crate::DepthBias;
use crate::kernels::Position;
use crate::samples::PIXEL;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    /// The quantities of a [`Corner`] at the first one, and their slopes in x and in y for each subpixel.
    pub planes: [Vec4; 3],
    pub source: Source,
    /// In subpixels, clockwise in the window.
    pub corners: [IVec2; 3],
}

/// The primitive that a triangle is part of.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Source {
    /// Where the varyings are, in bytes. Lines and points repeat those of their first vertex.
    pub vertices: [u32; 3],
    pub id: u32,
    /// Of the second and the third vertex, for interpolating without perspective.
    pub w: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    pub window: IVec2,
    /// The weights of the source's second and third vertex over `w`, one over `w`, and the depth.
    pub quantities: Vec4,
}

impl Corner {
    /// The weights of a primitive's own vertices.
    pub const WEIGHTS: [Vec2; 3] = [Vec2::ZERO, Vec2::X, Vec2::Y];

    #[inline(always)]
    pub fn at(window: IVec2, depth: f32, inverse_w: f32, weights: Vec2) -> Self {
        let quantities = Vec4::new(inverse_w, inverse_w, inverse_w, depth) * weights.extend(1.0).extend(1.0);
        Self { window, quantities }
    }

    #[inline(always)]
    pub fn new(position: &Position, weights: Vec2) -> Self {
        Self::at(position.window, position.depth, position.inverse_w, weights)
    }
}

/// Twice the area, positive if the corners run clockwise in the window.
#[inline(always)]
pub fn area([a, b, c]: [IVec2; 3]) -> i64 {
    (b - a).as_i64vec2().perp_dot((c - a).as_i64vec2())
}

impl Triangle {
    /// A bit of [`Source::id`].
    pub const BACK_FACING: u32 = 1 << 31;

    /// `area` is that of the corners, and not zero.
    #[inline(always)]
    pub fn new([a, b, c]: [Corner; 3], area: i64, source: Source) -> Self {
        let (to_b, to_c) = ((b.window - a.window).as_vec2(), (c.window - a.window).as_vec2());
        let (at_b, at_c, divisor) = (b.quantities - a.quantities, c.quantities - a.quantities, area as f32);
        let along_x = (at_b * to_c.y - at_c * to_b.y) / divisor;
        let along_y = (at_c * to_b.x - at_b * to_c.x) / divisor;
        let [b, c] = [b.window, c.window].map(bytemuck::cast::<_, u64>);
        let (second, third) = (select_unpredictable(area > 0, b, c), select_unpredictable(area > 0, c, b));
        let corners = [a.window, bytemuck::cast(second), bytemuck::cast(third)];
        Self { planes: [a.quantities, along_x, along_y], source, corners }
    }

    /// What depth bias adds. `deepest` is the largest depth of any corner.
    pub fn bias(&self, bias: DepthBias, format: Format, deepest: f32) -> f32 {
        let resolution = match format.channel_bits(1)[0] {
            u32::MAX => f32::from_bits(deepest.to_bits() & f32::INFINITY.to_bits()) * f32::EPSILON,
            // One step of 24 bits is too near to the rounding errors of a float to be sure to survive them.
            largest => (1.0 / largest as f32).max(f32::EPSILON),
        };
        let slope = self.planes[1].w.abs().max(self.planes[2].w.abs()) * PIXEL as f32;
        let offset = if slope.is_finite() { slope * bias.slope } else { 0.0 } + resolution * bias.constant;
        match bias.clamp {
            limit if limit > 0.0 => offset.min(limit),
            limit if limit < 0.0 => offset.max(limit),
            _ => offset,
        }
    }
}
