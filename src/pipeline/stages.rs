//! The compiled modules, and which entry point each stage runs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use softlane_shader::{Declarations, Interface, Module, Specialization, Stage};

use super::error::{PipelineError, Result, invalid};
use super::names::Variable;
use super::passthrough;
use crate::{Dialect, ShaderSource, Spirv};

pub struct Compiled {
    pub path: PathBuf,
    pub spirv: Spirv,
    /// If so, its entry points of other stages do not count, and those of this stage come before other modules'.
    only: Option<Stage>,
    declarations: Declarations,
}

impl Compiled {
    fn new(source: &ShaderSource) -> Result<Self> {
        let spirv = source.compile()?;
        let mut compiled =
            Self { path: source.path().into(), spirv, only: source.given_stage(), declarations: Default::default() };
        compiled.reflect()?;
        if compiled.entry_points().next().is_none() {
            let stage = compiled.only.map(|stage| format!("{} ", stage.name())).unwrap_or_default();
            return Err(compiled.blame(format!("there is no {stage}entry point")));
        }
        Ok(compiled)
    }

    fn reflect(&mut self) -> Result<()> {
        let module = Module::parse(&self.spirv.words);
        let declarations = module.and_then(|module| Declarations::new(&module, &Specialization::default()));
        self.declarations = declarations.map_err(|cause| self.blame(cause))?;
        Ok(())
    }

    pub fn blame(&self, cause: impl std::fmt::Display) -> PipelineError {
        PipelineError::Source(format!("{}: {cause}", self.path.display()))
    }

    fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        let counted = self.declarations.interfaces.iter().filter(|it| self.only.is_none_or(|only| only == it.stage));
        counted.map(|interface| EntryPoint { module: self, interface })
    }
}

#[derive(Clone, Copy)]
pub struct EntryPoint<'a> {
    pub module: &'a Compiled,
    pub interface: &'a Interface,
}

pub struct Stages {
    modules: Vec<Compiled>,
    /// The vertex shader that stands in for a missing one.
    passthrough: Option<Result<Compiled>>,
    chosen: BTreeMap<Stage, String>,
}

const BEFORE_RASTERIZER: [Stage; 4] =
    [Stage::Vertex, Stage::TessellationControl, Stage::TessellationEvaluation, Stage::Geometry];

impl Stages {
    pub fn compile(sources: impl IntoIterator<Item = ShaderSource>) -> Result<Self> {
        let mut modules = sources.into_iter().map(|source| Compiled::new(&source)).collect::<Result<Vec<_>>>()?;
        modules.sort_by_key(|module| module.entry_points().map(|entry| entry.interface.stage).min());
        for index in 1..modules.len() {
            let (before, rest) = modules.split_at_mut(index);
            rest[0].spirv.follow(&before[index - 1].spirv);
            rest[0].reflect()?;
        }
        let mut stages = Self { modules, passthrough: None, chosen: BTreeMap::new() };
        stages.make_passthrough();
        Ok(stages)
    }

    pub fn choose(&mut self, name: &str) -> Result<()> {
        let named = self.entry_points().filter(|entry| entry.interface.entry_point == name);
        let named = Vec::from_iter(named.map(|entry| (entry.interface.stage, name.to_owned())));
        if named.is_empty() {
            return Err(invalid!("there is no entry point `{name}`; the shader has {}", list(self.entry_points())));
        }
        self.chosen.extend(named);
        self.make_passthrough();
        Ok(())
    }

    fn make_passthrough(&mut self) {
        self.passthrough = None;
        let mut stages = BEFORE_RASTERIZER.into_iter().chain([Stage::Fragment]);
        let first = stages.find_map(|stage| self.entry_point(stage).transpose());
        self.passthrough = match first {
            Some(Ok(first)) if first.interface.stage != Stage::Vertex => {
                Some(passthrough::source(first.interface).and_then(|source| Compiled::new(&source)))
            }
            _ => None,
        };
    }

    pub fn has_vertex_shader(&self) -> bool {
        self.entry_points().any(|entry| entry.interface.stage == Stage::Vertex)
    }

    fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.modules.iter().flat_map(Compiled::entry_points)
    }

    /// The entry point of a stage: the chosen one, the only one, or `main`.
    pub fn entry_point(&self, stage: Stage) -> Result<Option<EntryPoint<'_>>> {
        if let (Stage::Vertex, Some(passthrough)) = (stage, &self.passthrough) {
            return Ok(passthrough.as_ref().map_err(Clone::clone)?.entry_points().next());
        }
        let mut candidates = Vec::from_iter(self.entry_points().filter(|entry| entry.interface.stage == stage));
        let name = self.chosen.get(&stage).map_or("main", String::as_str);
        let preferences: [&dyn Fn(&EntryPoint) -> bool; 2] =
            [&|entry| entry.module.only.is_some(), &|entry| entry.interface.entry_point == name];
        for is_preferred in preferences {
            if candidates.iter().any(is_preferred) {
                candidates.retain(is_preferred);
            }
        }
        if candidates.len() > 1 {
            return Err(invalid!("choose an entry point: the shader has {}", list(candidates.into_iter())));
        }
        Ok(candidates.pop())
    }

    pub fn compute(&self) -> Result<Vec<EntryPoint<'_>>> {
        Ok(vec![self.required(Stage::Compute, "a dispatch")?])
    }

    /// The stages of a draw, in order.
    pub fn graphics(&self) -> Result<Vec<EntryPoint<'_>>> {
        let fragment = self.required(Stage::Fragment, "a draw")?;
        let before = BEFORE_RASTERIZER.into_iter().filter_map(|stage| self.entry_point(stage).transpose());
        before.chain([Ok(fragment)]).collect()
    }

    fn required(&self, stage: Stage, work: &str) -> Result<EntryPoint<'_>> {
        self.entry_point(stage)?.ok_or_else(|| {
            invalid!("{work} needs a {} shader, and there is only {}", stage.name(), list(self.entry_points()))
        })
    }

    pub fn variables(&self) -> Vec<Variable> {
        let declared = self.modules.iter().flat_map(|module| Variable::all(&module.declarations));
        let vertex = self.entry_point(Stage::Vertex).ok().flatten();
        let attributes = vertex.into_iter().flat_map(|entry| &entry.interface.inputs).filter_map(Variable::attribute);
        let mut variables = Vec::new();
        for variable in declared.chain(attributes) {
            if !variables.contains(&variable) {
                variables.push(variable);
            }
        }
        variables
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.modules.iter().flat_map(|module| &module.spirv.files)
    }

    pub fn has_dialect(&self, dialect: Dialect) -> bool {
        self.modules.iter().any(|module| module.spirv.dialect == dialect)
    }

    pub fn is_y_up(&self) -> bool {
        self.has_dialect(Dialect::OpenGl) || self.has_dialect(Dialect::Shadertoy)
    }

    /// Whether the vertex shader turns clip space upside down, as WGSL's do.
    pub fn flips_clip_space(&self) -> bool {
        matches!(self.entry_point(Stage::Vertex), Ok(Some(entry)) if entry.module.spirv.dialect == Dialect::WebGpu)
    }
}

fn list<'a>(entries: impl Iterator<Item = EntryPoint<'a>>) -> String {
    let describe = |entry: EntryPoint| format!("`{}` ({})", entry.interface.entry_point, entry.interface.stage.name());
    let entries = Vec::from_iter(entries.map(describe));
    if entries.is_empty() { "none".into() } else { entries.join(", ") }
}
