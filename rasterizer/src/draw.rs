//! One draw call.

use crate::{CaptureBuffers, Counters, CullMode, FrontFace, Pipeline};

/// The largest width and height of a render area or a viewport.
pub const MAX_SIZE: u32 = 16384;
/// Line widths and point sizes are clamped to one and this.
pub const MAX_WIDTH: f32 = 1024.0;
pub const MAX_VIEWPORTS: usize = 16;

#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub pipeline: &'a Pipeline,
    pub dynamic: &'a Dynamic,
    /// From one to [`MAX_VIEWPORTS`]. A `ViewportIndex` past the end means the last.
    pub regions: &'a [Region],
    /// The first parameter of every kernel, from which the pipeline's `Bindings` find descriptors.
    pub root: u64,
    /// One for each binding up to the highest that the pipeline's attributes name.
    pub vertex_buffers: &'a [VertexBuffer],
    pub indices: Option<Indices<'a>>,
    /// The first index if there are indices, otherwise the first vertex.
    pub first: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instance_count: u32,
    /// The number of this draw within an indirect command.
    pub draw_index: u32,
    pub counters: &'a Counters<'a>,
    /// While transform feedback is active.
    pub capture: Option<&'a CaptureBuffers>,
}

/// An attribute that does not fit within `size` reads as zero. The 16 bytes at `address` must always be readable.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct VertexBuffer {
    pub address: u64,
    pub size: u32,
    pub stride: u32,
}

/// An index past the end of `bytes` reads as zero.
#[derive(Clone, Copy, Debug)]
pub struct Indices<'a> {
    pub bytes: &'a [u8],
    /// The bytes in an index: 1, 2 or 4.
    pub size: u32,
    pub vertex_offset: i32,
}

/// The state that no kernel is specialised on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Dynamic {
    pub blend_constants: [f32; 4],
    pub depth_bounds: [f32; 2],
    /// For front and back faces.
    pub stencil: [StencilValues; 2],
    pub line_width: f32,
    pub stipple: Option<Stipple>,
    pub depth_bias: Option<DepthBias>,
    pub cull_mode: CullMode,
    pub front_face: FrontFace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Region {
    pub viewport: Viewport,
    pub scissor: Rect,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    /// May be negative.
    pub height: f32,
    pub min_depth: f32,
    pub max_depth: f32,
}

impl Viewport {
    pub(crate) fn depth_range(&self) -> [f32; 2] {
        [self.min_depth.min(self.max_depth), self.min_depth.max(self.max_depth)]
    }

    /// The pixels whose centres it covers.
    pub fn pixels(&self) -> Rect {
        let pixel = |edge: f32| (edge - 0.5).ceil() as i32;
        let (top, bottom) = (pixel(self.y), pixel(self.y + self.height));
        Rect { min: [pixel(self.x), top.min(bottom)], max: [pixel(self.x + self.width), top.max(bottom)] }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct StencilValues {
    pub compare_mask: u32,
    pub write_mask: u32,
    pub reference: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DepthBias {
    pub constant: f32,
    pub clamp: f32,
    pub slope: f32,
}

/// Lines are drawn where a repeating pattern has its bits set, the lowest bit first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stipple {
    /// The pixels that each bit lasts.
    pub factor: u32,
    pub pattern: u16,
}

/// The pixels from `min` up to but not including `max`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rect {
    pub min: [i32; 2],
    pub max: [i32; 2],
}

impl Rect {
    pub fn new(offset: [i32; 2], extent: [u32; 2]) -> Self {
        Self { min: offset, max: [0, 1].map(|axis| offset[axis].saturating_add_unsigned(extent[axis])) }
    }

    #[inline(always)]
    pub fn intersect(self, other: Self) -> Self {
        Self {
            min: [self.min[0].max(other.min[0]), self.min[1].max(other.min[1])],
            max: [self.max[0].min(other.max[0]), self.max[1].min(other.max[1])],
        }
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        (self.min[0] >= self.max[0]) | (self.min[1] >= self.max[1])
    }
}
