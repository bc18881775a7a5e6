//! The geometry kernel: one invocation in each lane, each with its own places for as many vertices as it may emit.

use std::mem::offset_of;

use softlane_ir::{Builder, Function, Value, Var};
use softlane_shader::{Bindings, GeometryModes, Outputs, Shader, Slot, StageIo};

use super::VertexJob;
use super::vertex::{PrimitiveInputs, VertexSink};
use crate::Error;
use crate::pipeline::Record;

/// What a place in [`VertexJob::marks`] becomes once a vertex is emitted there.
pub const STARTS_STRIP: u32 = 1;
const CONTINUES_STRIP: u32 = 2;

pub fn geometry(
    b: Builder,
    input: &Record,
    GeometryModes { input_vertices, max_vertices, invocations, .. }: GeometryModes,
    shader: &Shader,
    bindings: &dyn Bindings,
    varyings: &Record,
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
            varyings,
            next: b.var(start),
            end: b.add(start, max_vertices),
            mark: b.var(STARTS_STRIP),
        };
        b.if_then(b.lt(index, count), || result = shader.emit(&b, bindings, &io).map(drop));
    });
    result?;
    Ok(b.finish())
}

struct GeometryIo<'a> {
    inputs: PrimitiveInputs<'a>,
    varyings: &'a Record,
    /// The places that are still free.
    next: Var,
    end: Value,
    mark: Var,
}

impl StageIo for GeometryIo<'_> {
    fn input(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value {
        self.inputs.get(b, slot, vertex)
    }

    fn emit_vertex(&self, b: &Builder, outputs: &Outputs) {
        let place = b.get(self.next);
        b.if_then(b.lt(place, self.end), || {
            VertexSink::Rasterizer(self.varyings).store(b, place, outputs);
            b.store(VertexJob::output(b, offset_of!(VertexJob, marks), place, 4), b.get(self.mark));
        });
        b.set(self.next, b.min(b.add(place, 1), self.end));
        b.set(self.mark, b.value(CONTINUES_STRIP));
    }

    fn end_primitive(&self, b: &Builder) {
        b.set(self.mark, b.value(STARTS_STRIP));
    }
}
