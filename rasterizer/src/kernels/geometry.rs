//! The geometry kernel: one invocation in each lane, each with its own places for as many vertices as it may emit.

use std::mem::offset_of;

use softlane_ir::{Builder, Function, Value, Var};
use softlane_shader::{Bindings, GeometryModes, MAX_STREAMS, Outputs, Shader, Slot, StageIo};

use super::VertexJob;
use super::vertex::{PrimitiveInputs, VertexSink};
use crate::Error;
use crate::pipeline::Record;

/// What was emitted at a place: an element of [`VertexJob::marks`].
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Mark(u32);

impl Mark {
    pub const UNUSED: Self = Self(0);

    fn new(stream: usize, starts_strip: bool) -> Self {
        Self((stream as u32) << 2 | u32::from(starts_strip) << 1 | 1)
    }

    pub fn stream(self) -> usize {
        self.0 as usize >> 2
    }

    pub fn starts_strip(self) -> bool {
        self.0 & 2 != 0
    }
}

pub fn geometry(
    b: Builder,
    input: &Record,
    GeometryModes { input_vertices, max_vertices, invocations, .. }: GeometryModes,
    shader: &Shader,
    bindings: &dyn Bindings,
    sink: VertexSink,
) -> Result<Function, Error> {
    let count = b.mul(VertexJob::word(&b, offset_of!(VertexJob, count)), invocations);
    let mut result = Ok(());
    b.for_range(0, count, b.lanes(), |first| {
        let index = b.add(first, b.lane());
        let primitive = b.div_unsigned(b.min(index, b.sub(count, 1)), invocations);
        let invocation = b.sub(index, b.mul(primitive, invocations));
        let start = b.mul(index, max_vertices);
        let io = GeometryIo {
            inputs: PrimitiveInputs { record: input, vertices: input_vertices, primitive, invocation },
            sink,
            next: b.var(start),
            end: b.add(start, max_vertices),
            marks: std::array::from_fn(|stream| b.var(Mark::new(stream, true).0)),
        };
        b.if_then(b.lt(index, count), || result = shader.emit(&b, bindings, &io).map(drop));
    });
    result?;
    Ok(b.finish())
}

struct GeometryIo<'a> {
    inputs: PrimitiveInputs<'a>,
    sink: VertexSink<'a>,
    /// The places that are still free.
    next: Var,
    end: Value,
    /// For each stream, the [`Mark`] of its next vertex.
    marks: [Var; MAX_STREAMS],
}

impl StageIo for GeometryIo<'_> {
    fn input(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value {
        self.inputs.get(b, slot, vertex)
    }

    fn emit_vertex(&self, b: &Builder, stream: usize, outputs: &Outputs) {
        let place = b.get(self.next);
        b.if_then(b.lt(place, self.end), || {
            self.sink.store(b, place, outputs);
            b.store(VertexJob::output(b, offset_of!(VertexJob, marks), place, 4), b.get(self.marks[stream]));
        });
        b.set(self.next, b.min(b.add(place, 1), self.end));
        b.set(self.marks[stream], b.value(Mark::new(stream, false).0));
    }

    fn end_primitive(&self, b: &Builder, stream: usize) {
        b.set(self.marks[stream], b.value(Mark::new(stream, true).0));
    }
}
