//! Modules and shaders. Equal ones are the same object, so that they are parsed and compiled once.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::ptr;
use std::sync::Arc;

use softlane_rasterizer::Stages;
use softlane_shader::{Specialization, Stage};

use crate::{Device, Result, with_default_float_state};

pub struct Module {
    words: Vec<u32>,
    parsed: softlane_shader::Module,
}

impl Module {
    pub fn new(device: &Device, words: Vec<u32>) -> Result<Arc<Self>> {
        let shared = &device.compiler().modules;
        if let Some(module) = shared.find(&words, |module| module.words == words) {
            return Ok(module);
        }
        let module = Arc::new(Self { parsed: softlane_shader::Module::parse(&words)?, words });
        shared.insert(&module.words, &module);
        Ok(module)
    }
}

/// An entry point with its specialization constants. It is equal only to itself.
pub struct Shader {
    module: Arc<Module>,
    name: String,
    specialization: Specialization,
    checked: softlane_shader::Shader,
}

impl Shader {
    pub fn new(
        device: &Device,
        module: &Arc<Module>,
        name: &str,
        stage: Stage,
        specialization: &Specialization,
    ) -> Result<Arc<Self>> {
        let mut specialization = specialization.clone();
        specialization.probes = device.config().checks.probes();
        let specialization = &specialization;
        let (shared, key) = (&device.compiler().shaders, (Arc::as_ptr(module), name, stage, specialization));
        if let Some(shader) = shared.find(key, |shader| shader.key() == key) {
            return Ok(shader);
        }
        let checked =
            with_default_float_state(|| softlane_shader::Shader::new(&module.parsed, name, stage, specialization))?;
        let shader = Arc::new(Self {
            module: module.clone(),
            name: name.into(),
            specialization: specialization.clone(),
            checked,
        });
        shared.insert(key, &shader);
        Ok(shader)
    }

    fn key(&self) -> (*const Module, &str, Stage, &Specialization) {
        (Arc::as_ptr(&self.module), &self.name, self.stage(), &self.specialization)
    }
}

/// The shaders of a graphics pipeline, which start with the vertex shader.
pub(super) fn stages(shaders: &[Arc<Shader>]) -> Stages<'_> {
    let shader = |stage| shaders.iter().find(|shader| shader.stage() == stage).map(|shader| &shader.checked);
    Stages {
        vertex: &shaders[0],
        tessellation: shader(Stage::TessellationControl).zip(shader(Stage::TessellationEvaluation)).map(Into::into),
        geometry: shader(Stage::Geometry),
        fragment: shader(Stage::Fragment),
    }
}

impl Deref for Shader {
    type Target = softlane_shader::Shader;

    fn deref(&self) -> &Self::Target {
        &self.checked
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for Shader {}

impl Hash for Shader {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}
