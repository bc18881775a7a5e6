//! Finds what a shader uses, by lowering it against stand-ins. Code that constants rule out counts for nothing.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rspirv::spirv::BuiltIn;
use rustc_hash::{FxHashMap, FxHashSet};
use softlane_ir::{Address, Builder, Type, Value};
use softlane_texel::{SamplerState, ViewState};

use super::Lowerer;
use super::probe::ProbeUsage;
use crate::error::{Result, unsupported};
use crate::module::Id;
use crate::program::{Descriptor, Program, Storage, Variable, packed_size};
use crate::{Binding, Bindings, BufferRange, Effects, Layout, Resource, Sampling, Slot, Stage, StageIo, Varying};

/// The most bytes that the variables of a workgroup may take.
const MAX_MEMORY: u64 = 1 << 28;

#[derive(Debug, Default)]
pub(crate) struct Usage {
    pub effects: Effects,
    pub resources: Vec<Resource>,
    pub push_constants: Option<Arc<Layout>>,
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    pub shared_memory_size: u32,
    pub probes: ProbeUsage,
    pub(super) shared_offsets: FxHashMap<Id, u32>,
    /// With their sizes.
    pub(super) locals_in_memory: Vec<(Id, u32)>,
    /// For each loop header, the locals that the loop reads and never writes.
    pub(super) loop_constants: FxHashMap<Id, Vec<Id>>,
    /// The buffers that variable pointers may point into.
    pub(super) pointer_targets: BTreeMap<Id, Descriptor>,
}

impl Usage {
    pub fn has_probes(&self, program: &Program) -> bool {
        program.probes != Default::default() || self.effects.contains(Effects::PRINTS)
    }
}

#[derive(Default)]
pub(super) struct Survey<'a> {
    usage: Usage,
    resources: BTreeMap<Id, &'a Variable>,
    inputs: BTreeMap<Slot, Varying>,
    built_in_outputs: BTreeSet<BuiltIn>,
    /// The locals that are too large to index in registers, with their sizes.
    indexed: BTreeMap<Id, u32>,
    /// The locals that hold more than constants.
    computed: FxHashSet<Id>,
    open_loops: Vec<Traffic>,
    loops: FxHashMap<Id, Traffic>,
}

/// The locals that a loop touches, and whether it writes each.
type Traffic = FxHashMap<Id, bool>;

pub(crate) fn survey(program: &Program) -> Result<Usage> {
    let (b, nothing) = (Builder::new("", crate::SUBGROUP_SIZE), Usage::default());
    let mut lowerer =
        Lowerer { survey: Some(RefCell::default()), ..Lowerer::new(program, &nothing, &b, &Probe, &Probe) };
    lowerer.invocation()?;
    let usage = lowerer.survey.expect("this is the survey").into_inner().finish(program);
    let invocations = program.modes.local_size.into_iter().map(u64::from).fold(1, u64::saturating_mul).max(64);
    let locals: u64 = usage.locals_in_memory.iter().map(|local| u64::from(local.1)).sum();
    match locals.saturating_mul(invocations).saturating_add(usage.shared_memory_size.into()) {
        ..=MAX_MEMORY => Ok(usage),
        bytes => Err(unsupported!("variables of {bytes} bytes in all")),
    }
}

impl<'a> Lowerer<'a> {
    pub fn note(&self, note: impl FnOnce(&mut Survey<'a>)) {
        if let Some(survey) = &self.survey {
            note(&mut survey.borrow_mut());
        }
    }

    pub fn note_effect(&self, effect: Effects) {
        self.note(|survey| survey.usage.effects |= effect);
    }

    /// The survey may stand an [`unknown`] in for code that would tell it nothing.
    pub fn is_survey(&self) -> bool {
        self.survey.is_some()
    }

    /// Where a Workgroup variable starts in shared memory.
    pub fn shared_offset(&self, variable: &Variable, aliased: bool) -> u32 {
        let Some(survey) = &self.survey else {
            return self.usage.shared_offsets.get(&variable.id).copied().unwrap_or(0);
        };
        let Usage { shared_offsets, shared_memory_size: size, .. } = &mut survey.borrow_mut().usage;
        *shared_offsets.entry(variable.id).or_insert_with(|| {
            let alignment = if variable.layout.size >= 64 { 64 } else { 4 };
            let start = if aliased { 0 } else { size.checked_next_multiple_of(alignment).unwrap_or(u32::MAX) };
            *size = start.saturating_add(packed_size(&variable.layout)).max(*size);
            start
        })
    }
}

impl<'a> Survey<'a> {
    pub fn resource(&mut self, variable: &'a Variable) {
        self.resources.insert(variable.id, variable);
    }

    pub fn pointer_target(&mut self, variable: &'a Variable, descriptor: Descriptor) {
        self.resource(variable);
        self.usage.pointer_targets.insert(variable.id, descriptor);
    }

    pub fn probes(&mut self) -> &mut ProbeUsage {
        &mut self.usage.probes
    }

    pub fn push_constants(&mut self, variable: &Variable) {
        self.usage.push_constants.get_or_insert_with(|| variable.layout.clone());
    }

    pub fn input(&mut self, input: Varying) {
        self.inputs.entry(input.slot).or_insert(input);
    }

    pub fn outputs(&mut self, outputs: &[Varying]) {
        for output in outputs {
            if let Slot::BuiltIn(built_in, _) = output.slot {
                self.built_in_outputs.insert(built_in);
            }
        }
    }

    pub fn touch_local(&mut self, id: Id, writes: bool) {
        if let Some(traffic) = self.open_loops.last_mut() {
            *traffic.entry(id).or_default() |= writes;
        }
    }

    pub fn indexed_local(&mut self, id: Id, size: u32) {
        self.indexed.insert(id, size);
    }

    pub fn computed_local(&mut self, id: Id) {
        self.computed.insert(id);
    }

    pub fn open_loop(&mut self) {
        self.open_loops.push(Traffic::default());
    }

    pub fn close_loop(&mut self, header: Id) {
        for (id, writes) in self.open_loops.pop().expect("the loop is open") {
            self.touch_local(id, writes);
            *self.loops.entry(header).or_default().entry(id).or_default() |= writes;
        }
    }

    fn finish(self, program: &Program) -> Usage {
        let mut usage = self.usage;
        usage.inputs = self.inputs.into_values().collect();
        usage.locals_in_memory = self.indexed.into_iter().filter(|(id, _)| self.computed.contains(id)).collect();
        let unwritten =
            |traffic: Traffic| traffic.into_iter().filter(|&(_, writes)| !writes).map(|(id, _)| id).collect();
        usage.loop_constants = self.loops.into_iter().map(|(header, traffic)| (header, unwritten(traffic))).collect();
        usage.resources = self.resources.into_values().filter_map(|variable| program.resource(variable)).collect();
        usage.resources.sort_by_key(|resource| resource.binding);
        for &id in &program.interface {
            match program.variable(id) {
                Ok(Some(Variable { storage: Storage::Output(outputs), .. })) => {
                    usage.outputs.extend(outputs.iter().filter(|output| match output.slot {
                        Slot::BuiltIn(built_in, _) => self.built_in_outputs.contains(&built_in),
                        Slot::Location { .. } => true,
                    }));
                }
                Ok(Some(Variable { storage: Storage::Input(inputs), .. }))
                    if program.stage == Stage::Fragment && inputs.iter().any(is_per_sample) =>
                {
                    usage.effects |= Effects::SAMPLE_RATE;
                }
                _ => {}
            }
        }
        usage.outputs.sort_by_key(|output| output.slot);
        usage.outputs.dedup_by_key(|output| output.slot);
        usage
    }
}

fn is_per_sample(input: &Varying) -> bool {
    input.sampling == Sampling::Sample
        || matches!(input.slot, Slot::BuiltIn(BuiltIn::SampleId | BuiltIn::SamplePosition, _))
}

/// A value that nothing is known about, not even that it equals another.
pub fn unknown(b: &Builder, ty: Type) -> Value {
    match ty {
        Type::Bool => b.ne(unknown(b, Type::I32), 0),
        _ => b.load(ty, Address::new(b.param(0))),
    }
}

/// Stands in for the pipeline.
pub(super) struct Probe;

impl Bindings for Probe {
    fn count(&self, _: Binding) -> u32 {
        u32::MAX
    }

    fn buffer(&self, b: &Builder, _: Binding, _: Value) -> BufferRange {
        self.push_constants(b)
    }

    fn push_constants(&self, b: &Builder) -> BufferRange {
        BufferRange { base: unknown(b, Type::I64), size: unknown(b, Type::I32) }
    }

    fn addressed_memory(&self, b: &Builder, _: Value) -> Option<BufferRange> {
        Some(self.push_constants(b))
    }

    fn image(&self, _: &Builder, _: Binding, _: Value) -> Value {
        unreachable!("the survey builds no image code")
    }

    fn sampler(&self, _: &Builder, _: Binding, _: Value) -> Value {
        unreachable!("the survey builds no image code")
    }

    fn view_state(&self, _: Binding, _: u32) -> ViewState {
        unreachable!("the survey builds no image code")
    }

    fn sampler_state(&self, _: Binding, _: u32) -> SamplerState {
        unreachable!("the survey builds no image code")
    }

    fn cancel_flag(&self, b: &Builder) -> Value {
        b.param(0)
    }
}

impl StageIo for Probe {
    fn input(&self, b: &Builder, _: Slot, _: Option<Value>) -> Value {
        unknown(b, Type::I32)
    }

    fn load_output(&self, b: &Builder, _: Slot, _: Option<Value>) -> Value {
        unknown(b, Type::I32)
    }

    fn store_output(&self, _: &Builder, _: Slot, _: Option<Value>, _: Value) {}

    fn is_helper(&self, b: &Builder) -> Value {
        unknown(b, Type::Bool)
    }

    fn shared_memory(&self, b: &Builder) -> Value {
        b.param(0)
    }
}
