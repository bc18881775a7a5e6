//! What a module declares, whether or not its code uses it, and whether or not softlane can run it.

use std::sync::Arc;

use crate::program::Program;
use crate::{Binding, Error, Layout, Module, Resource, Specialization, Stage, Varying};

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// Descriptors by binding, and then the other kinds.
    pub blocks: Vec<Block>,
    /// The descriptor variables of a kind that softlane knows, buffers included, by binding.
    pub resources: Vec<Resource>,
    pub interfaces: Vec<Interface>,
}

/// A struct with an explicit layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// The name of its type. In stripped SPIR-V that is made from its id: `_12`.
    pub name: String,
    /// The name of its variable.
    pub instance: Option<String>,
    pub kind: BlockKind,
    pub binding: Option<Binding>,
    /// The dimensions of an array of descriptors; `None` for a runtime array.
    pub counts: Vec<Option<u32>>,
    pub layout: Arc<Layout>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlockKind {
    Uniform,
    Storage,
    PushConstant,
    Workgroup,
    ShaderRecord,
    /// The type behind a buffer device address.
    DeviceAddress,
}

/// The inputs and outputs of an entry point.
#[derive(Clone, Debug)]
pub struct Interface {
    pub entry_point: String,
    pub stage: Stage,
    pub inputs: Vec<InterfaceMember>,
    pub outputs: Vec<InterfaceMember>,
}

/// A leaf of an input or output variable.
#[derive(Clone, Debug)]
pub struct InterfaceMember {
    pub path: String,
    /// Its type, with each scalar in words of its own.
    pub layout: Arc<Layout>,
    /// Its first word.
    pub first: Varying,
    /// All of them.
    pub words: Vec<Varying>,
    /// How many locations it takes: none if it is built in.
    pub locations: u32,
    /// Which colour of dual-source blending it is. The location of `first` is that much further on.
    pub index: u32,
}

impl Declarations {
    /// Fails only if a block or an interface cannot be laid out.
    pub fn new(module: &Module, specialization: &Specialization) -> Result<Self, Error> {
        Program::declarations(module, specialization)
    }
}

impl Block {
    /// Whether its type or its variable has this name.
    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.instance.as_deref() == Some(name)
    }
}
