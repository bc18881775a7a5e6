//! The control and evaluation kernels, and the memory of a patch between them.

use std::mem::offset_of;

use softlane_ir::{Address, Builder, Function, Type, Value};
use softlane_shader::{Bindings, BuiltIn, Domain, Shader, Slot, StageIo};

use super::vertex::{PrimitiveInputs, shade_vertices};
use super::{Param, VertexJob, VertexSink};
use crate::Error;
use crate::pipeline::Record;

/// A patch is its own record, and then one for each output vertex.
pub struct PatchLayout {
    /// What the control shader reads of each vertex.
    pub input: Record,
    pub input_vertices: u32,
    pub output_vertices: u32,
    patch: Record,
    vertex: Record,
}

impl PatchLayout {
    pub fn new(vertex: &Shader, control: &Shader, input_vertices: u32, output_vertices: u32) -> Self {
        let outputs = |per_vertex| {
            control.outputs().iter().filter(move |output| output.per_vertex == per_vertex).map(|output| output.slot)
        };
        let outer = (0..4).map(|index| Slot::BuiltIn(BuiltIn::TessLevelOuter, index));
        let inner = (0..2).map(|index| Slot::BuiltIn(BuiltIn::TessLevelInner, index));
        Self {
            input: Record::between(vertex, control),
            input_vertices,
            output_vertices,
            patch: outputs(false).chain(outer).chain(inner).collect(),
            vertex: outputs(true).collect(),
        }
    }

    pub fn words(&self) -> usize {
        self.patch.words() + self.vertex.words() * self.output_vertices as usize
    }

    /// The outer and the inner levels of a patch.
    pub fn levels(&self, patch: &[u32]) -> ([f32; 4], [f32; 2]) {
        let level = |built_in, index| {
            f32::from_bits(patch[self.patch.word(Slot::BuiltIn(built_in, index)).expect("patches hold every level")])
        };
        ([0, 1, 2, 3].map(|i| level(BuiltIn::TessLevelOuter, i)), [0, 1].map(|i| level(BuiltIn::TessLevelInner, i)))
    }

    /// Where a slot lies in a patch, in bytes.
    fn offset(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Option<Value> {
        let Some(vertex) = vertex else { return Some(b.value(self.patch.word(slot)? as i32 * 4)) };
        let record = b.mul(b.min_unsigned(vertex, self.output_vertices - 1), self.vertex.bytes());
        Some(b.add(record, self.patch.bytes() + self.vertex.word(slot)? as i32 * 4))
    }
}

/// Each batch holds whole patches, whose invocations run in step, so barriers have nothing to wait for.
pub fn control(b: Builder, layout: &PatchLayout, shader: &Shader, bindings: &dyn Bindings) -> Result<Function, Error> {
    let count = VertexJob::word(&b, offset_of!(VertexJob, count));
    let (size, patches_per_batch) = (layout.output_vertices, b.lanes() / layout.output_vertices);
    let mut result = Ok(());
    b.for_range(0, count, patches_per_batch, |first| {
        let patch = b.add(first, b.table(Type::I32, |lane| (lane / size).into()));
        let is_used = b.and(b.lt(patch, count), b.lt(b.lane(), patches_per_batch * size));
        let invocation = b.table(Type::I32, |lane| (lane % size).into());
        let (record, vertices, primitive) = (&layout.input, layout.input_vertices, b.min(patch, b.sub(count, 1)));
        let io = ControlIo { layout, inputs: PrimitiveInputs { record, vertices, primitive, invocation } };
        b.if_then(is_used, || result = shader.emit(&b, bindings, &io).map(drop));
    });
    result?;
    Ok(b.finish())
}

struct ControlIo<'a> {
    layout: &'a PatchLayout,
    inputs: PrimitiveInputs<'a>,
}

impl ControlIo<'_> {
    fn output(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Option<Address> {
        let offset =
            b.add(b.mul(self.inputs.primitive, self.layout.words() as i32 * 4), self.layout.offset(b, slot, vertex)?);
        let patches = Param::Job.field(b, Type::I64, offset_of!(VertexJob, records));
        Some(Address::new(patches).offset(offset).all_lanes_valid())
    }
}

impl StageIo for ControlIo<'_> {
    fn input(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value {
        self.inputs.get(b, slot, vertex)
    }

    fn load_output(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value {
        self.output(b, slot, vertex).map_or(b.value(0), |address| b.load(Type::I32, address))
    }

    fn store_output(&self, b: &Builder, slot: Slot, vertex: Option<Value>, value: Value) {
        if let Some(address) = self.output(b, slot, vertex) {
            b.store(address, value);
        }
    }
}

/// One call evaluates one patch, so whatever depends on the patch alone is uniform.
pub fn evaluation(
    b: Builder,
    layout: &PatchLayout,
    domain: Domain,
    shader: &Shader,
    bindings: &dyn Bindings,
    sink: VertexSink,
) -> Result<Function, Error> {
    shade_vertices(b, shader, bindings, sink, |b, index| {
        let [u, v] = [0, 1].map(|array| VertexJob::input(b, array, Type::F32, index));
        let w = if domain == Domain::Triangles { b.sub(b.sub(1.0, u), v) } else { b.value(0.0) };
        EvaluationInputs { layout, coordinate: [u, v, w] }
    })
}

struct EvaluationInputs<'a> {
    layout: &'a PatchLayout,
    coordinate: [Value; 3],
}

impl StageIo for EvaluationInputs<'_> {
    fn input(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value {
        match slot {
            Slot::BuiltIn(BuiltIn::TessCoord, axis) => b.bitcast(self.coordinate[axis as usize], Type::I32),
            Slot::BuiltIn(BuiltIn::PatchVertices, _) => b.value(self.layout.output_vertices),
            Slot::BuiltIn(BuiltIn::PrimitiveId, _) => VertexJob::word(b, offset_of!(VertexJob, patch_id)),
            Slot::BuiltIn(BuiltIn::ViewIndex, _) => VertexJob::word(b, offset_of!(VertexJob, view)),
            _ => self.layout.offset(b, slot, vertex).map_or(b.value(0), |offset| {
                b.load(Type::I32, Param::Job.array(b, offset_of!(VertexJob, source)).offset(offset))
            }),
        }
    }
}
