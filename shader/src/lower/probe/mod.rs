//! Builds [probes](crate::probe). The rest of the lowering calls the `probe_` methods, each of which does nothing unless
//! its probes were asked for. None of them changes a value that the shader computes.

mod bounds;
mod control;
mod history;
mod trail;
mod unwritten;
mod values;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rspirv::spirv::BuiltIn;
use rustc_hash::FxHashMap;
use softlane_ir::{Address, Builder, Type, Value};

pub(super) use trail::Trail;

use super::Lowerer;
use super::interface::to_words;
use super::item::Scalars;
use super::number::split;
use crate::module::Id;
use crate::probe::{Data, Datum, Event, HEADER_WORDS, Object, Probes, Site};
use crate::{Binding, Layout, Slot, Stage};

/// A message with more columns gets memory of its own.
const USUAL_COLUMNS: u32 = 64;
/// The most words of one value that a message shows.
const MAX_DATA_WORDS: usize = 64;

/// What the survey finds for the probes.
#[derive(Debug, Default)]
pub(crate) struct ProbeUsage {
    /// The first instruction that reads each input.
    pub input_reads: BTreeMap<Slot, u32>,
    pub written_outputs: BTreeSet<Slot>,
    /// The buffers that the shader writes; `None` stands for any that a pointer or an index chooses.
    written_buffers: BTreeSet<Option<Binding>>,
    /// The variables that start unwritten.
    unwritten: Vec<(Id, Arc<Object>)>,
}

/// What lowering keeps while it builds probes.
pub(super) struct Prober<'a> {
    /// The scratch memory for messages.
    area: Value,
    /// The scratch memory in which barriers count arrivals.
    tally: Value,
    state: RefCell<State<'a>>,
}

#[derive(Default)]
struct State<'a> {
    objects: FxHashMap<Id, Arc<Object>>,
    /// Where scalars were loaded from.
    origins: FxHashMap<Value, trail::Origin<'a>>,
    /// The open loops, the outermost first.
    loops: Vec<control::OpenLoop<'a>>,
    barriers: u32,
    /// For the results that may hold something unwritten, a tag for each scalar.
    tags: FxHashMap<Id, Scalars>,
    unwritten: Option<Arc<[Arc<Object>]>>,
    /// The latest instruction that stores to each output.
    output_stores: FxHashMap<Id, u32>,
}

fn message_area(b: &Builder, columns: u32) -> Value {
    b.scratch(4 * (HEADER_WORDS as u32 + columns * b.lanes()))
}

impl Prober<'_> {
    pub fn new(b: &Builder) -> Self {
        Self { area: message_area(b, USUAL_COLUMNS), tally: b.scratch(8), state: RefCell::default() }
    }
}

/// The values of a message.
struct Columns<'b> {
    b: &'b Builder,
    values: Vec<Value>,
}

impl Columns<'_> {
    /// A `Bool`, or anything of 32 bits.
    fn word(&mut self, value: Value) -> Datum {
        let b = self.b;
        let value = if b.ty(value) == Type::Bool { b.select(value, 1, 0) } else { b.bitcast(value, Type::I32) };
        if let Some(bits) = b.as_constant(value) {
            return Datum::Constant(bits as u32);
        }
        let column = self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        Datum::Column(column as u32)
    }

    fn long(&mut self, value: Value) -> [Datum; 2] {
        split(self.b, value).map(|word| self.word(word))
    }

    fn words(&mut self, layout: &Arc<Layout>, words: &[Value]) -> Data {
        Data { layout: layout.clone(), words: words.iter().take(MAX_DATA_WORDS).map(|&word| self.word(word)).collect() }
    }

    fn data(&mut self, layout: &Arc<Layout>, scalars: &[Value]) -> Data {
        self.words(layout, &to_words(self.b, layout, scalars))
    }
}

impl<'a> Lowerer<'a> {
    fn probes(&self) -> Probes {
        self.program.probes
    }

    fn prober(&self) -> &Prober<'a> {
        self.prober.as_ref().expect("a shader with probes has a prober")
    }

    /// Nothing that `work` calls may ask for the state again.
    fn with_state<T>(&self, work: impl FnOnce(&mut State<'a>) -> T) -> T {
        work(&mut self.prober().state.borrow_mut())
    }

    /// Builds a probe for the current instruction. Only what `condition` needs is computed outside the rare path.
    fn send_if(&self, condition: Value, describe: impl FnOnce(&mut Columns) -> Event) {
        self.send_at(self.instruction, condition, describe);
    }

    fn send_at(&self, instruction: u32, condition: Value, describe: impl FnOnce(&mut Columns) -> Event) {
        let b = self.b;
        if b.as_constant(condition) != Some(0) && self.is_observed() {
            b.if_then(b.any_active(condition), || self.send(instruction, condition, describe));
        }
    }

    fn is_observed(&self) -> bool {
        self.b.is_reachable() && self.bindings.observer().is_some()
    }

    /// Sends a message for the lanes of `mask`, without a test of whether there are any.
    fn send(&self, instruction: u32, mask: Value, describe: impl FnOnce(&mut Columns) -> Event) {
        let (b, program) = (self.b, self.program);
        let Some(observer) = self.bindings.observer().filter(|_| b.is_reachable()) else { return };
        let mut columns = Columns { b, values: Vec::new() };
        let event = describe(&mut columns);
        let invocation = match event {
            Event::Touch(_) | Event::Order(_) => [Datum::Constant(0); 4],
            _ => self.invocation_id().map(|word| columns.word(word)),
        };
        let count = columns.values.len() as u32;
        let area = if count > USUAL_COLUMNS { message_area(b, count) } else { self.prober().area };
        let first = Address::new(area).offset(b.shl(b.lane(), 2)).all_lanes_valid().exclusive();
        for (column, &value) in (0..).zip(&columns.values) {
            b.store(first.plus(4 * (HEADER_WORDS as i32 + column * b.lanes() as i32)), value);
        }
        let site = observer.add_site(Site {
            module: program.module.clone(),
            stage: program.stage,
            local_size: program.modes.local_size,
            instruction,
            lanes: b.lanes() as usize,
            columns: count as usize,
            invocation,
            event,
        });
        let (function, context) = observer.callback(b);
        let lanes = b.ballot(b.and(b.and(b.active(), mask), b.not(self.is_helper())));
        b.call(function, [context, b.or(b.shl(b.zero_extend(b.batch()), 32), site), lanes, area]);
    }

    /// A built-in input, straight from the stage, so that the shader's own inputs stay as they are.
    fn stage_word(&self, built_in: BuiltIn, word: u32) -> Value {
        self.stage.input(self.b, Slot::BuiltIn(built_in, word), None)
    }

    /// See [`Site::invocation`].
    fn invocation_id(&self) -> [Value; 4] {
        use BuiltIn::*;
        let (b, zero) = (self.b, self.b.value(0));
        let word = |built_in| self.stage_word(built_in, 0);
        match self.program.stage {
            Stage::Vertex => [word(InstanceIndex), word(VertexIndex), zero, zero],
            Stage::TessellationControl | Stage::Geometry => [word(PrimitiveId), word(InvocationId), zero, zero],
            Stage::TessellationEvaluation => [word(PrimitiveId), self.stage_word(TessCoord, 1), word(TessCoord), zero],
            Stage::Fragment => {
                let [y, x] = [1, 0].map(|axis| b.to_int(b.bitcast(self.stage_word(FragCoord, axis), Type::F32)));
                [y, x, word(PrimitiveId), word(SampleId)]
            }
            Stage::Compute => {
                let [z, y, x] = [2, 1, 0].map(|axis| self.stage_word(GlobalInvocationId, axis));
                [z, y, x, zero]
            }
        }
    }

    fn any_of(&self, conditions: impl IntoIterator<Item = Value>) -> Value {
        conditions.into_iter().fold(self.b.value(false), |any, condition| self.b.or(any, condition))
    }
}
