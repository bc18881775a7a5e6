//! Draws to pixels.
//!
//! A [`Pipeline`] is a set of `kernels`: everything that runs for each vertex or sample, written as lane IR. To
//! render a [`Pass`], `geometry` jobs turn its draws into triangles sorted by tile, and then each `tile` is
//! covered, shaded and stored by one thread.

mod capture;
mod counters;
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
mod stock;
pub mod tessellator;
mod tile;

pub use capture::{CaptureBuffer, CaptureBuffers, MAX_CAPTURE_BUFFERS};
pub use counters::{Counters, Statistic, Statistics};
pub use draw::{
    DepthBias, Draw, Dynamic, Indices, MAX_SIZE, MAX_VIEWPORTS, MAX_WIDTH, Rect, Region, StencilValues, Stipple,
    VertexBuffer, Viewport,
};
pub use memo::Memo;
pub use pass::{Attachment, Pass, Surface};
pub use pipeline::{MAX_DISTANCES, MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, MAX_PATCH_SIZE, Pipeline, Stages};
pub use pool::lock;
pub use prefetch::prefetch;
pub use render::Rasterizer;
pub use softlane_shader::MAX_STREAMS;
pub use state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColorTarget, CullMode, DepthStencil, FrontFace, LineMode, LogicOp,
    MAX_COLOR_ATTACHMENTS, Multisample, PipelineState, PolygonMode, ProvokingVertex, Rasterization, StencilOp,
    StencilTest, Topology, VertexAttribute,
};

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
