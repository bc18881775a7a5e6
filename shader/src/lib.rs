//! The shader front end: SPIR-V to lane IR.
//!
//! Data goes one way. A [`Module`] holds the instructions and their collected decorations. A [`Shader`] is one entry
//! point of it, specialised: types, constants, layouts and interfaces. [`Shader::emit`] lowers one invocation into a
//! kernel that somebody else builds, who provides [`Bindings`] and a [`StageIo`].

mod declarations;
mod environment;
mod error;
mod layout;
mod lower;
pub mod math;
mod module;
pub mod probe;
mod program;
mod reflection;
mod shader;

pub use declarations::{Block, BlockKind, Declarations, Interface, InterfaceMember};
pub use environment::{Bindings, BufferRange, InterpolateAt, Outputs, StageIo};
pub use error::Error;
pub use layout::{Layout, Member, Part, Scalar, ScalarKind, Sequence, SequenceKind, Shape, join_path};
pub use module::{Module, SourceLine};
pub use reflection::{
    Binding, Capture, Domain, Effects, GeometryModes, Interpolation, MAX_STREAMS, Modes, Resource, ResourceKind,
    Sampling, Slot, Spacing, Stage, TessellationModes, Varying, Winding,
};
pub use rspirv::spirv::{BuiltIn, ImageFormat};
pub use shader::{Shader, Specialization};

/// The number of invocations in a subgroup, on every CPU, unless a [`Specialization`] has another.
pub const SUBGROUP_SIZE: u32 = 16;
