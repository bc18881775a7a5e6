//! Draws to pixels.

mod draw;
mod pass;
mod state;
pub mod tessellator;

pub use draw::{DepthBias, Draw, Dynamic, Indices, MAX_SIZE, MAX_WIDTH, Rect, StencilValues, VertexBuffer, Viewport};
pub use pass::{Attachment, Pass, Surface};
pub use state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColorTarget, CullMode, DepthStencil, FrontFace, LogicOp,
    MAX_COLOR_ATTACHMENTS, Multisample, PipelineState, PolygonMode, StencilOp, StencilTest, Topology, VertexAttribute,
};

/// The compiled kernels of a graphics pipeline.
pub struct Pipeline;
