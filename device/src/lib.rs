//! A safe, typed GPU on CPU threads.
//!
//! A [`Recorder`] checks commands and makes a [`CommandList`], which keeps alive all that it names. A [`Device`] runs
//! lists in order, and spreads each command over its threads. A [`Pipeline`] is compiled when a command first needs
//! it, for the formats and samplers that are bound then.

mod command;
mod config;
mod descriptor;
mod device;
mod error;
mod execute;
mod float_state;
pub mod limits;
mod pipeline;
mod query;
mod queue;
mod resource;

pub use command::{
    AttachmentInfo, BufferRows, CaptureCounters, CapturedDraw, CommandList, DrawCall, ImagePart, Indirect, Operations,
    Recorder, RenderPass, RenderTarget, Rendering, Subpass,
};
pub use config::Config;
pub use descriptor::{BindingInfo, Descriptor, DescriptorKind, DescriptorSet, Resource, SetLayout};
pub use device::Device;
pub use error::{Error, Result, catch_panic};
pub use execute::Listener;
pub use float_state::with_default_float_state;
pub use pipeline::{BindPoint, Faces, GraphicsState, Module, Output, Pipeline, PipelineLayout, Setting, Shader};
pub use query::{Query, QueryKind, QueryPool, QueryResultLayout};
pub use queue::{Flag, Submission, Timeline};
pub use resource::{Buffer, BufferView, Image, ImageView, MEMORY_ALIGNMENT, Memory, MemoryRange, Sampler, Span};
pub use softlane_check as check;
pub use softlane_jit::Backend;
pub use softlane_rasterizer as rasterizer;
use softlane_rasterizer::lock;
pub use softlane_shader::{Specialization, Stage};
pub use softlane_texel as texel;
