//! Refuses what the kernels have no code for.

use softlane_shader::{BuiltIn, GeometryModes, Slot, Stage, Varying};

use super::{MAX_DISTANCES, MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, Stages, link_patches};
use crate::capture::CaptureLayout;
use crate::{Error, PipelineState, Topology, samples};

/// Several times what Vulkan's limits allow. Kernels find a vertex's record with 32-bit offsets.
const MAX_OUTPUT_WORDS: usize = 2048;

impl Stages<'_> {
    /// Fails if the stages cannot be compiled for this state. It compiles nothing.
    pub fn check(self, state: &PipelineState) -> Result<(), Error> {
        if !samples::is_supported(state.multisample.samples) {
            return Err(Error::Unsupported(format!("{} samples", state.multisample.samples)));
        }
        if (state.topology == Topology::PatchList) != self.tessellation.is_some() {
            return Err(Error::Unsupported("patches and tessellation shaders need each other".into()));
        }
        if let Some([control, evaluation]) = self.tessellation {
            link_patches(state, self.vertex, control, evaluation)?;
        }
        if let Some(GeometryModes { invocations, max_vertices, .. }) =
            self.geometry.map(|shader| shader.modes().geometry)
            && (!(1..=MAX_GEOMETRY_INVOCATIONS).contains(&invocations) || max_vertices > MAX_GEOMETRY_VERTICES)
        {
            return Err(Error::Unsupported(format!("{invocations} geometry invocations of {max_vertices} vertices")));
        }
        CaptureLayout::check(self.last_before_rasterizer())?;
        for shader in self.before_rasterizer().chain(self.fragment) {
            if shader.outputs().len() > MAX_OUTPUT_WORDS {
                return Err(Error::Unsupported(format!("a shader with over {MAX_OUTPUT_WORDS} output components")));
            }
            for Varying { slot, .. } in shader.inputs().iter().chain(shader.outputs()) {
                if let &Slot::BuiltIn(built_in, index) = slot
                    && !is_provided(shader.stage(), built_in, index)
                {
                    return Err(Error::Unsupported(format!("{built_in:?}[{index}] in the {:?} stage", shader.stage())));
                }
            }
        }
        Ok(())
    }
}

fn is_provided(stage: Stage, built_in: BuiltIn, index: u32) -> bool {
    use BuiltIn::*;
    match built_in {
        ClipDistance | CullDistance => index < MAX_DISTANCES,
        ViewIndex | DeviceIndex | Layer | ViewportIndex => true,
        Position | PointSize => stage != Stage::Fragment,
        PrimitiveId => stage != Stage::Vertex,
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => stage == Stage::Vertex,
        InvocationId => matches!(stage, Stage::TessellationControl | Stage::Geometry),
        TessCoord => stage == Stage::TessellationEvaluation,
        PatchVertices | TessLevelOuter | TessLevelInner => {
            matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation)
        }
        FragCoord | FrontFacing | PointCoord | SampleId | SamplePosition | SampleMask | FragDepth
        | FragStencilRefEXT => stage == Stage::Fragment,
        _ => false,
    }
}
