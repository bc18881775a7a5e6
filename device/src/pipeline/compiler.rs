//! Turns variants into code.

use std::sync::atomic::AtomicU32;
use std::sync::{Arc, OnceLock};

use softlane_check::Sites;
use softlane_jit::{Jit, Kernel};
use softlane_rasterizer::{Memo, PipelineState, Rasterizer};
use softlane_texel::TransferState;

use super::bindings::{Interface, VariantBindings};
use super::shader::stages;
use super::shared::Shared;
use super::{ComputeKernel, Module, Pipeline, Shader};
use crate::Result;
use crate::descriptor::{Contents, ImageState};

/// All that a variant's code depends on.
#[derive(PartialEq, Eq, Hash)]
struct Recipe {
    interface: Arc<Interface>,
    images: Vec<Vec<ImageState>>,
    graphics: Option<PipelineState>,
}

/// A pipeline, specialised on formats, samplers and fixed-function state. Pipelines share equal variants.
pub(crate) struct Variant {
    recipe: Recipe,
    /// The number of the first pipeline that needed it.
    pipeline: u32,
    code: OnceLock<(Code, Sites)>,
}

pub(crate) enum Code {
    Compute(ComputeKernel),
    Graphics(Box<softlane_rasterizer::Pipeline>),
}

impl Variant {
    /// Whether these sets hold the formats and samplers that the variant is for.
    pub fn fits(&self, sets: &[Option<&Contents>]) -> bool {
        self.recipe.interface.image_states(sets).eq(&self.recipe.images)
    }

    pub fn is_compiled(&self) -> bool {
        self.code.get().is_some()
    }

    /// Those of the code's probes. It must have been compiled.
    pub fn sites(&self) -> &Sites {
        &self.code.get().expect("the variant is compiled").1
    }
}

pub(crate) struct Compiler {
    pub jit: Arc<Jit>,
    /// Pipelines are numbered in the order of their creation, for dumps and profiles.
    pub(super) pipelines: AtomicU32,
    pub rasterizer: Rasterizer,
    pub(super) modules: Shared<Module>,
    pub(super) shaders: Shared<Shader>,
    variants: Shared<Variant>,
    transfers: Memo<TransferState, Arc<Kernel>>,
}

impl Compiler {
    pub fn new(jit: Jit) -> Self {
        let jit = Arc::new(jit);
        let (pipelines, modules, shaders, variants, transfers) = Default::default();
        Self { rasterizer: Rasterizer::new(jit.clone()), jit, pipelines, modules, shaders, variants, transfers }
    }

    pub(super) fn variant(
        &self,
        Pipeline { interface, number, .. }: &Pipeline,
        sets: &[Option<&Contents>],
        graphics: Option<PipelineState>,
    ) -> Arc<Variant> {
        let images = interface.image_states(sets).map(Vec::from).collect();
        let recipe = Recipe { interface: interface.clone(), images, graphics };
        self.variants.find(&recipe, |variant| variant.recipe == recipe).unwrap_or_else(|| {
            let variant = Arc::new(Variant { recipe, pipeline: *number, code: OnceLock::new() });
            self.variants.insert(&variant.recipe, &variant);
            variant
        })
    }

    /// Compiles the variant, unless that has been done.
    #[inline]
    pub fn code<'a>(&self, variant: &'a Variant) -> Result<&'a Code> {
        match variant.code.get() {
            Some((code, _)) => Ok(code),
            None => self
                .compile(&variant.recipe, &format!("pipeline {}", variant.pipeline))
                .map(|code| &variant.code.get_or_init(|| code).0),
        }
    }

    fn compile(&self, Recipe { interface, images, graphics }: &Recipe, name: &str) -> Result<(Code, Sites)> {
        let bindings = VariantBindings { interface, states: images, sites: Default::default() };
        let shaders = &interface.shaders;
        let code = match graphics {
            Some(state) => Code::Graphics(self.rasterizer.compile(name, state, &stages(shaders), &bindings)?.into()),
            None => Code::Compute(ComputeKernel::new(&self.jit.for_owner(name), &shaders[0], &bindings)?),
        };
        Ok((code, bindings.sites.finish()))
    }

    pub fn has_transfer(&self, state: TransferState) -> bool {
        self.transfers.contains(&state)
    }

    /// The kernel of a blit or a resolve.
    pub fn transfer(&self, state: TransferState) -> Result<Arc<Kernel>> {
        self.transfers.get(state, || Ok(Arc::new(self.jit.compile(state.kernel(self.jit.preferred_lanes()))?)))
    }
}
