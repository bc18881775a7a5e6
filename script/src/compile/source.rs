//! A shader that stands alone, in a file or a string.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rspirv::spirv::MAGIC_NUMBER;
use softlane_shader::Stage;

use super::{Constant, TargetEnv, assemble, on_large_stack, words};
use crate::error::{Result, bail, ensure, error};
use crate::model::{Origin, Text};
use crate::parse::decode_text;

const MAX_FILE_BYTES: u64 = 64 << 20;

/// GLSL, WGSL, SPIR-V or SPIR-V assembly, and how to compile it. HLSL and Slang come as SPIR-V.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "glsl"), expect(dead_code, reason = "some settings are for GLSL alone"))]
pub struct ShaderSource {
    /// Names the shader in messages, and anchors its includes.
    pub(super) path: PathBuf,
    is_file: bool,
    code: Code,
    pub(super) stage: Option<Stage>,
    pub(super) default_stage: Stage,
    pub(super) defines: Vec<(String, String)>,
    pub(super) constants: Vec<(String, String)>,
    pub(super) include_folders: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
#[cfg_attr(not(all(feature = "glsl", feature = "wgsl")), expect(dead_code, reason = "a compiler is left out"))]
enum Code {
    Glsl(String),
    Wgsl(String),
    Assembly(String),
    Binary(Vec<u8>),
}

/// A compiled shader.
#[derive(Clone, Debug)]
pub struct Spirv {
    /// The module, in this machine's byte order.
    pub words: Vec<u32>,
    /// The conventions that the source follows.
    pub dialect: Dialect,
    /// Whether the compiler chose locations or bindings that the source left out.
    pub automatic: bool,
    /// The files that were read.
    pub files: Vec<PathBuf>,
}

/// What a shader was written for, which decides where the top of its picture is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Vulkan GLSL and most SPIR-V: y points down, in clip space too.
    Vulkan,
    /// SPIR-V from HLSL or Slang: as for Vulkan, but a matrix is a list of rows.
    Hlsl,
    /// WGSL: y points down, but up in clip space.
    WebGpu,
    /// GLSL that only OpenGL and WebGL take: y points up.
    OpenGl,
    /// A `mainImage` function: y points up, and alpha is ignored.
    Shadertoy,
}

impl ShaderSource {
    /// Reads a file. SPIR-V is known by its first bytes, `.wgsl` and `.spvasm` by their extensions, and the rest is
    /// GLSL, whose stage comes from a name such as `blur.comp` or `blur.comp.glsl`.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let bytes = read(path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let extensions: Vec<_> = name.split('.').skip(1).collect();
        let code = match extensions.last().copied().unwrap_or_default() {
            _ if is_big_endian(&bytes).is_some() => Code::Binary(bytes),
            "spv" | "spirv" => Code::Binary(bytes),
            "spvasm" | "spv-asm" | "asm" => Code::Assembly(decode_text(&bytes)),
            "wgsl" => Code::Wgsl(decode_text(&bytes)),
            "hlsl" | "slang" => {
                bail!("{}: compile this to SPIR-V first, with `slangc -target spirv` or `dxc -spirv`", path.display())
            }
            _ => Code::Glsl(decode_text(&bytes)),
        };
        let stage = extensions.iter().rev().take(2).find_map(|extension| stage_named(extension));
        Ok(Self { is_file: true, stage, ..Self::new(path, code) })
    }

    /// GLSL in a string. Includes are looked for in the working directory.
    pub fn glsl(stage: Stage, text: &str) -> Self {
        Self::new("<glsl>".as_ref(), Code::Glsl(decode_text(text.as_bytes()))).stage(stage)
    }

    /// WGSL in a string.
    pub fn wgsl(text: &str) -> Self {
        Self::new("<wgsl>".as_ref(), Code::Wgsl(decode_text(text.as_bytes())))
    }

    /// SPIR-V assembly in a string, as `spirv-dis` writes it.
    pub fn assembly(text: &str) -> Self {
        Self::new("<assembly>".as_ref(), Code::Assembly(decode_text(text.as_bytes())))
    }

    /// The bytes of a SPIR-V module, in either byte order.
    pub fn spirv(bytes: &[u8]) -> Self {
        Self::new("<spirv>".as_ref(), Code::Binary(bytes.into()))
    }

    fn new(path: &Path, code: Code) -> Self {
        let (defines, constants, include_folders) = Default::default();
        let default_stage = Stage::Fragment;
        Self {
            path: path.into(),
            is_file: false,
            code,
            stage: None,
            default_stage,
            defines,
            constants,
            include_folders,
        }
    }

    /// Compiles GLSL for this stage, whatever the file is called. Of other languages, a pipeline takes only this stage.
    pub fn stage(self, stage: Stage) -> Self {
        Self { stage: Some(stage), ..self }
    }

    /// The stage of GLSL whose name, `#pragma shader_stage` and built-ins give none. At first, the fragment stage.
    pub fn default_stage(self, default_stage: Stage) -> Self {
        Self { default_stage, ..self }
    }

    /// Defines a macro of GLSL. Other languages have none, so there it does what [`Self::constant`] does.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.retain(|(other, _)| other != name);
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Sets a specialization constant, or an `override` of WGSL, by its name or its number.
    pub fn constant(mut self, name: &str, value: impl ToString) -> Self {
        self.constants.push((name.into(), value.to_string()));
        self
    }

    /// Adds a folder to search for includes, after that of the including file.
    pub fn include_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.include_folders.push(folder.into());
        self
    }

    /// The file, or a name such as `<glsl>` for a string.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The stage that the file's name or [`Self::stage`] gives.
    pub fn given_stage(&self) -> Option<Stage> {
        self.stage
    }

    /// Whether this is GLSL, the one language with macros and includes.
    pub fn is_glsl(&self) -> bool {
        matches!(self.code, Code::Glsl(_))
    }

    /// What [`Self::constant`] can set.
    pub fn constants(&self) -> Result<Vec<Constant>> {
        on_large_stack(&self.path, || match &self.code {
            #[cfg(feature = "wgsl")]
            Code::Wgsl(text) => super::wgsl::constants(self, text),
            _ => Ok(words::constants(&self.translate()?.words)),
        })
    }

    /// Makes SPIR-V, with names and line numbers. An error's message starts with the file and line.
    pub fn compile(&self) -> Result<Spirv> {
        let mut spirv = match self.code {
            Code::Binary(_) => self.translate()?,
            _ => on_large_stack(&self.path, || self.translate())?,
        };
        let defines = self.defines.iter().filter(|_| !self.is_glsl());
        for (name, value) in defines.chain(&self.constants).filter(|_| spirv.dialect != Dialect::WebGpu) {
            let set = words::set_constant(&mut spirv.words, name, value);
            set.map_err(|cause| error!("{}: {cause}", self.path.display()))?;
        }
        spirv.files.splice(..0, self.is_file.then(|| self.path.clone()));
        Ok(spirv)
    }

    fn translate(&self) -> Result<Spirv> {
        let name = self.path.display();
        let (words, dialect): (Vec<u32>, _) = match &self.code {
            #[cfg(feature = "glsl")]
            Code::Glsl(text) => return super::glsl::compile_file(self, text),
            #[cfg(not(feature = "glsl"))]
            Code::Glsl(_) => bail!("{name}: GLSL needs a build with the `glsl` feature"),
            #[cfg(feature = "wgsl")]
            Code::Wgsl(text) => (super::wgsl::compile(self, text)?, Dialect::WebGpu),
            #[cfg(not(feature = "wgsl"))]
            Code::Wgsl(_) => bail!("{name}: WGSL needs a build with the `wgsl` feature"),
            Code::Assembly(text) => {
                let text = Text { text: text.clone(), origin: Origin::File(name.to_string()) };
                (assemble(&text.text, TargetEnv::VULKAN_1_3).map_err(|error| text.locate(error))?, Dialect::Vulkan)
            }
            Code::Binary(bytes) => {
                let is_swapped = is_big_endian(bytes).ok_or_else(|| error!("{name}: this is not SPIR-V"))?;
                let (words, rest) = bytes.as_chunks();
                ensure!(rest.is_empty(), "{name}: SPIR-V is made of 4-byte words, but this has {} bytes", bytes.len());
                let mut words: Vec<_> = words.iter().copied().map(u32::from_le_bytes).collect();
                if is_swapped {
                    words.iter_mut().for_each(|word| *word = word.swap_bytes());
                }
                (words, Dialect::Vulkan)
            }
        };
        let dialect = if words::is_from_hlsl(&words) { Dialect::Hlsl } else { dialect };
        Ok(Spirv { words, dialect, automatic: false, files: Vec::new() })
    }
}

impl Spirv {
    /// If either shader left its locations to the compiler, matches inputs to the stage before by name, as OpenGL does.
    pub fn follow(&mut self, producer: &Self) {
        if self.automatic || producer.automatic {
            words::match_locations(&mut self.words, &producer.words);
        }
    }
}

/// The stage that a file extension or `#pragma shader_stage` stands for.
pub(super) fn stage_named(name: &str) -> Option<Stage> {
    Some(match name {
        "vert" | "vs" | "vsh" | "vertex" => Stage::Vertex,
        "tesc" | "tcs" | "tesscontrol" => Stage::TessellationControl,
        "tese" | "tes" | "tesseval" => Stage::TessellationEvaluation,
        "geom" | "gs" | "gsh" | "geometry" => Stage::Geometry,
        "frag" | "fs" | "fsh" | "fragment" => Stage::Fragment,
        "comp" | "cs" | "csh" | "compute" => Stage::Compute,
        _ => return None,
    })
}

/// The byte order of `bytes`, if they are SPIR-V.
fn is_big_endian(bytes: &[u8]) -> Option<bool> {
    let first = u32::from_le_bytes(*bytes.first_chunk()?);
    [MAGIC_NUMBER, MAGIC_NUMBER.swap_bytes()].contains(&first).then_some(first != MAGIC_NUMBER)
}

#[cfg(feature = "glsl")]
pub(super) fn read_source(path: &Path) -> Result<String> {
    Ok(decode_text(&read(path)?))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = File::open(path).and_then(|file| {
        bytes.reserve(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    });
    let length = length.map_err(|cause| error!("cannot read {}: {cause}", path.display()))?;
    ensure!(length as u64 <= MAX_FILE_BYTES, "{}: a shader can have {} MiB", path.display(), MAX_FILE_BYTES >> 20);
    Ok(bytes)
}
