//! A module's declarations as one entry point sees them after specialization.

mod constants;
mod declarations;
mod flow;
mod interface;
mod modes;
mod types;
mod variables;

use rspirv::spirv::{Capability, Decoration, Op};

pub(crate) use constants::{Bits, Constant};
pub(crate) use flow::{Block, Exit, Flow, Loop};
pub(crate) use types::{ImageType, Type, TypeKind, packed_size};
pub(crate) use variables::{Descriptor, Storage, Variable};

use crate::error::{Result, malformed, unsupported};
use crate::module::{Decorations, Id, IdMap, Instruction};
use crate::probe::Probes;
use crate::{Modes, Module, Specialization, Stage};

#[derive(Debug)]
pub(crate) struct Program {
    pub module: Module,
    pub stage: Stage,
    pub entry: Id,
    /// The variables that the entry point lists.
    pub interface: Vec<Id>,
    pub modes: Modes,
    /// Whether some output is Invariant.
    pub invariant: bool,
    pub probes: Probes,
    types: IdMap<Type>,
    constants: IdMap<Constant>,
    /// A variable may be meant for another entry point, so what is wrong with it counts only once it is used.
    variables: IdMap<Result<Variable>>,
    imports: IdMap<InstructionSet>,
    /// The functions that the entry point can call.
    flows: IdMap<Flow>,
}

/// An imported set of extended instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum InstructionSet {
    Glsl,
    Printf,
    NonSemantic,
}

impl Program {
    pub fn new(module: &Module, name: &str, stage: Stage, specialization: &Specialization) -> Result<Self> {
        let entry = module.entry_point(name, stage)?;
        let mut program = Self {
            entry: entry.function,
            interface: entry.interface.clone(),
            probes: specialization.probes,
            ..Self::empty(module, stage)
        };
        for instruction in module.globals() {
            program.declare(instruction, specialization).map_err(|error| error.at(instruction))?;
        }
        program.modes = program.collect_modes()?;
        program.add_flow(program.entry, &mut Vec::new())?;
        Ok(program)
    }

    fn empty(module: &Module, stage: Stage) -> Self {
        Self {
            module: module.clone(),
            stage,
            entry: Id::default(),
            interface: Vec::new(),
            modes: Modes::default(),
            invariant: false,
            probes: Probes::default(),
            types: IdMap::default(),
            constants: IdMap::default(),
            variables: IdMap::default(),
            imports: IdMap::default(),
            flows: IdMap::default(),
        }
    }

    pub fn decorations(&self, id: Id) -> &Decorations {
        self.module.decorations().of(id)
    }

    /// The global variable with this id, if there is one.
    pub fn variable(&self, id: Id) -> Result<Option<&Variable>> {
        self.variables.get(id).map(|variable| variable.as_ref().map_err(Clone::clone)).transpose()
    }

    /// The global variables that could be declared.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.variables.values().flatten()
    }

    pub fn import(&self, id: Id) -> Result<InstructionSet> {
        self.imports.get(id).copied().ok_or_else(|| malformed!("{id} is not an instruction set"))
    }

    fn declare(&mut self, instruction: Instruction, specialization: &Specialization) -> Result<()> {
        let id = instruction.result;
        match instruction.op {
            Op::Capability => modes::check_capability(instruction.enumerant(0, Capability::from_u32)?)?,
            // What an extension or a memory model adds comes with a capability of its own.
            Op::Extension | Op::MemoryModel | Op::ExecutionMode | Op::ExecutionModeId => {}
            // Only non-semantic instructions may stand outside functions.
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {}
            Op::ExtInstImport => {
                let set = match instruction.string(0).0.as_str() {
                    "GLSL.std.450" => InstructionSet::Glsl,
                    "NonSemantic.DebugPrintf" => InstructionSet::Printf,
                    "DebugInfo" | "OpenCL.DebugInfo.100" => InstructionSet::NonSemantic,
                    name if name.starts_with("NonSemantic.") => InstructionSet::NonSemantic,
                    name => return Err(unsupported!("instruction set {name}")),
                };
                self.imports.insert(id, set);
            }
            Op::Variable => {
                self.invariant |= self.interface.contains(&id)
                    && self.is_decorated(id, self.pointee(instruction.result_type)?, Decoration::Invariant)?;
                let variable = self.decode_variable(instruction).map_err(|error| error.at(instruction));
                self.variables.insert(id, variable);
            }
            Op::TypeForwardPointer => self.declare_forward_pointer(instruction.id(0)),
            op if op.is_type() => self.declare_type(instruction)?,
            op if op.is_constant() || op == Op::Undef => self.declare_constant(instruction, specialization)?,
            _ => return Err(unsupported!("this instruction outside a function")),
        }
        Ok(())
    }
}
