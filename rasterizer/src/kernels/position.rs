//! The end of the last vertex stage: from a clip position to the subpixel grid.

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec3};
use softlane_ir::{Address, Builder, Type, Value};
use softlane_shader::{BuiltIn, Outputs, Slot};

use super::{Param, VertexJob, load_array};
use crate::samples::PIXEL;
use crate::{MAX_DISTANCES, Rasterization, Viewport};

/// The range of window coordinates in subpixels. With the widest line added it spans less than 2^23, which keeps
/// the edge functions within a tile in 32 bits.
pub const GUARD_BAND: [f32; 2] = [(-7168 * PIXEL) as f32, (23552 * PIXEL) as f32];

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Position {
    /// In subpixels, clamped to the guard band.
    pub window: IVec2,
    pub depth: f32,
    pub inverse_w: f32,
    pub clip: [f32; 4],
    pub outside: Outside,
    pub point_size: f32,
    pub layer: u32,
    pub viewport: u32,
}

/// The boundaries that a vertex lies beyond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Outside(u32);

bitflags::bitflags! {
    impl Outside: u32 {
        /// The four sides of the view volume.
        const SIDES = 0xf;
        /// Its near and far planes.
        const ENDS = 0x30;
        /// Beyond any side of the guard band, behind the eye, or not a number.
        const GUARD = 0x40;
        const CLIP_DISTANCES = 0xff00;
        const CULL_DISTANCES = 0xff_0000;
    }
}

/// The viewport transformation, to subpixels and depth.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Projection {
    pub scale: Vec3,
    pub offset: Vec3,
}

impl Projection {
    pub fn new(viewport: &Viewport) -> Self {
        let (half_width, half_height) = (viewport.width / 2.0, viewport.height / 2.0);
        let unit = Vec3::new(PIXEL as f32, PIXEL as f32, 1.0);
        Self {
            scale: Vec3::new(half_width, half_height, viewport.max_depth - viewport.min_depth) * unit,
            offset: Vec3::new(viewport.x + half_width, viewport.y + half_height, viewport.min_depth) * unit,
        }
    }
}

/// Writes the [`Position`] of each lane's vertex.
pub fn store(b: &Builder, address: Address, state: Rasterization, outputs: &Outputs) {
    let output = |built_in, index| outputs.get(Slot::BuiltIn(built_in, index)).map(|bits| b.bitcast(bits, Type::F32));
    let [x, y, z, w] = [0, 1, 2, 3].map(|axis| output(BuiltIn::Position, axis).unwrap_or(b.value(0.0)));
    let z = if state.symmetric_depth { b.fma(z, 0.5, b.mul(w, 0.5)) } else { z };
    let clip = [x, y, z, w];
    let layer = outputs.get(Slot::BuiltIn(BuiltIn::Layer, 0)).unwrap_or(b.value(0));
    let last_viewport = || VertexJob::word(b, offset_of!(VertexJob, last_viewport));
    let viewport = outputs
        .get(Slot::BuiltIn(BuiltIn::ViewportIndex, 0))
        .map_or(b.value(0), |it| b.min_unsigned(it, last_viewport()));
    let projection = Param::Job.array(b, offset_of!(VertexJob, projections));
    let projection = projection.offset(b.mul(viewport, size_of::<Projection>() as i32));
    let [scale, offset]: [[Value; 3]; 2] = [offset_of!(Projection, scale), offset_of!(Projection, offset)]
        .map(|field| load_array(b, Type::F32, projection.plus(field as i32)));

    let inverse_w = b.div(1.0, w);
    let window = [0, 1].map(|axis| b.fma(b.mul(clip[axis], inverse_w), scale[axis], offset[axis]));
    let guarded = window.map(|value| b.clamp(value, GUARD_BAND[0], GUARD_BAND[1]));
    // A true division puts `z == w` exactly on the far plane.
    let depth = b.fma(b.div(z, w), scale[2], offset[2]);

    let is_guarded = b.and(b.and(b.eq(window[0], guarded[0]), b.eq(window[1], guarded[1])), b.gt(w, 0.0));
    let minus_w = b.neg(w);
    let planes = [b.lt(x, minus_w), b.gt(x, w), b.lt(y, minus_w), b.gt(y, w), b.lt(z, 0.0), b.gt(z, w)];
    let distances =
        [(BuiltIn::ClipDistance, Outside::CLIP_DISTANCES), (BuiltIn::CullDistance, Outside::CULL_DISTANCES)]
            .into_iter()
            .flat_map(|(built_in, bits)| (0..MAX_DISTANCES).map(move |index| (built_in, index, bits.bits())))
            .filter_map(|(built_in, index, bits)| {
                Some((bits.trailing_zeros() + index, b.lt(output(built_in, index)?, 0.0)))
            });
    let guard = b.select(is_guarded, 0, Outside::GUARD.bits());
    let outside =
        (0..).zip(planes).chain(distances).fold(guard, |bits, (bit, is)| b.or(bits, b.select(is, 1 << bit, 0)));

    b.store_words(address, &[b.round_to_int(guarded[0]), b.round_to_int(guarded[1]), depth, inverse_w]);
    b.store_words(address.plus(offset_of!(Position, clip) as i32), &clip);
    let point_size = output(BuiltIn::PointSize, 0).unwrap_or(b.value(1.0));
    b.store_words(address.plus(offset_of!(Position, outside) as i32), &[outside, point_size, layer, viewport]);
}
