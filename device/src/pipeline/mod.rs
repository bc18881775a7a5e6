//! Pipelines, and the variants of them that get compiled.

mod bindings;
mod compiler;
mod graphics;
mod layout;
mod probes;
mod settings;
mod shader;
mod shared;
mod workgroup;

use std::fmt;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use bindings::Interface;
pub(crate) use compiler::{Code, Compiler, Variant};
pub(crate) use graphics::Formats;
pub use graphics::{GraphicsState, Output};
pub(crate) use layout::Environment;
pub use layout::PipelineLayout;
pub use settings::{Faces, Setting};
pub(crate) use settings::{Settings, Switches};
pub use shader::{Module, Shader};
use softlane_shader::Stage;
pub(crate) use workgroup::ComputeKernel;

use crate::descriptor::Contents;
use crate::error::ensure;
use crate::{Device, Result, lock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindPoint {
    Graphics,
    Compute,
}

pub struct Pipeline {
    number: u32,
    name: Mutex<String>,
    pub(crate) interface: Arc<Interface>,
    pub(crate) graphics: Option<GraphicsState>,
    /// The most recently used is first.
    variants: Mutex<Vec<(Option<Circumstances>, Arc<Variant>)>>,
}

/// What a draw's code depends on, besides its pipeline and its descriptors.
pub(crate) type Circumstances = (Switches, Formats);

impl Pipeline {
    pub fn compute(device: &Device, layout: &Arc<PipelineLayout>, shader: Arc<Shader>) -> Result<Arc<Self>> {
        ensure!(shader.stage() == Stage::Compute, "a compute pipeline needs a compute shader");
        workgroup::check(&shader)?;
        Self::new(device, layout, vec![shader], None)
    }

    pub fn graphics(
        device: &Device,
        layout: &Arc<PipelineLayout>,
        mut shaders: Vec<Arc<Shader>>,
        state: GraphicsState,
    ) -> Result<Arc<Self>> {
        use Stage::*;

        shaders.sort_by_key(|shader| shader.stage());
        let stages: Vec<_> = shaders.iter().map(|shader| shader.stage()).collect();
        let geometry = stages.strip_suffix(&[Fragment]).unwrap_or(&stages);
        let geometry = geometry.strip_suffix(&[Geometry]).unwrap_or(geometry);
        let complete = matches!(geometry, [Vertex] | [Vertex, TessellationControl, TessellationEvaluation]);
        ensure!(complete, "the stages {stages:?} do not make a graphics pipeline");
        state.check(shader::stages(&shaders))?;
        probes::prepare_stages(device, &mut shaders, &state)?;
        Self::new(device, layout, shaders, Some(state))
    }

    fn new(
        device: &Device,
        layout: &Arc<PipelineLayout>,
        shaders: Vec<Arc<Shader>>,
        graphics: Option<GraphicsState>,
    ) -> Result<Arc<Self>> {
        let interface = Arc::new(Interface::new(layout, shaders)?);
        let number = device.compiler().pipelines.fetch_add(1, Relaxed) + 1;
        Ok(Arc::new(Self { number, name: Mutex::default(), interface, graphics, variants: Mutex::default() }))
    }

    /// Findings call the pipeline by this name, unless it is empty.
    pub fn set_name(&self, name: String) {
        *lock(&self.name) = name;
    }

    pub fn bind_point(&self) -> BindPoint {
        if self.graphics.is_some() { BindPoint::Graphics } else { BindPoint::Compute }
    }

    /// The variant, perhaps not compiled yet, for these sets. They must have passed [`Interface::check_sets`].
    pub(crate) fn variant(
        &self,
        compiler: &Compiler,
        sets: &[Option<&Contents>],
        circumstances: Option<Circumstances>,
    ) -> Arc<Variant> {
        let mut variants = lock(&self.variants);
        let fits = |(made_for, variant): &(_, Arc<Variant>)| *made_for == circumstances && variant.fits(sets);
        let index = variants.iter().position(fits).unwrap_or_else(|| {
            let state = self.graphics.as_ref().zip(circumstances);
            let state = state.map(|(graphics, (switches, formats))| graphics.specialise(&switches, &formats));
            variants.push((circumstances, compiler.variant(self, sets, state)));
            variants.len() - 1
        });
        variants[..=index].rotate_right(1);
        variants[0].1.clone()
    }
}

/// Its name, or else its number.
impl fmt::Display for Pipeline {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &lock(&self.name)[..] {
            "" => self.number.fmt(out),
            name => out.write_str(name),
        }
    }
}
