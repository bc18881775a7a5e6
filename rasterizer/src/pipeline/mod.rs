//! Links the stages of a graphics pipeline and compiles its kernels.

mod check;
mod plan;
mod record;

use std::sync::Arc;

use softlane_ir::Builder;
use softlane_jit::{Jit, Kernel};
use softlane_shader::{Bindings, BuiltIn, GeometryModes, SUBGROUP_SIZE, Shader, Slot, Spacing, Winding};

pub use plan::Plan;
pub use record::Record;

use crate::capture::CaptureLayout;
use crate::kernels::{self, CoverageState, PatchLayout, VaryingLayout, VertexSink};
use crate::{Error, PipelineState, PolygonMode, ProvokingVertex, tessellator};

/// The most vertices in a patch, before or after the control shader.
pub const MAX_PATCH_SIZE: u32 = 32;
/// The most clip distances, and the most cull distances.
pub const MAX_DISTANCES: u32 = 8;
pub const MAX_GEOMETRY_INVOCATIONS: u32 = 32;
/// The most that one invocation of a geometry shader may emit.
pub const MAX_GEOMETRY_VERTICES: u32 = 1024;

#[derive(Clone, Copy)]
pub struct Stages<'a> {
    pub vertex: &'a Shader,
    /// Control, then evaluation.
    pub tessellation: Option<[&'a Shader; 2]>,
    pub geometry: Option<&'a Shader>,
    pub fragment: Option<&'a Shader>,
}

impl<'a> Stages<'a> {
    fn before_rasterizer(self) -> impl Iterator<Item = &'a Shader> {
        [self.vertex].into_iter().chain(self.tessellation.into_iter().flatten()).chain(self.geometry)
    }

    fn last_before_rasterizer(self) -> &'a Shader {
        self.before_rasterizer().last().unwrap_or(self.vertex)
    }

    /// The vertices in a primitive that the geometry stage takes, or would take.
    fn geometry_inputs(self, state: &PipelineState) -> Result<u32, Error> {
        let Some([control, evaluation]) = self.tessellation else { return Ok(state.window().span) };
        Ok(link_patches(state, self.vertex, control, evaluation)?.0.vertices_per_primitive() as u32)
    }

    fn corners(self, state: &PipelineState) -> Result<usize, Error> {
        Ok(match (self.geometry, self.tessellation) {
            (Some(shader), _) => shader.modes().geometry.output_corners as usize,
            (None, Some(_)) => self.geometry_inputs(state)? as usize,
            (None, None) => state.window().corners,
        })
    }
}

/// The compiled kernels of a graphics pipeline.
pub struct Pipeline {
    pub(crate) state: PipelineState,
    pub(crate) vertex: Kernel,
    pub(crate) tessellation: Option<Tessellation>,
    pub(crate) geometry: Option<Geometry>,
    /// The vertices in a primitive that reaches the rasterizer.
    pub(crate) corners: usize,
    /// The one of them that flat inputs, the layer and the viewport come from.
    pub(crate) provoking: usize,
    pub(crate) draws_lines: bool,
    /// Whether primitives choose their layer or their viewport.
    pub(crate) is_routed: bool,
    /// What each vertex keeps for transform feedback, the clipper and the fragment shader.
    pub(crate) varyings: Record,
    pub(crate) captures: Vec<CaptureLayout>,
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

pub(crate) struct Geometry {
    pub modes: GeometryModes,
    pub input: Record,
    pub kernel: Kernel,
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
        stages.check(state)?;
        let fragment = stages.fragment.filter(|_| !state.rasterizer_discard);
        let last = stages.last_before_rasterizer();
        let outputs = || last.outputs().iter().map(|output| output.slot);
        let distances = outputs().filter(|slot| matches!(slot, Slot::BuiltIn(BuiltIn::ClipDistance, _)));
        let read = fragment.map(|shader| Record::between(last, shader)).unwrap_or_default();
        let captured = last.outputs().iter().filter(|output| output.capture.is_some()).map(|output| output.slot);
        let varyings: Record = read.slots().chain(distances).chain(captured).collect();
        let (plan, corners) = (Plan::new(state, fragment), stages.corners(state)?);
        let provoking = if state.rasterization.provoking_vertex == ProvokingVertex::Last { corners - 1 } else { 0 };
        let draws_lines = corners == 2 || (corners == 3 && state.rasterization.polygon_mode == PolygonMode::Line);

        let compiler =
            Compiler { jit, state, stages, bindings, varyings: VaryingLayout { record: &varyings, provoking } };
        let (fragment, (vertex_stages, coverage)) = rayon::join(
            || fragment.filter(|_| plan.shades).map(|shader| compiler.fragment(shader, &plan)).transpose(),
            || (compiler.vertex_stages(), coverage(CoverageState::new(state, draws_lines, plan.early))),
        );
        let (vertex, tessellation, geometry) = vertex_stages?;
        Ok(Self {
            state: state.clone(),
            corners,
            provoking,
            draws_lines,
            is_routed: outputs().any(|slot| matches!(slot, Slot::BuiltIn(BuiltIn::Layer | BuiltIn::ViewportIndex, _))),
            vertex,
            tessellation,
            geometry,
            captures: CaptureLayout::all(last, &varyings),
            varyings,
            plan,
            coverage: coverage?,
            fragment: fragment?,
        })
    }
}

struct Compiler<'a> {
    jit: &'a Jit,
    state: &'a PipelineState,
    stages: &'a Stages<'a>,
    bindings: &'a dyn Bindings,
    varyings: VaryingLayout<'a>,
}

impl Compiler<'_> {
    fn fragment(&self, shader: &Shader, plan: &Plan) -> Result<Fragment, Error> {
        let lanes = shader.subgroup_size().unwrap_or(self.jit.preferred_lanes().min(shader.most_lanes()));
        let b = Builder::new("fragment", lanes);
        let kernel = self.jit.compile(kernels::fragment(b, self.state, plan, shader, self.bindings, self.varyings)?)?;
        Ok(Fragment { kernel, quads_per_batch: lanes as usize / 4 })
    }

    /// These keep to one subgroup of lanes, since many draws and patches have only a few vertices.
    fn vertex_stages(&self) -> Result<(Kernel, Option<Tessellation>, Option<Geometry>), Error> {
        let Self { jit, state, stages, bindings, varyings } = *self;
        let builder = |name, shader: &Shader| Builder::new(name, shader.subgroup_size().unwrap_or(SUBGROUP_SIZE));
        let rasterizer = VertexSink::Rasterizer(varyings.record, state.rasterization);
        let geometry = stages.geometry.map(|shader| {
            let input = Record::between(stages.tessellation.map_or(stages.vertex, |[_, last]| last), shader);
            // Other drivers tolerate a shader that expects another kind of primitive. It sees the last vertex again.
            let modes = GeometryModes { input_vertices: stages.geometry_inputs(state)?, ..shader.modes().geometry };
            let kernel = jit.compile(kernels::geometry(
                builder("geometry", shader),
                &input,
                modes,
                shader,
                bindings,
                rasterizer,
            )?)?;
            Ok::<_, Error>(Geometry { modes, input, kernel })
        });
        let geometry = geometry.transpose()?;
        let sink = geometry.as_ref().map_or(rasterizer, |it| VertexSink::Shader(&it.input));
        let tessellation = stages.tessellation.map(|[control, evaluation]| {
            let (mode, layout) = link_patches(state, stages.vertex, control, evaluation)?;
            let b = Builder::new("control", SUBGROUP_SIZE.max(layout.output_vertices.next_power_of_two()));
            let control = jit.compile(kernels::control(b, &layout, control, bindings)?)?;
            let b = builder("evaluation", evaluation);
            let evaluation = jit.compile(kernels::evaluation(b, &layout, mode.domain, evaluation, bindings, sink)?)?;
            Ok::<_, Error>(Tessellation { mode, layout, control, evaluation })
        });
        let tessellation = tessellation.transpose()?;
        let sink = tessellation.as_ref().map_or(sink, |it| VertexSink::Shader(&it.layout.input));
        let b = builder("vertex", stages.vertex);
        let vertex = jit.compile(kernels::vertex(b, state, stages.vertex, bindings, sink)?)?;
        Ok((vertex, tessellation, geometry))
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
