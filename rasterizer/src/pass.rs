//! The attachments that a run of draws renders to.

use softlane_texel::{Format, Reduction};

use crate::{MAX_COLOR_ATTACHMENTS, Rect};

#[derive(Clone, Copy, Debug, Default)]
pub struct Pass {
    /// Nothing outside is read or written. It lies within every surface.
    pub area: Rect,
    pub samples: u32,
    /// How many layers of each surface there are. Primitives for any other `Layer` are dropped.
    pub layers: u32,
    /// What shaders read as `ViewIndex`.
    pub view: u32,
    pub colors: [Option<Attachment>; MAX_COLOR_ATTACHMENTS],
    pub depth: Option<Attachment>,
    pub stencil: Option<Attachment>,
    /// How depth and stencil are resolved, unless it is to their first sample.
    pub depth_stencil_reductions: [Option<Reduction>; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Attachment {
    pub surface: Surface,
    /// The clear colour's bits, or those of the depth or the stencil value first. `None` keeps the contents.
    pub clear: Option<[u32; 4]>,
    /// Whether the surface is wanted afterwards. If not, it may or may not be written.
    pub store: bool,
    /// For colours, receives the mean of the samples, or the first one of integers.
    pub resolve: Option<Surface>,
}

/// One level of one plane of an image.
#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub address: u64,
    pub row_pitch: u64,
    pub sample_pitch: u64,
    pub layer_pitch: u64,
    /// Has one aspect, and 1, 2, 4, 8 or 16 bytes.
    pub format: Format,
}

impl Surface {
    pub(crate) fn layer(self, layer: u32) -> Self {
        Self { address: self.address + u64::from(layer) * self.layer_pitch, ..self }
    }
}
