//! The state that commands can set. Binding a pipeline applies the settings that it fixes.

use softlane_rasterizer::{
    CullMode, DepthBias, Dynamic, FrontFace, LogicOp, MAX_VIEWPORTS, Rect, Region, StencilOp, StencilTest, Stipple,
    Topology, Viewport,
};
use softlane_texel::CompareOp;

use crate::error::ensure;
use crate::{Result, limits};

/// Whether a stencil setting is for front faces, and whether for back faces.
pub type Faces = [bool; 2];

#[derive(Clone, Copy, Debug)]
pub enum Setting {
    ViewportCount(u32),
    Viewport(u32, Viewport),
    Scissor(u32, Rect),
    LineWidth(f32),
    Stipple(Stipple),
    StippleEnable(bool),
    DepthBias(DepthBias),
    DepthBiasEnable(bool),
    BlendConstants([f32; 4]),
    DepthBounds([f32; 2]),
    StencilCompareMask(Faces, u32),
    StencilWriteMask(Faces, u32),
    StencilReference(Faces, u32),
    CullMode(CullMode),
    FrontFace(FrontFace),
    VertexStride {
        binding: u32,
        stride: u32,
    },
    Topology(Topology),
    PatchSize(u32),
    LogicOp(LogicOp),
    /// A bit for each colour attachment that is not written.
    DisabledColors(u32),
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
    pub topology: Topology,
    pub patch_size: u32,
    pub logic_op: LogicOp,
    pub disabled_colors: u32,
    pub primitive_restart: bool,
    pub rasterizer_discard: bool,
    pub depth_test: bool,
    pub depth_write: bool,
    pub depth_compare: CompareOp,
    pub depth_bounds_test: bool,
    pub stencil_test: bool,
    pub stencil_ops: [StencilTest; 2],
}

impl Default for Switches {
    fn default() -> Self {
        let keep = StencilOp::Keep;
        Self {
            topology: Topology::TriangleList,
            patch_size: 0,
            logic_op: LogicOp::Copy,
            disabled_colors: 0,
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
    stipple: Stipple,
    stipple_enable: bool,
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
            Setting::Stipple(stipple) => self.stipple = stipple,
            Setting::StippleEnable(on) => self.stipple_enable = on,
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
            Setting::DisabledColors(bits) => switches.disabled_colors = bits,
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
        let depth_bias = self.depth_bias_enable.then_some(self.depth_bias);
        Dynamic { depth_bias, stipple: self.stipple_enable.then_some(self.stipple), ..self.dynamic }
    }
}
