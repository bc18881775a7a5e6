//! One entry point, specialised and ready to be lowered.

use std::collections::BTreeMap;
use std::sync::Arc;

use softlane_ir::Builder;

use crate::lower::{self, Usage};
use crate::probe::{Outcome, Probes};
use crate::program::Program;
use crate::{
    Bindings, Effects, Error, Interface, Layout, Modes, Module, Outputs, Resource, Slot, Stage, StageIo, Varying,
};

/// What is chosen for a shader from outside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Specialization {
    /// By `SpecId`.
    constants: BTreeMap<u32, u64>,
    /// 8, 16, 32 or 64.
    pub subgroup_size: Option<u32>,
    pub probes: Probes,
}

impl Specialization {
    /// Sets a constant from its little-endian bytes, of which the first eight count.
    pub fn set(&mut self, id: u32, bytes: &[u8]) {
        self.constants.insert(id, bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
    }

    pub(crate) fn get(&self, id: u32) -> Option<u64> {
        self.constants.get(&id).copied()
    }
}

/// An entry point that is known to lower.
#[derive(Debug)]
pub struct Shader {
    program: Program,
    usage: Usage,
    subgroup_size: u32,
}

impl Shader {
    /// Specialises an entry point, and refuses it if it needs anything unsupported.
    pub fn new(module: &Module, name: &str, stage: Stage, specialization: &Specialization) -> Result<Self, Error> {
        let program = Program::new(module, name, stage, specialization)?;
        let usage = lower::survey(&program)?;
        Ok(Self { program, usage, subgroup_size: specialization.subgroup_size.unwrap_or(crate::SUBGROUP_SIZE) })
    }

    pub fn stage(&self) -> Stage {
        self.program.stage
    }

    pub fn modes(&self) -> &Modes {
        &self.program.modes
    }

    pub fn effects(&self) -> Effects {
        self.usage.effects
    }

    /// The lanes that the kernel must have, if the code can tell.
    pub fn subgroup_size(&self) -> Option<u32> {
        self.effects().contains(Effects::SUBGROUPS).then_some(self.subgroup_size)
    }

    /// The most lanes that the kernel should have. The races that are seen first depend on the width of a batch, so
    /// with [`Probes::history`] that is the same on every CPU.
    pub fn most_lanes(&self) -> u32 {
        if self.probes().history { self.subgroup_size.min(crate::SUBGROUP_SIZE) } else { u32::MAX }
    }

    /// The descriptor variables that the code uses, ordered by binding.
    pub fn resources(&self) -> &[Resource] {
        &self.usage.resources
    }

    /// The push constant block, if the code reads it.
    pub fn push_constants(&self) -> Option<&Arc<Layout>> {
        self.usage.push_constants.as_ref()
    }

    /// The inputs that the code reads, ordered by slot.
    pub fn inputs(&self) -> &[Varying] {
        &self.usage.inputs
    }

    /// Every output with a location, and the built-in outputs that the code touches, ordered by slot.
    pub fn outputs(&self) -> &[Varying] {
        &self.usage.outputs
    }

    /// The bytes of Workgroup variables. They should start as zero.
    pub fn shared_memory_size(&self) -> u32 {
        self.usage.shared_memory_size
    }

    pub fn module(&self) -> &Module {
        &self.program.module
    }

    /// The inputs and outputs that it declares, by name.
    pub fn interface(&self) -> Result<Interface, Error> {
        self.program.own_interface()
    }

    pub fn probes(&self) -> Probes {
        self.program.probes
    }

    pub fn has_probes(&self) -> bool {
        self.usage.has_probes(&self.program)
    }

    /// With [`Probes::faults`], where in the module the first instruction is that reads an input.
    pub fn first_read(&self, input: Slot) -> Option<u32> {
        self.usage.probes.input_reads.get(&input).copied()
    }

    /// With [`Probes::faults`], whether any instruction writes an output.
    pub fn writes(&self, output: Slot) -> bool {
        self.usage.probes.written_outputs.contains(&output)
    }

    /// With [`Probes::pixel`], sends one sample of the fragments that [`Self::emit`] has just shaded.
    pub fn trace_fragment(
        &self,
        b: &Builder,
        bindings: &dyn Bindings,
        stage: &dyn StageIo,
        outputs: &Outputs,
        outcome: &Outcome,
    ) -> Result<(), Error> {
        lower::trace_fragment(&self.program, &self.usage, b, bindings, stage, outputs, outcome)
    }

    /// Inlines one invocation at the builder's position.
    pub fn emit(&self, b: &Builder, bindings: &dyn Bindings, stage: &dyn StageIo) -> Result<Outputs, Error> {
        lower::emit(&self.program, &self.usage, b, bindings, stage)
    }
}
