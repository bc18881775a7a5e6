//! The vertex kernel: attribute fetch, the shader, and its results.

use std::mem::offset_of;

use softlane_ir::{Address, Builder, Function, Type, Value};
use softlane_shader::{Bindings, BuiltIn, Effects, Shader, Slot, StageIo};

use super::{Param, Position, Projection, position};
use crate::pipeline::Record;
use crate::{Error, PipelineState, VertexAttribute, VertexBuffer};

/// The job of a vertex, control or evaluation kernel. Arrays have room for a whole last batch.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct VertexJob {
    /// The number of vertices, patches or domain points.
    pub count: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view: u32,
    /// The `PrimitiveId` of the patch being evaluated.
    pub patch_id: u32,
    /// Two arrays of words: vertex and instance indices; the vertices of patches and their ids; or `u` and `v`.
    pub inputs: [u64; 2],
    /// What the inputs refer to: the [`VertexBuffer`]s, the vertices' records, or the patch.
    pub source: u64,
    pub positions: u64,
    pub records: u64,
    pub projection: Projection,
}

impl VertexJob {
    pub(super) fn input(b: &Builder, array: usize, ty: Type, index: Value) -> Value {
        b.load(ty, Param::Job.array(b, offset_of!(Self, inputs) + array * 8).offset(b.shl(index, 2)))
    }

    pub(super) fn word(b: &Builder, offset: usize) -> Value {
        Param::Job.field(b, Type::I32, offset)
    }
}

/// What comes after a stage.
#[derive(Clone, Copy)]
pub enum VertexSink<'a> {
    Control(&'a Record),
    Rasterizer(&'a Record),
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
        let notices_repeats = shader.effects().intersects(Effects::SIDE_EFFECTS | Effects::SUBGROUPS);
        let mut outputs = None;
        b.if_then(if notices_repeats { b.lt(index, count) } else { b.value(true) }, || {
            outputs = Some(shader.emit(&b, bindings, &inputs));
        });
        result = outputs.expect("the condition is not false").map(|outputs| {
            let element = |array, size: i32| {
                Address::new(Param::Job.field(&b, Type::I64, array)).offset(b.mul(index, size)).all_lanes_valid()
            };
            let (VertexSink::Control(record) | VertexSink::Rasterizer(record)) = sink;
            record.store(&b, element(offset_of!(VertexJob, records), record.bytes()), &outputs);
            if let VertexSink::Rasterizer(_) = sink {
                position::store(&b, element(offset_of!(VertexJob, positions), size_of::<Position>() as i32), &outputs);
            }
        });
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
    fn fetch(&self, b: &Builder, attribute: &VertexAttribute) -> [Value; 4] {
        let buffers = Param::Job.array(b, offset_of!(VertexJob, source));
        let buffer = buffers.plus((attribute.binding as usize * size_of::<VertexBuffer>()) as i32);
        let field = |ty, offset: usize| b.load(ty, buffer.plus(offset as i32));
        let index = if attribute.per_instance { self.instance } else { self.vertex };
        let address = Address::field(field(Type::I64, offset_of!(VertexBuffer, address)), attribute.offset as usize)
            .offset(b.mul(index, field(Type::I32, offset_of!(VertexBuffer, stride))))
            .within(field(Type::I32, offset_of!(VertexBuffer, size)));
        softlane_texel::decode(b, attribute.format, &softlane_texel::load_texel(b, attribute.format, address))
    }
}

impl StageIo for VertexInputs<'_> {
    fn input(&self, b: &Builder, slot: Slot, _: Option<Value>) -> Value {
        match slot {
            Slot::Location { location, component } => {
                let attribute = self.attributes.iter().find(|attribute| attribute.location == location);
                attribute.map_or(b.value(0), |it| b.bitcast(self.fetch(b, it)[component as usize], Type::I32))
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
}
