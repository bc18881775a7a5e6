//! The vertex kernel: attribute fetch, the shader, and its results.

use std::mem::offset_of;

use softlane_ir::{Address, Builder, Function, Type, Value};
use softlane_shader::probe::Fetch;
use softlane_shader::{Bindings, BuiltIn, Effects, Outputs, Shader, Slot, StageIo};

use super::{Param, Position, position};
use crate::pipeline::Record;
use crate::{Error, PipelineState, Rasterization, VertexAttribute, VertexBuffer};

/// The job of a kernel before the rasterizer. Arrays have room for a whole last batch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct VertexJob {
    /// The number of vertices, patches, domain points or primitives.
    pub count: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view: u32,
    pub last_viewport: u32,
    /// The `PrimitiveId` of the patch being evaluated.
    pub patch_id: u32,
    /// Two arrays of words: vertex and instance indices; the vertices of primitives and their ids; or `u` and `v`.
    pub inputs: [u64; 2],
    /// What the inputs refer to: the [`VertexBuffer`]s, the vertices' records, or the patch.
    pub source: u64,
    pub positions: u64,
    pub records: u64,
    /// For a geometry shader: a [`super::Mark`] for each place in `positions`.
    pub marks: u64,
    /// A [`super::Projection`] for each viewport.
    pub projections: u64,
}

impl VertexJob {
    pub(super) fn input(b: &Builder, array: usize, ty: Type, index: Value) -> Value {
        b.load(ty, Param::Job.array(b, offset_of!(Self, inputs) + array * 8).offset(b.shl(index, 2)))
    }

    pub(super) fn output(b: &Builder, array: usize, index: Value, size: i32) -> Address {
        Address::new(Param::Job.field(b, Type::I64, array)).offset(b.mul(index, size))
    }

    pub(super) fn word(b: &Builder, offset: usize) -> Value {
        Param::Job.field(b, Type::I32, offset)
    }
}

/// What comes after a stage.
#[derive(Clone, Copy)]
pub enum VertexSink<'a> {
    Shader(&'a Record),
    Rasterizer(&'a Record, Rasterization),
}

impl VertexSink<'_> {
    pub(super) fn store(self, b: &Builder, index: Value, outputs: &Outputs) {
        let (Self::Shader(record) | Self::Rasterizer(record, _)) = self;
        record.store(b, VertexJob::output(b, offset_of!(VertexJob, records), index, record.bytes()), outputs);
        if let Self::Rasterizer(_, state) = self {
            let size = size_of::<Position>() as i32;
            position::store(b, VertexJob::output(b, offset_of!(VertexJob, positions), index, size), state, outputs);
        }
    }
}

/// What a control or a geometry shader reads, in each lane.
pub(super) struct PrimitiveInputs<'a> {
    pub record: &'a Record,
    pub vertices: u32,
    /// Within the job, also in idle lanes.
    pub primitive: Value,
    pub invocation: Value,
}

impl PrimitiveInputs<'_> {
    pub fn get(&self, b: &Builder, slot: Slot, vertex: Option<Value>) -> Value {
        match (slot, vertex) {
            (_, Some(vertex)) => {
                let corner = b.add(b.mul(self.primitive, self.vertices), b.min_unsigned(vertex, self.vertices - 1));
                let offset = b.mul(VertexJob::input(b, 0, Type::I32, corner), self.record.bytes());
                self.record.load(b, Type::I32, Param::Job.array(b, offset_of!(VertexJob, source)).offset(offset), slot)
            }
            (Slot::BuiltIn(BuiltIn::InvocationId, _), _) => self.invocation,
            (Slot::BuiltIn(BuiltIn::PatchVertices, _), _) => b.value(self.vertices),
            (Slot::BuiltIn(BuiltIn::PrimitiveId, _), _) => VertexJob::input(b, 1, Type::I32, self.primitive),
            (Slot::BuiltIn(BuiltIn::ViewIndex, _), _) => VertexJob::word(b, offset_of!(VertexJob, view)),
            _ => b.value(0),
        }
    }
}

pub fn vertex(
    b: Builder,
    state: &PipelineState,
    shader: &Shader,
    bindings: &dyn Bindings,
    sink: VertexSink,
) -> Result<Function, Error> {
    shade_vertices(b, shader, bindings, sink, |b, index| VertexInputs {
        attributes: &state.attributes,
        vertex: VertexJob::input(b, 0, Type::I32, index),
        instance: VertexJob::input(b, 1, Type::I32, index),
    })
}

/// The loop of a stage that makes one vertex in each lane. The job's inputs repeat to the end of the last batch.
pub(super) fn shade_vertices<Io: StageIo>(
    b: Builder,
    shader: &Shader,
    bindings: &dyn Bindings,
    sink: VertexSink,
    inputs: impl FnOnce(&Builder, Value) -> Io,
) -> Result<Function, Error> {
    let count = VertexJob::word(&b, offset_of!(VertexJob, count));
    let mut result = Ok(());
    b.for_range(0, count, b.lanes(), |first| {
        let index = b.add(first, b.lane());
        let inputs = inputs(&b, index);
        let notices_repeats =
            shader.effects().intersects(Effects::SIDE_EFFECTS | Effects::SUBGROUPS) || shader.has_probes();
        let mut outputs = None;
        b.if_then(if notices_repeats { b.lt(index, count) } else { b.value(true) }, || {
            outputs = Some(shader.emit(&b, bindings, &inputs));
        });
        result = outputs.expect("the condition is not false").map(|outputs| sink.store(&b, index, &outputs));
    });
    result?;
    Ok(b.finish())
}

struct VertexInputs<'a> {
    attributes: &'a [VertexAttribute],
    vertex: Value,
    instance: Value,
}

impl VertexInputs<'_> {
    fn find(&self, location: u32) -> Option<&VertexAttribute> {
        self.attributes.iter().find(|attribute| attribute.location == location)
    }

    /// The address of an attribute's buffer, and where in that it lies.
    fn locate(&self, b: &Builder, attribute: &VertexAttribute) -> (Value, Fetch<Value>) {
        let buffers = Param::Job.array(b, offset_of!(VertexJob, source));
        let buffer = buffers.plus((attribute.binding as usize * size_of::<VertexBuffer>()) as i32);
        let field = |ty, offset: usize| b.load(ty, buffer.plus(offset as i32));
        let first = || VertexJob::word(b, offset_of!(VertexJob, base_instance));
        let element = match attribute.divisor {
            None => self.vertex,
            Some(0) => first(),
            Some(1) => self.instance,
            Some(divisor) => b.add(first(), b.div_unsigned(b.sub(self.instance, first()), divisor)),
        };
        let &VertexAttribute { binding, offset, format, .. } = attribute;
        let base = field(Type::I64, offset_of!(VertexBuffer, address));
        let [stride, size] =
            [offset_of!(VertexBuffer, stride), offset_of!(VertexBuffer, size)].map(|at| field(Type::I32, at));
        (base, Fetch { binding, offset, bytes: format.bytes(), element, stride, size })
    }

    fn fetch(&self, b: &Builder, attribute: &VertexAttribute) -> [Value; 4] {
        let (base, Fetch { offset, element, stride, size, .. }) = self.locate(b, attribute);
        let address = Address::field(base, offset as usize).offset(b.mul(element, stride)).within(size);
        softlane_texel::decode(b, attribute.format, &softlane_texel::load_texel(b, attribute.format, address))
    }
}

impl StageIo for VertexInputs<'_> {
    fn input(&self, b: &Builder, slot: Slot, _: Option<Value>) -> Value {
        match slot {
            Slot::Location { location, component } => {
                self.find(location).map_or(b.value(0), |it| b.bitcast(self.fetch(b, it)[component as usize], Type::I32))
            }
            Slot::BuiltIn(BuiltIn::VertexIndex, _) => self.vertex,
            Slot::BuiltIn(BuiltIn::InstanceIndex, _) => self.instance,
            Slot::BuiltIn(BuiltIn::BaseVertex, _) => VertexJob::word(b, offset_of!(VertexJob, base_vertex)),
            Slot::BuiltIn(BuiltIn::BaseInstance, _) => VertexJob::word(b, offset_of!(VertexJob, base_instance)),
            Slot::BuiltIn(BuiltIn::DrawIndex, _) => VertexJob::word(b, offset_of!(VertexJob, draw_index)),
            Slot::BuiltIn(BuiltIn::ViewIndex, _) => VertexJob::word(b, offset_of!(VertexJob, view)),
            Slot::BuiltIn(..) => b.value(0),
        }
    }

    fn attribute(&self, b: &Builder, location: u32) -> Option<Fetch<Value>> {
        Some(self.locate(b, self.find(location)?).1)
    }
}
