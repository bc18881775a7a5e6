use std::collections::BTreeMap;

use ash::vk;
use softlane_shader::Specialization;

use super::{BufferId, SamplerId, ShaderId};
use crate::data::Format;

/// Shaders, fixed-function state, and every resource bound to them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pipeline {
    pub line: usize,
    pub bind_point: vk::PipelineBindPoint,
    pub stages: Vec<Stage>,
    pub bindings: BTreeMap<Slot, Binding>,
    pub push_constants: Option<BufferId>,
    pub vertex_inputs: Vec<VertexInput>,
    pub indices: Option<BufferId>,
    pub target: Target,
    pub state: State,
}

impl Pipeline {
    pub fn is_graphics(&self) -> bool {
        self.bind_point == vk::PipelineBindPoint::GRAPHICS
    }

    /// Every descriptor that refers to a buffer, with its type and that buffer.
    pub fn descriptors(&self) -> impl Iterator<Item = (vk::DescriptorType, BufferId)> {
        self.bindings.values().flat_map(|binding| {
            binding.descriptors.iter().filter_map(|descriptor| Some((binding.kind, descriptor.buffer?)))
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Stage {
    pub shader: ShaderId,
    pub stage: vk::ShaderStageFlags,
    pub entry_point: String,
    /// The bits of each specialization constant, by id.
    pub constants: BTreeMap<u32, u32>,
    /// Arguments for `spirv-opt`.
    pub optimizations: Vec<String>,
    pub flags: vk::PipelineShaderStageCreateFlags,
    pub subgroup_size: Option<SubgroupSize>,
}

impl Stage {
    pub fn new(shader: ShaderId, stage: vk::ShaderStageFlags) -> Self {
        Self {
            shader,
            stage,
            entry_point: "main".into(),
            constants: BTreeMap::new(),
            optimizations: Vec::new(),
            flags: vk::PipelineShaderStageCreateFlags::empty(),
            subgroup_size: None,
        }
    }

    pub fn specialization(&self) -> Specialization {
        let mut specialization = Specialization::default();
        self.constants.iter().for_each(|(&id, bits)| specialization.set(id, &bits.to_le_bytes()));
        specialization
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SubgroupSize {
    Smallest,
    Largest,
    Exactly(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub kind: vk::DescriptorType,
    pub descriptors: Vec<Descriptor>,
}

/// One element of a binding. The binding's type says which fields count.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Descriptor {
    pub buffer: Option<BufferId>,
    pub sampler: Option<SamplerId>,
    pub base_mip_level: u32,
    pub dynamic_offset: u32,
    pub offset: u64,
    /// Up to the end of the buffer if absent.
    pub range: Option<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VertexInput {
    pub buffer: BufferId,
    pub location: u32,
    pub format: Format,
    pub offset: u32,
    pub stride: u32,
    pub rate: vk::VertexInputRate,
}

/// The attachments of a graphics pipeline.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub size: [u32; 2],
    /// By location.
    pub colors: BTreeMap<u32, Attachment>,
    pub depth_stencil: Option<Attachment>,
    /// One for each multisampled colour attachment, in order.
    pub resolves: Vec<Attachment>,
}

impl Default for Target {
    fn default() -> Self {
        Self { size: [250; 2], colors: BTreeMap::new(), depth_stencil: None, resolves: Vec::new() }
    }
}

impl Target {
    pub fn attachments(&self) -> impl Iterator<Item = Attachment> {
        self.colors.values().chain(&self.depth_stencil).chain(&self.resolves).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attachment {
    pub buffer: BufferId,
    pub mip_level: u32,
}

impl From<BufferId> for Attachment {
    fn from(buffer: BufferId) -> Self {
        Self { buffer, mip_level: 0 }
    }
}

/// Fixed-function state. The defaults are Amber's.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    pub topology: vk::PrimitiveTopology,
    pub primitive_restart: bool,
    pub patch_control_points: u32,
    /// X, y, width, height, and the least and greatest depth. The whole target if absent.
    pub viewport: Option<[f32; 6]>,
    pub rasterizer_discard: bool,
    pub polygon_mode: vk::PolygonMode,
    pub cull_mode: vk::CullModeFlags,
    pub front_face: vk::FrontFace,
    pub line_width: f32,
    pub depth: Depth,
    pub stencil_test: bool,
    pub front: Stencil,
    pub back: Stencil,
    pub logic_op_enable: bool,
    pub logic_op: vk::LogicOp,
    pub blend: bool,
    pub color_blend: Blend,
    pub alpha_blend: Blend,
    pub color_write_mask: vk::ColorComponentFlags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Depth {
    pub test: bool,
    pub write: bool,
    pub compare: vk::CompareOp,
    pub clamp: bool,
    pub bounds_test: bool,
    pub min_bound: f32,
    pub max_bound: f32,
    pub bias: bool,
    pub bias_constant: f32,
    pub bias_clamp: f32,
    pub bias_slope: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stencil {
    pub fail: vk::StencilOp,
    pub pass: vk::StencilOp,
    pub depth_fail: vk::StencilOp,
    pub compare: vk::CompareOp,
    pub compare_mask: u32,
    pub write_mask: u32,
    pub reference: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blend {
    pub source: vk::BlendFactor,
    pub destination: vk::BlendFactor,
    pub op: vk::BlendOp,
}

impl Default for State {
    fn default() -> Self {
        let stencil =
            Stencil { compare: vk::CompareOp::ALWAYS, compare_mask: !0, write_mask: !0, ..Stencil::default() };
        let replace = Blend { source: vk::BlendFactor::ONE, ..Blend::default() };
        Self {
            topology: vk::PrimitiveTopology::TRIANGLE_STRIP,
            primitive_restart: false,
            patch_control_points: 3,
            viewport: None,
            rasterizer_discard: false,
            polygon_mode: vk::PolygonMode::FILL,
            cull_mode: vk::CullModeFlags::NONE,
            front_face: vk::FrontFace::COUNTER_CLOCKWISE,
            line_width: 1.0,
            depth: Depth { compare: vk::CompareOp::ALWAYS, ..Depth::default() },
            stencil_test: false,
            front: stencil,
            back: stencil,
            logic_op_enable: false,
            logic_op: vk::LogicOp::CLEAR,
            blend: false,
            color_blend: replace,
            alpha_blend: replace,
            color_write_mask: vk::ColorComponentFlags::RGBA,
        }
    }
}
