//! What a script means, whichever language it is written in.

mod buffer;
mod command;
mod pipeline;

use std::collections::HashMap;
use std::ops::{Index, IndexMut};
use std::path::PathBuf;

use ash::vk;

pub use buffer::*;
pub use command::*;
pub use pipeline::*;

use crate::compile::TargetEnv;
use crate::data::Format;
use crate::error::Error;

/// A parsed script, ready to [run](Script::run).
#[derive(Debug, Default)]
pub struct Script {
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) shaders: Vec<Shader>,
    pub(crate) buffers: Vec<Buffer>,
    pub(crate) samplers: Vec<Sampler>,
    pub(crate) pipelines: Vec<Pipeline>,
    pub(crate) pipeline_names: HashMap<String, PipelineId>,
    pub(crate) commands: Vec<Command>,
    /// The files that it has read shaders and data from.
    pub(crate) inputs: Vec<PathBuf>,
    /// A part of the language that this runner lacks. It fails the script only if the requirements do not skip it.
    pub(crate) unsupported: Option<Error>,
}

macro_rules! tables {
    ($($id:ident: $item:ty, $table:ident, $add:ident;)*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $id(usize);

        impl Script {
            pub(crate) fn $add(&mut self, item: $item) -> $id {
                self.$table.push(item);
                $id(self.$table.len() - 1)
            }
        }

        impl Index<$id> for Script {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$table[id.0]
            }
        }

        impl IndexMut<$id> for Script {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$table[id.0]
            }
        }
    )*};
}

tables! {
    ShaderId: Shader, shaders, add_shader;
    BufferId: Buffer, buffers, add_buffer;
    SamplerId: Sampler, samplers, add_sampler;
    PipelineId: Pipeline, pipelines, add_pipeline;
}

impl Script {
    /// Adds `pipeline` unless an equal one exists, so that the driver compiles it once.
    pub(crate) fn intern_pipeline(&mut self, pipeline: Pipeline) -> PipelineId {
        let known = self.pipelines.iter().position(|other| *other == pipeline);
        known.map_or_else(|| self.add_pipeline(pipeline), PipelineId)
    }

    /// The files that it has read shaders and data from.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    pub(crate) fn shader_ids(&self) -> impl Iterator<Item = ShaderId> + use<> {
        (0..self.shaders.len()).map(ShaderId)
    }

    pub(crate) fn buffer_ids(&self) -> impl Iterator<Item = BufferId> + use<> {
        (0..self.buffers.len()).map(BufferId)
    }

    pub(crate) fn pipeline_ids(&self) -> impl Iterator<Item = PipelineId> + use<> {
        (0..self.pipelines.len()).map(PipelineId)
    }
}

/// Something that the script declares it needs. A driver without it skips the script.
#[derive(Clone, Debug, PartialEq)]
pub enum Requirement {
    /// A member of a feature structure, or of the float controls.
    Feature(String),
    /// An instance or device extension.
    Extension(String),
    Version(u32),
    SubgroupOperations(vk::SubgroupFeatureFlags),
    SubgroupStages(vk::ShaderStageFlags),
    Attachment(Format),
}

#[derive(Debug)]
pub struct Shader {
    pub name: String,
    pub line: usize,
    /// Empty for a SPIR-V module that serves several stages.
    pub stage: vk::ShaderStageFlags,
    pub target: Option<TargetEnv>,
    pub source: Source,
}

#[derive(Debug)]
pub enum Source {
    /// Compilation units that are linked into one stage.
    Glsl(Vec<Text>),
    Assembly(Text),
    Binary(Vec<u32>),
}

#[derive(Clone, Debug)]
pub struct Text {
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Origin {
    /// The line of the script on which the text starts.
    Line(usize),
    File(String),
}

impl Text {
    /// Turns an error at a line of this text into one at a line of the script, or one that names the file.
    pub fn locate(&self, error: Error) -> Error {
        match (&self.origin, error.line) {
            (Origin::Line(first), Some(line)) => Error { line: Some(first + line.max(1) - 1), ..error },
            (Origin::File(name), Some(line)) => Error::new(format!("{name}:{line}: {error}")),
            (_, None) => error,
        }
    }
}

pub type Sampler = vk::SamplerCreateInfo<'static>;
