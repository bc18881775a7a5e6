//! Shaders and the data that they run on, straight over the device.

mod buffers;
mod dispatch;
mod draw;
mod error;
mod formats;
mod images;
mod link;
mod mesh;
mod names;
mod passthrough;
mod settings;
mod stages;
mod storage;
mod stored;
mod texture;
mod uniforms;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use error::PipelineError;
pub use mesh::Mesh;
pub use settings::{Cull, Draw, Frame, Pixels, Topology};
use softlane_check::{Checks, Diagnostics};
use softlane_device::{Config, Device, Recorder, Submission};
use softlane_shader::Stage;
pub use texture::{Sampling, Texture, Wrap};

use self::draw::Canvas;
use self::error::Result;
use self::link::Linked;
use self::names::{Place, Target, Variable};
use self::stages::Stages;
use self::storage::Buffer;
use self::stored::StoredImage;
use crate::ShaderSource;

/// Shaders, and the buffers and pictures that they work on.
///
/// Give it data by name, [`dispatch`](Self::dispatch) or [`draw`](Self::draw), and read the results. Data stays from
/// one run to the next.
///
/// A name is spelt as in the shader: `particles`, `params.time`, `scene.lights[1].color`. The name of a block's type
/// will do for its variable, and a member's name alone if only one block has it. Without names, use the binding, as
/// `2` or as `1:2` with its set, `push_constants`, or `location0` for a vertex attribute.
///
/// ```
/// use softlane::{Pipeline, Stage};
///
/// let mut pipeline = Pipeline::glsl(Stage::Compute, "
///     layout(binding = 0) buffer Data { float values[]; };
///     layout(push_constant) uniform Params { float scale; } params;
///     void main() { values[gl_GlobalInvocationID.x] *= params.scale; }
/// ")?;
/// pipeline.bind("values", &[1.0_f32, 2.0, 3.0])?.set("params.scale", 10)?.dispatch([3, 1, 1])?;
/// assert_eq!(pipeline.read::<f32>("values")?, [10.0, 20.0, 30.0]);
/// # Ok::<(), softlane::PipelineError>(())
/// ```
pub struct Pipeline {
    stages: Stages,
    variables: Vec<Variable>,
    buffers: BTreeMap<Place, Buffer>,
    images: BTreeMap<Place, StoredImage>,
    samplers: BTreeMap<Place, Sampling>,
    /// For the samplers that are given none: that of the last texture.
    default_sampling: Sampling,
    /// Whether the first row that shaders see is the bottom one.
    y_up: bool,
    vertices: mesh::Vertices,
    filled: uniforms::Filled,
    canvas: Option<Canvas>,
    linked: Option<Linked>,
    diagnostics: Diagnostics,
    device: Device,
}

impl Pipeline {
    /// Compiles the shaders of one pipeline: a compute shader, or a fragment shader with any of the stages before it.
    /// One module may hold several of them.
    ///
    /// The `SOFTLANE_*` environment variables give the first [`Config`].
    pub fn new(sources: impl IntoIterator<Item = ShaderSource>) -> Result<Self> {
        let stages = Stages::compile(sources)?;
        Ok(Self {
            variables: stages.variables(),
            y_up: stages.is_y_up(),
            stages,
            buffers: BTreeMap::new(),
            images: BTreeMap::new(),
            samplers: BTreeMap::new(),
            default_sampling: Sampling::default(),
            vertices: mesh::Vertices::default(),
            filled: Vec::new(),
            canvas: None,
            linked: None,
            diagnostics: Diagnostics::default(),
            device: Device::new(Config::from_env()?)?,
        })
    }

    /// The pipeline of one file, in any language that [`ShaderSource::open`] takes.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::new([ShaderSource::open(path)?])
    }

    /// The pipeline of one GLSL shader. Without a `#version` line it is version 460.
    pub fn glsl(stage: Stage, text: &str) -> Result<Self> {
        Self::new([ShaderSource::glsl(stage, text)])
    }

    /// The pipeline of a WGSL module.
    pub fn wgsl(text: &str) -> Result<Self> {
        Self::new([ShaderSource::wgsl(text)])
    }

    /// Chooses an entry point where a stage has several. Data stays bound, so passes can follow one another.
    ///
    /// ```
    /// let mut pipeline = softlane::Pipeline::wgsl("
    ///     @group(0) @binding(0) var<storage, read_write> total: u32;
    ///     @compute @workgroup_size(1) fn add() { total += 1; }
    ///     @compute @workgroup_size(1) fn triple() { total *= 3; }
    /// ")?;
    /// pipeline.set("total", 4)?.entry_point("add")?.dispatch([1, 1, 1])?;
    /// pipeline.entry_point("triple")?.dispatch([1, 1, 1])?;
    /// assert_eq!(pipeline.read::<u32>("total")?, [15]);
    /// # Ok::<(), softlane::PipelineError>(())
    /// ```
    pub fn entry_point(&mut self, name: &str) -> Result<&mut Self> {
        self.stages.choose(name)?;
        (self.variables, self.linked) = (self.stages.variables(), None);
        Ok(self)
    }

    /// Turns on checking mode, after which a run that makes a mistake fails with [`PipelineError::Findings`].
    ///
    /// ```
    /// use softlane::check::{Kind, Level};
    /// use softlane::{Pipeline, PipelineError, Stage};
    ///
    /// let mut pipeline = Pipeline::glsl(Stage::Compute, "
    ///     layout(binding = 0) buffer Data { uint counts[]; };
    ///     void main() { counts[gl_GlobalInvocationID.x + 1] = 1; }
    /// ")?;
    /// let outcome = pipeline.check(Level::Bounds)?.zeroed("counts", 4)?.dispatch([4, 1, 1]);
    /// let Err(PipelineError::Findings(findings)) = outcome else { panic!("the store is out of bounds") };
    /// assert_eq!(findings[0].kind, Kind::OutOfBounds);
    /// # Ok::<(), PipelineError>(())
    /// ```
    pub fn check(&mut self, checks: impl Into<Checks>) -> Result<&mut Self> {
        self.configure(Config { checks: checks.into(), ..self.config() })
    }

    /// The back end, threads, checks and time-out in use.
    pub fn config(&self) -> Config {
        *self.device.config()
    }

    /// Changes the back end, the threads, the checks or the time-out. Data stays bound.
    pub fn configure(&mut self, config: Config) -> Result<&mut Self> {
        if config != self.config() {
            (self.linked, self.device) = (None, Device::new(config)?);
        }
        Ok(self)
    }

    /// The findings of the last run, and the lines of its `debugPrintfEXT` calls and traces.
    pub fn diagnostics(&self) -> &Diagnostics {
        &self.diagnostics
    }

    /// The files that the shaders were read from, includes too.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.stages.files()
    }

    /// The names of the buffers and images that have contents and that shaders may write.
    pub fn results(&self) -> Vec<&str> {
        let results = self.variables.iter().filter(|it| it.is_result && it.count == 1 && self.has_contents(it.place));
        results.map(|variable| variable.name.as_str()).collect()
    }

    fn has_contents(&self, place: Place) -> bool {
        self.buffers.contains_key(&place) || self.images.contains_key(&place)
    }

    fn resolve(&self, name: &str) -> Result<Vec<Target>> {
        names::resolve(&self.variables, name)
    }

    /// For reading, where any one of the stages' copies will do.
    fn resolve_one(&self, name: &str) -> Result<Target> {
        Ok(self.resolve(name)?.swap_remove(0))
    }

    fn unbound(&self, names: Vec<String>) -> PipelineError {
        PipelineError::Unbound { names, expected: names::describe(&self.variables) }
    }

    /// Makes the next run bind everything again.
    fn rebind(&mut self) {
        if let Some(linked) = &mut self.linked {
            linked.sets = None;
        }
    }

    /// Runs commands to their end.
    fn submit(&self, mut recorder: Recorder) -> Result<()> {
        self.device.submit(Submission { commands: vec![recorder.finish()], ..Submission::default() })?;
        Ok(self.device.wait_idle()?)
    }

    /// Runs commands that run shaders.
    fn run(&mut self, recorder: Recorder) -> Result<()> {
        let outcome = self.submit(recorder);
        self.diagnostics = self.device.take_diagnostics();
        if outcome.is_err() {
            // A device that has failed once is lost for good.
            (self.linked, self.device) = (None, Device::new(self.config())?);
        }
        match &self.diagnostics.findings[..] {
            [] => outcome,
            findings => Err(PipelineError::Findings(findings.into())),
        }
    }
}

/// Lists what the shaders declare.
impl std::fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Pipeline").field(&names::describe(&self.variables)).finish()
    }
}
