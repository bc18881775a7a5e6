//! Fixed-function state. What a command can set is a [`Setting`]; binding a pipeline applies those that it fixes.

use softlane_rasterizer::{
    Blend, ColorTarget, CullMode, DepthBias, DepthStencil, Dynamic, FrontFace, LogicOp, MAX_VIEWPORTS, Multisample,
    PipelineState, PolygonMode, Rect, Region, StencilOp, StencilTest, Topology, VertexAttribute, Viewport,
};
use softlane_texel::{CompareOp, Features, Format};

use crate::error::ensure;
use crate::{Error, Result, limits};

#[derive(Clone, Debug, Default)]
pub struct GraphicsState {
    pub attributes: Vec<VertexAttribute>,
    pub lower_left_domain: bool,
    pub polygon_mode: PolygonMode,
    pub depth_clamp: bool,
    pub multisample: Multisample,
    /// One for each colour attachment. The formats come from the attachments themselves.
    pub outputs: Vec<Output>,
    pub logic_op_enable: bool,
    pub settings: Vec<Setting>,
}

#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// Bit 0 is red.
    pub write_mask: u32,
    pub blend: Option<Blend>,
}

/// Whether a stencil setting is for front faces, and whether for back faces.
pub type Faces = [bool; 2];

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    ViewportCount(u32),
    Viewport(u32, Viewport),
    Scissor(u32, Rect),
    LineWidth(f32),
    DepthBias(DepthBias),
    DepthBiasEnable(bool),
    BlendConstants([f32; 4]),
    DepthBounds([f32; 2]),
    StencilCompareMask(Faces, u32),
    StencilWriteMask(Faces, u32),
    StencilReference(Faces, u32),
    CullMode(CullMode),
    FrontFace(FrontFace),
    VertexStride { binding: u32, stride: u32 },
    Topology(Topology),
    PatchSize(u32),
    LogicOp(LogicOp),
    PrimitiveRestart(bool),
    RasterizerDiscard(bool),
    DepthTest(bool),
    DepthWrite(bool),
    DepthCompare(CompareOp),
    DepthBoundsTest(bool),
    StencilTest(bool),
    StencilOps(Faces, StencilTest),
}

impl Setting {
    pub(crate) fn check(&self) -> Result<()> {
        let (needed, limit, what) = match *self {
            Self::ViewportCount(count) => (count as usize, MAX_VIEWPORTS, "viewports"),
            Self::Viewport(index, _) | Self::Scissor(index, _) => (index as usize + 1, MAX_VIEWPORTS, "viewports"),
            Self::VertexStride { binding, .. } => (binding as usize + 1, limits::VERTEX_BUFFERS, "vertex bindings"),
            _ => return Ok(()),
        };
        ensure!(needed <= limit, "there are only {limit} {what}");
        Ok(())
    }
}

/// The settings that code is specialised on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Switches {
    topology: Topology,
    patch_size: u32,
    logic_op: LogicOp,
    primitive_restart: bool,
    pub rasterizer_discard: bool,
    depth_test: bool,
    depth_write: bool,
    depth_compare: CompareOp,
    depth_bounds_test: bool,
    stencil_test: bool,
    stencil_ops: [StencilTest; 2],
}

impl Default for Switches {
    fn default() -> Self {
        let keep = StencilOp::Keep;
        Self {
            topology: Topology::TriangleList,
            patch_size: 0,
            logic_op: LogicOp::Copy,
            primitive_restart: false,
            rasterizer_discard: false,
            depth_test: false,
            depth_write: false,
            depth_compare: CompareOp::Always,
            depth_bounds_test: false,
            stencil_test: false,
            stencil_ops: [StencilTest { compare: CompareOp::Always, fail: keep, depth_fail: keep, pass: keep }; 2],
        }
    }
}

/// The formats of a pass's attachments.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Formats {
    pub colors: [Option<Format>; limits::COLOR_ATTACHMENTS],
    pub depth: Option<Format>,
    pub stencil: bool,
}

/// The latest value of every setting.
#[derive(Default)]
pub(crate) struct Settings {
    pub switches: Switches,
    pub strides: [u32; limits::VERTEX_BUFFERS],
    dynamic: Dynamic,
    regions: [Region; MAX_VIEWPORTS],
    viewport_count: usize,
    depth_bias: DepthBias,
    depth_bias_enable: bool,
}

impl Settings {
    pub fn apply(&mut self, setting: Setting) {
        fn each<T>(faces: Faces, sides: &mut [T; 2], set: impl Fn(&mut T)) {
            sides.iter_mut().zip(faces).filter(|(_, chosen)| *chosen).for_each(|(side, _)| set(side));
        }
        let Self { switches, dynamic, .. } = self;
        match setting {
            Setting::ViewportCount(count) => self.viewport_count = count as usize,
            Setting::Viewport(index, viewport) => self.regions[index as usize].viewport = viewport,
            Setting::Scissor(index, scissor) => self.regions[index as usize].scissor = scissor,
            Setting::LineWidth(width) => dynamic.line_width = width,
            Setting::DepthBias(bias) => self.depth_bias = bias,
            Setting::DepthBiasEnable(on) => self.depth_bias_enable = on,
            Setting::BlendConstants(constants) => dynamic.blend_constants = constants,
            Setting::DepthBounds(bounds) => dynamic.depth_bounds = bounds,
            Setting::StencilCompareMask(faces, to) => each(faces, &mut dynamic.stencil, |side| side.compare_mask = to),
            Setting::StencilWriteMask(faces, to) => each(faces, &mut dynamic.stencil, |side| side.write_mask = to),
            Setting::StencilReference(faces, to) => each(faces, &mut dynamic.stencil, |side| side.reference = to),
            Setting::CullMode(mode) => dynamic.cull_mode = mode,
            Setting::FrontFace(face) => dynamic.front_face = face,
            Setting::VertexStride { binding, stride } => self.strides[binding as usize] = stride,
            Setting::Topology(topology) => switches.topology = topology,
            Setting::PatchSize(vertices) => switches.patch_size = vertices,
            Setting::LogicOp(op) => switches.logic_op = op,
            Setting::PrimitiveRestart(on) => switches.primitive_restart = on,
            Setting::RasterizerDiscard(on) => switches.rasterizer_discard = on,
            Setting::DepthTest(on) => switches.depth_test = on,
            Setting::DepthWrite(on) => switches.depth_write = on,
            Setting::DepthCompare(compare) => switches.depth_compare = compare,
            Setting::DepthBoundsTest(on) => switches.depth_bounds_test = on,
            Setting::StencilTest(on) => switches.stencil_test = on,
            Setting::StencilOps(faces, ops) => each(faces, &mut switches.stencil_ops, |side| *side = ops),
        }
    }

    pub fn regions(&self) -> &[Region] {
        &self.regions[..self.viewport_count.max(1)]
    }

    pub fn dynamic(&self) -> Dynamic {
        Dynamic { depth_bias: self.depth_bias_enable.then_some(self.depth_bias), ..self.dynamic }
    }
}

impl GraphicsState {
    pub(super) fn check(&self) -> Result<()> {
        for &VertexAttribute { binding, format, .. } in &self.attributes {
            ensure!((binding as usize) < limits::VERTEX_BUFFERS, "there is no vertex binding {binding}");
            if !format.buffer_features().contains(Features::VERTEX_BUFFER) {
                return Err(Error::unsupported(format!("a vertex attribute of {format:?}")));
            }
        }
        self.settings.iter().try_for_each(Setting::check)
    }

    pub(crate) fn vertex_bindings(&self) -> usize {
        self.attributes.iter().map(|attribute| attribute.binding as usize + 1).max().unwrap_or(0)
    }

    /// State that cannot have an effect is left out, so that it makes no variants.
    pub(super) fn specialise(&self, switches: &Switches, formats: &Formats) -> PipelineState {
        let depth_test = switches.depth_test && formats.depth.is_some();
        let color_count = formats.colors.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let colors = formats.colors[..color_count].iter().enumerate().map(|(index, format)| {
            let Output { write_mask, blend } =
                self.outputs.get(index).copied().unwrap_or(Output { write_mask: 0, blend: None });
            format.map(|format| ColorTarget { format, write_mask, blend })
        });
        PipelineState {
            attributes: self.attributes.clone(),
            topology: switches.topology,
            primitive_restart: switches.primitive_restart,
            patch_size: if switches.topology == Topology::PatchList { switches.patch_size } else { 0 },
            lower_left_domain: self.lower_left_domain,
            rasterizer_discard: switches.rasterizer_discard,
            polygon_mode: self.polygon_mode,
            depth_clamp: self.depth_clamp,
            depth_stencil: DepthStencil {
                depth_format: formats.depth,
                depth_test: depth_test.then_some(switches.depth_compare),
                depth_write: depth_test && switches.depth_write,
                depth_bounds_test: switches.depth_bounds_test && formats.depth.is_some(),
                stencil_test: (switches.stencil_test && formats.stencil).then_some(switches.stencil_ops),
            },
            multisample: self.multisample,
            colors: colors.collect(),
            logic_op: self.logic_op_enable.then_some(switches.logic_op),
        }
    }
}
