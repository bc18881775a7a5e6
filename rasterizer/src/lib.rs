//! Draws to pixels.
//!
//! A [`Pipeline`] is a set of `kernels`: everything that runs for each vertex or sample, written as lane IR. To
//! render a [`Pass`], `geometry` jobs turn its draws into triangles sorted by tile, and then each `tile` is
//! covered, shaded and stored by one thread.

mod draw;
mod geometry;
mod kernels;
mod memo;
pub mod parallel;
mod pass;
mod pipeline;
mod pool;
mod prefetch;
mod render;
mod samples;
mod state;
mod statistics;
mod stock;
pub mod tessellator;
mod tile;

pub use draw::{
    DepthBias, Draw, Dynamic, Indices, MAX_SIZE, MAX_VIEWPORTS, MAX_WIDTH, Rect, Region, StencilValues, VertexBuffer,
    Viewport,
};
pub use pass::{Attachment, Pass, Surface};
pub use pipeline::{MAX_DISTANCES, MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, MAX_PATCH_SIZE, Pipeline, Stages};
pub use prefetch::prefetch;
pub use render::Rasterizer;
pub use state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColorTarget, CullMode, DepthStencil, FrontFace, LogicOp,
    MAX_COLOR_ATTACHMENTS, Multisample, PipelineState, PolygonMode, StencilOp, StencilTest, Topology, VertexAttribute,
};
pub use statistics::{Statistic, Statistics};

/// Why a kernel could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Shader(#[from] softlane_shader::Error),
    #[error(transparent)]
    Jit(#[from] softlane_jit::Error),
    #[error("unsupported pipeline: {0}")]
    Unsupported(String),
}
