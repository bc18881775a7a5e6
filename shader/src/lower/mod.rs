//! Lowers one invocation to lane IR, with every call inlined and every value split into scalars.
//!
//! A shader is lowered twice. The [`survey`] runs once, against stand-ins, to find what the code really uses. Each
//! [`emit`] then knows which variables need memory, and which of them a loop leaves alone.

mod access;
mod arithmetic;
mod bounds;
mod composite;
mod control;
mod convert;
mod descriptor;
mod fragment;
mod glsl;
mod image;
mod interface;
mod item;
mod linear;
mod locals;
mod memory;
mod number;
mod packing;
mod pointer;
mod probe;
mod subgroup;
mod survey;
mod unroll;

use std::cell::RefCell;

use rspirv::spirv::{MemorySemantics, Op, Scope};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use softlane_ir::{Builder, Label, Value, Var};

pub(crate) use survey::{Usage, survey};

use crate::error::{Result, unsupported};
use crate::module::{Id, IdMap, Instruction};
use crate::probe::{Ordering, Outcome};
use crate::program::{Bits, InstructionSet, Program};
use crate::{Bindings, Effects, Outputs, StageIo};
use item::{Item, Scalars};
use locals::Local;
use probe::Prober;
use survey::{Probe, Survey};

struct Lowerer<'a> {
    program: &'a Program,
    b: &'a Builder,
    bindings: &'a dyn Bindings,
    stage: &'a dyn StageIo,
    /// What the survey found; nothing while it runs.
    usage: &'a Usage,
    survey: Option<RefCell<Survey<'a>>>,
    /// The latest result of each id. Nothing is recursive, so one is enough.
    items: IdMap<Item<'a>>,
    /// What carries a phi, or another result, over a jump.
    carriers: IdMap<SmallVec<[Var; 4]>>,
    locals: IdMap<Local<'a>>,
    /// The memory of each local that has some.
    scratch: FxHashMap<Id, Value>,
    /// Known upper bounds of integers, which hold in all lanes.
    bounds: RefCell<FxHashMap<Value, u32>>,
    discarded: Var,
    /// The end of the invocation.
    end: Label,
    effort: control::Effort,
    /// Where in the module the current instruction is.
    instruction: u32,
    prober: Option<Prober<'a>>,
}

pub(crate) fn emit(
    program: &Program,
    usage: &Usage,
    b: &Builder,
    bindings: &dyn Bindings,
    stage: &dyn StageIo,
) -> Result<Outputs> {
    let scratch = usage.locals_in_memory.iter().map(|&(id, size)| (id, locals::reserve(b, usage, size))).collect();
    let mut lowerer = Lowerer { scratch, ..Lowerer::new(program, usage, b, bindings, stage) };
    lowerer.invocation()?;
    lowerer.outputs()
}

pub(crate) fn trace_fragment(
    program: &Program,
    usage: &Usage,
    b: &Builder,
    bindings: &dyn Bindings,
    stage: &dyn StageIo,
    outputs: &Outputs,
    outcome: &Outcome,
) -> Result<()> {
    let traced = Lowerer::new(program, usage, b, bindings, stage).trace_fragment(outputs, outcome);
    b.close();
    traced
}

/// The value of the instruction inside an `OpSpecConstantOp`.
pub(crate) fn fold(program: &Program, instruction: Instruction) -> Result<Bits> {
    let (b, usage) = (Builder::new("", crate::SUBGROUP_SIZE), Usage::default());
    let lowerer = Lowerer::new(program, &usage, &b, &Probe, &Probe);
    let scalars = lowerer.scalars_of(&lowerer.compute(instruction)?)?;
    scalars.iter().map(|&value| b.as_constant(value).ok_or_else(|| unsupported!("this constant"))).collect()
}

impl<'a> Lowerer<'a> {
    fn new(
        program: &'a Program,
        usage: &'a Usage,
        b: &'a Builder,
        bindings: &'a dyn Bindings,
        stage: &'a dyn StageIo,
    ) -> Self {
        let (items, carriers, locals, scratch, bounds, effort) = Default::default();
        let (discarded, end, survey) = (b.var(false), b.open_block(), None);
        Self {
            program,
            b,
            bindings,
            stage,
            usage,
            survey,
            items,
            carriers,
            locals,
            scratch,
            bounds,
            discarded,
            end,
            effort,
            instruction: 0,
            prober: usage.has_probes(program).then(|| Prober::new(b)),
        }
    }

    fn invocation(&mut self) -> Result<()> {
        self.probe_begin();
        self.declare_globals()?;
        self.call(self.program.entry, Vec::new())?;
        self.b.close();
        self.b.set_location(Default::default());
        Ok(())
    }

    /// Lowers anything but a phi or a terminator.
    fn instruction(&mut self, instruction: Instruction<'a>) -> Result<()> {
        let item = match instruction.op {
            Op::LoopMerge | Op::SelectionMerge | Op::AssumeTrueKHR => return Ok(()),
            Op::MemoryBarrier => return self.fence(instruction),
            Op::ControlBarrier => return self.fence(instruction.skip(1)).and(self.barrier(instruction.id(0))),
            Op::Store => return self.store(&self.pointer(instruction.id(0))?, &self.data(instruction.id(1))?),
            Op::CopyMemory => {
                let value = self.load(&self.pointer(instruction.id(1))?)?;
                return self.store(&self.pointer(instruction.id(0))?, &value);
            }
            Op::EmitVertex | Op::EndPrimitive | Op::EmitStreamVertex | Op::EndStreamPrimitive => {
                return self.emit_geometry(instruction);
            }
            Op::ImageWrite => return self.write_image(instruction),
            Op::AtomicStore => return self.atomic(instruction).map(drop),
            Op::DemoteToHelperInvocation => {
                self.demote();
                return Ok(());
            }
            Op::Variable => self.declare_variable(instruction)?,
            Op::FunctionCall => {
                let arguments = instruction.ids_from(1).map(|id| self.item(id)).collect::<Result<_>>()?;
                let Some(result) = self.call(instruction.id(0), arguments)? else { return Ok(()) };
                result
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match self.program.import(instruction.id(0))? {
                InstructionSet::Glsl => Item::Data(self.glsl(instruction)?),
                InstructionSet::Printf => return self.print(instruction.skip(2)),
                InstructionSet::NonSemantic => return Ok(()),
            },
            _ => self.compute(instruction)?,
        };
        self.define(instruction.result, item)
    }

    /// Lowers an instruction that has a result and leaves control flow alone.
    fn compute(&self, instruction: Instruction) -> Result<Item<'a>> {
        let op = instruction.op;
        let between = |first: Op, last: Op| (first..=last).contains(&op);
        let scalars: Result<Scalars> = match op {
            Op::Load => return self.load_item(instruction.id(0)),
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => return self.item(instruction.id(0)),
            Op::AccessChain | Op::InBoundsAccessChain | Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                return self.access_chain(instruction).map(Item::Pointer);
            }
            Op::SampledImage | Op::Image | Op::ImageTexelPointer => return self.image_handle(instruction),
            Op::FMul | Op::VectorTimesScalar => return self.product(instruction),
            Op::Undef => self.zeros(instruction.result_type),
            Op::ArrayLength => self.array_length(instruction),
            Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => self.compare_pointers(instruction),
            Op::IsHelperInvocationEXT => Ok([self.is_helper()].into_iter().collect()),
            Op::Select | Op::Any | Op::All => self.composite(instruction),
            _ if between(Op::VectorExtractDynamic, Op::CompositeInsert) => self.composite(instruction),
            _ if op == Op::Transpose || between(Op::MatrixTimesScalar, Op::Dot) => self.linear(instruction),
            _ if between(Op::SDot, Op::SUDotAccSat) => self.integer_dot(instruction),
            _ if between(Op::ImageSampleImplicitLod, Op::ImageQuerySamples) => self.image(instruction),
            _ if between(Op::ConvertFToU, Op::Bitcast) => self.convert(instruction),
            _ if between(Op::SNegate, Op::BitCount) => self.arithmetic(instruction),
            _ if between(Op::DPdx, Op::FwidthCoarse) => self.derivative(instruction),
            _ if between(Op::AtomicLoad, Op::AtomicXor) => self.atomic(instruction),
            Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => self.atomic(instruction),
            _ if between(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => self.subgroup(instruction.skip(1)),
            Op::GroupNonUniformRotateKHR => self.subgroup(instruction.skip(1)),
            _ if between(Op::SubgroupBallotKHR, Op::SubgroupReadInvocationKHR) => self.subgroup(instruction),
            _ => Err(unsupported!("this instruction")),
        };
        scalars.map(Item::Data)
    }

    /// The lanes of a subgroup are always in step, so only wider scopes wait.
    fn barrier(&self, scope: Id) -> Result<()> {
        match Scope::from_u32(self.program.constant_word(scope)?) {
            Some(Scope::Subgroup | Scope::Invocation) => self.probe_ordering(Ordering::SubgroupBarrier),
            _ => self.wait_for_group(),
        }
        Ok(())
    }

    /// Orders memory as the first two operands, a scope and semantics, ask. A workgroup runs on one thread in program
    /// order, so only wider scopes need anything. Vulkan has no order stronger than acquire and release.
    fn fence(&self, operands: Instruction) -> Result<()> {
        let scope = Scope::from_u32(self.program.constant_word(operands.id(0))?);
        let semantics = MemorySemantics::from_bits_retain(self.program.constant_word(operands.id(1))?);
        if !matches!(scope, Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation))
            && semantics.intersects(MemorySemantics::UNIFORM_MEMORY | MemorySemantics::IMAGE_MEMORY)
        {
            self.b.fence();
        }
        Ok(())
    }

    fn wait_for_group(&self) {
        self.note_effect(Effects::BARRIERS);
        self.probed_barrier();
    }
}
