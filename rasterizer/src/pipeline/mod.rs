//! Links the stages of a graphics pipeline and compiles its kernels.

mod plan;
mod record;

use std::sync::Arc;

use softlane_ir::{Builder, Function};
use softlane_jit::{Jit, Kernel};
use softlane_shader::{Bindings, BuiltIn, Effects, SUBGROUP_SIZE, Shader, Slot, Spacing, Stage, Varying, Winding};

pub use plan::Plan;
pub use record::Record;

use crate::kernels::{self, CoverageState, PatchLayout, VertexSink};
use crate::{Error, PipelineState, Topology, samples, tessellator};

/// The most vertices in a patch, before or after the control shader.
pub const MAX_PATCH_SIZE: u32 = 32;
/// The most clip distances, and the most cull distances.
pub const MAX_DISTANCES: u32 = 8;

#[derive(Clone, Copy)]
pub struct Stages<'a> {
    pub vertex: &'a Shader,
    /// Control, then evaluation.
    pub tessellation: Option<[&'a Shader; 2]>,
    pub fragment: Option<&'a Shader>,
}

/// The compiled kernels of a graphics pipeline.
pub struct Pipeline {
    pub(crate) state: PipelineState,
    pub(crate) vertex: Kernel,
    pub(crate) tessellation: Option<Tessellation>,
    /// What each vertex keeps for the clipper and the fragment shader.
    pub(crate) varyings: Record,
    pub(crate) plan: Plan,
    pub(crate) coverage: Arc<Kernel>,
    pub(crate) fragment: Option<Fragment>,
}

pub(crate) struct Tessellation {
    pub mode: tessellator::Mode,
    pub layout: PatchLayout,
    pub control: Kernel,
    pub evaluation: Kernel,
}

pub(crate) struct Fragment {
    pub kernel: Kernel,
    pub quads_per_batch: usize,
}

impl Pipeline {
    pub(crate) fn compile(
        jit: &Jit,
        state: &PipelineState,
        stages: &Stages,
        bindings: &dyn Bindings,
        coverage: impl FnOnce(CoverageState) -> Result<Arc<Kernel>, Error> + Send,
    ) -> Result<Self, Error> {
        check(state, stages)?;
        let fragment = stages.fragment.filter(|_| !state.rasterizer_discard);
        let last = stages.tessellation.map_or(stages.vertex, |[_, evaluation]| evaluation);
        let is_kept = |slot: &Slot| {
            matches!(slot, Slot::BuiltIn(BuiltIn::ClipDistance, _))
                || fragment.is_some_and(|shader| shader.inputs().iter().any(|input| input.slot == *slot))
        };
        let varyings: Record = last.outputs().iter().map(|output| output.slot).filter(is_kept).collect();
        let plan = Plan::new(state, fragment);

        let lanes = |shader: &Shader| match shader.effects().contains(Effects::SUBGROUPS) {
            true => SUBGROUP_SIZE,
            false => jit.preferred_lanes(),
        };
        let compile = |function: Result<Function, Error>| Ok::<_, Error>(jit.compile(function?)?);
        let compile_geometry = || {
            let rasterized = VertexSink::Rasterizer(&varyings);
            let vertex = |sink| {
                // Many draws have only a few vertices.
                let b = Builder::new("vertex", SUBGROUP_SIZE);
                compile(kernels::vertex(b, state, stages.vertex, bindings, sink))
            };
            let Some([control, evaluation]) = stages.tessellation else { return Ok((vertex(rasterized)?, None)) };
            let (mode, layout) = link_patches(state, stages.vertex, control, evaluation)?;
            let b = Builder::new("control", SUBGROUP_SIZE.max(layout.output_vertices.next_power_of_two()));
            let control = compile(kernels::control(b, &layout, control, bindings))?;
            let b = Builder::new("evaluation", SUBGROUP_SIZE);
            let evaluation = compile(kernels::evaluation(b, &layout, mode.domain, evaluation, bindings, &varyings))?;
            let vertex = vertex(VertexSink::Control(&layout.input))?;
            Ok::<_, Error>((vertex, Some(Tessellation { mode, layout, control, evaluation })))
        };
        let compile_fragment = |shader| {
            let b = Builder::new("fragment", lanes(shader));
            let kernel = compile(kernels::fragment(b, state, &plan, shader, bindings, &varyings))?;
            Ok::<_, Error>(Fragment { kernel, quads_per_batch: lanes(shader) as usize / 4 })
        };
        let (fragment, (geometry, coverage)) = rayon::join(
            || fragment.filter(|_| plan.shades).map(compile_fragment).transpose(),
            || (compile_geometry(), coverage(CoverageState::new(state, plan.early))),
        );
        let (vertex, tessellation) = geometry?;
        Ok(Self {
            state: state.clone(),
            vertex,
            tessellation,
            varyings,
            plan,
            coverage: coverage?,
            fragment: fragment?,
        })
    }
}

fn link_patches(
    state: &PipelineState,
    vertex: &Shader,
    control: &Shader,
    evaluation: &Shader,
) -> Result<(tessellator::Mode, PatchLayout), Error> {
    let modes = control.modes().tessellation.merge(evaluation.modes().tessellation);
    let missing = |what| Error::Unsupported(format!("neither tessellation stage declares {what}"));
    let output_vertices = modes.output_vertices.ok_or_else(|| missing("the number of output vertices"))?;
    for size in [state.patch_size, output_vertices] {
        if !(1..=MAX_PATCH_SIZE).contains(&size) {
            return Err(Error::Unsupported(format!("a patch of {size} vertices; the limit is {MAX_PATCH_SIZE}")));
        }
    }
    let mode = tessellator::Mode {
        domain: modes.domain.ok_or_else(|| missing("a domain"))?,
        spacing: modes.spacing.unwrap_or(Spacing::Equal),
        winding: modes.winding.unwrap_or(Winding::CounterClockwise),
        point_mode: modes.point_mode,
        lower_left_origin: state.lower_left_domain,
    };
    Ok((mode, PatchLayout::new(vertex, control, state.patch_size, output_vertices)))
}

/// Refuses what the kernels have no code for.
fn check(state: &PipelineState, stages: &Stages) -> Result<(), Error> {
    if !samples::is_supported(state.multisample.samples) {
        return Err(Error::Unsupported(format!("{} samples", state.multisample.samples)));
    }
    if (state.topology == Topology::PatchList) != stages.tessellation.is_some() {
        return Err(Error::Unsupported("patches and tessellation shaders need each other".into()));
    }
    for shader in [stages.vertex].into_iter().chain(stages.tessellation.into_iter().flatten()).chain(stages.fragment) {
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

fn is_provided(stage: Stage, built_in: BuiltIn, index: u32) -> bool {
    use BuiltIn::*;
    match built_in {
        ClipDistance | CullDistance => index < MAX_DISTANCES,
        ViewIndex | DeviceIndex => true,
        Position | PointSize => stage != Stage::Fragment,
        PrimitiveId => stage != Stage::Vertex,
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex => stage == Stage::Vertex,
        InvocationId => stage == Stage::TessellationControl,
        TessCoord => stage == Stage::TessellationEvaluation,
        PatchVertices | TessLevelOuter | TessLevelInner => !matches!(stage, Stage::Vertex | Stage::Fragment),
        FragCoord | FrontFacing | PointCoord | SampleId | SamplePosition | SampleMask | FragDepth | Layer
        | ViewportIndex => stage == Stage::Fragment,
        _ => false,
    }
}
