//! Draws to pixels.

mod draw;
mod pass;
mod state;
pub mod tessellator;

use std::sync::Arc;

use softlane_jit::Jit;
use softlane_shader::{Bindings, Shader};

pub use draw::{DepthBias, Draw, Dynamic, Indices, MAX_SIZE, MAX_WIDTH, Rect, StencilValues, VertexBuffer, Viewport};
pub use pass::{Attachment, Pass, Surface};
pub use state::{
    Blend, BlendEquation, BlendFactor, BlendOp, ColorTarget, CullMode, DepthStencil, FrontFace, LogicOp,
    MAX_COLOR_ATTACHMENTS, Multisample, PipelineState, PolygonMode, StencilOp, StencilTest, Topology, VertexAttribute,
};

/// The compiled kernels of a graphics pipeline.
pub struct Pipeline;

#[derive(Clone, Copy)]
pub struct Stages<'a> {
    pub vertex: &'a Shader,
    /// Control, then evaluation.
    pub tessellation: Option<[&'a Shader; 2]>,
    pub fragment: Option<&'a Shader>,
}

/// Why a pipeline could not be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Shader(#[from] softlane_shader::Error),
    #[error(transparent)]
    Jit(#[from] softlane_jit::Error),
    #[error("unsupported pipeline: {0}")]
    Unsupported(String),
}

/// Compiles pipelines and renders passes. Many threads may use it at once.
pub struct Rasterizer(Arc<Jit>);

impl Rasterizer {
    pub fn new(jit: Arc<Jit>) -> Self {
        Self(jit)
    }

    pub fn compile(&self, _: &PipelineState, _: &Stages, _: &dyn Bindings) -> Result<Pipeline, Error> {
        Err(Error::Unsupported(format!("graphics on {}", self.0.backend())))
    }

    /// Renders one layer of one subpass on the current thread pool.
    ///
    /// # Safety
    /// Every address must be valid.
    pub unsafe fn render(&self, _: &Pass, _: &[Draw]) -> Result<(), Error> {
        Err(Error::Unsupported("graphics".into()))
    }
}
