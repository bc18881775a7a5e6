//! Shader sources to SPIR-V.

mod assembler;
#[cfg(feature = "glsl")]
mod glsl;
mod optimize;
mod source;
mod target;
#[cfg(feature = "wgsl")]
mod wgsl;
mod words;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::path::Path;
use std::thread;

use rspirv::spirv::{MAGIC_NUMBER, Op};
use softlane_shader::Specialization;

pub use assembler::assemble;
pub use source::{Dialect, ShaderSource, Spirv};
pub use target::TargetEnv;
pub use words::Constant;

use crate::error::{Result, ensure, error};
use crate::model::{Script, Shader, ShaderId, Source, Stage};

/// For a thread that compiles shaders, since compilers recurse over the expressions that they are given.
pub const STACK_SIZE: usize = 256 << 20;

/// Compiles the shaders of the file at `path` on such a thread.
pub fn on_large_stack<T: Send>(path: &Path, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let compiler = thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work);
        let outcome = compiler.map_err(|cause| error!("cannot start a thread: {cause}"))?.join();
        outcome.map_err(|_| error!("{}: the compiler panicked", path.display()))?
    })
}

/// The SPIR-V of every stage that a script uses.
pub struct Modules(HashMap<(ShaderId, Vec<String>), Vec<u32>>);

impl Modules {
    /// `default_target` applies to the shaders that name none.
    pub fn compile(script: &Script, default_target: TargetEnv) -> Result<Self> {
        let mut modules = HashMap::new();
        for stage in stages(script) {
            if let Entry::Vacant(entry) = modules.entry(key(stage)) {
                let shader = &script[stage.shader];
                let target = shader.target.unwrap_or(default_target);
                let words =
                    compile(shader, target).and_then(|words| optimize::run(words, &stage.optimizations, target));
                entry.insert(words.map_err(|error| error.at(shader.line))?);
            }
        }
        Ok(Self(modules))
    }

    /// The module of `stage`, which must have its entry point.
    pub fn words(&self, stage: &Stage) -> Result<&[u32]> {
        let words = &self.0[&key(stage)];
        ensure!(
            has_entry_point(words, stage),
            "the {:?} shader has no entry point `{}`",
            stage.stage,
            stage.entry_point
        );
        Ok(words)
    }
}

/// One of a script's shaders.
#[derive(Clone, Debug)]
pub struct ScriptShader {
    /// Its name in AmberScript, or else the heading of its section.
    pub name: String,
    /// Its SPIR-V, before any `SHADER_OPTIMIZATION`.
    pub words: Vec<u32>,
    /// Each set of constants that a pipeline gives it; the empty set if none uses it.
    pub specializations: Vec<Specialization>,
}

impl Script {
    /// Compiles every shader. `default_target` applies to those that name none.
    pub fn compile_shaders(&self, default_target: TargetEnv) -> Result<Vec<ScriptShader>> {
        self.unsupported.clone().map_or(Ok(()), Err)?;
        let one = |id: ShaderId| {
            let shader = &self[id];
            let words = compile(shader, shader.target.unwrap_or(default_target)).map_err(|e| e.at(shader.line))?;
            let mut specializations: Vec<_> =
                stages(self).filter(|stage| stage.shader == id).map(Stage::specialization).collect();
            specializations.dedup();
            specializations.resize(specializations.len().max(1), Specialization::default());
            Ok(ScriptShader { name: shader.name.clone(), words, specializations })
        };
        self.shader_ids().map(one).collect()
    }
}

/// Why the script's shaders cannot be built on this machine.
pub fn missing_tool(script: &Script) -> Option<String> {
    let optimizes = stages(script).any(|stage| !stage.optimizations.is_empty());
    (optimizes && !optimize::is_installed()).then(|| "SHADER_OPTIMIZATION needs spirv-opt on the PATH".into())
}

fn stages(script: &Script) -> impl Iterator<Item = &Stage> {
    script.pipelines.iter().flat_map(|pipeline| &pipeline.stages)
}

fn key(stage: &Stage) -> (ShaderId, Vec<String>) {
    (stage.shader, stage.optimizations.clone())
}

fn compile(shader: &Shader, target: TargetEnv) -> Result<Vec<u32>> {
    let words = match &shader.source {
        #[cfg(feature = "glsl")]
        Source::Glsl(units) => glsl::compile(units, glsl::stage(shader.stage), target)?,
        #[cfg(not(feature = "glsl"))]
        Source::Glsl(_) => crate::error::bail!("GLSL needs a build with the `glsl` feature"),
        Source::Assembly(text) => assemble(&text.text, target).map_err(|error| text.locate(error))?,
        Source::Binary(words) => words.clone(),
    };
    ensure!(words.first() == Some(&MAGIC_NUMBER), "this shader is not SPIR-V");
    Ok(words)
}

fn has_entry_point(words: &[u32], stage: &Stage) -> bool {
    // Execution models are numbered like the bits of the stages.
    let model = stage.stage.as_raw().trailing_zeros();
    words::operands(words, Op::EntryPoint).any(|(_, operands)| {
        matches!(operands, [its_model, _, name @ ..] if *its_model == model && words::string(name) == stage.entry_point)
    })
}
