//! A GLSL shader that stands alone, with its includes and definitions.

use std::path::{Path, PathBuf};

use softlane_shader::Stage;

use super::Complaint;
use super::dialect::{Survey, translate};
use super::glslang::{self, DebugSource, Include, Request};
use super::webgl::zero_locals;
use crate::compile::source::{read_source, stage_named};
use crate::compile::{Dialect, ShaderSource, Spirv, TargetEnv};
use crate::error::{Error, Result, error};

const MAX_INCLUDE_DEPTH: usize = 64;
const MAX_INCLUDES: usize = 4096;

pub(in crate::compile) fn compile_file(source: &ShaderSource, text: &str) -> Result<Spirv> {
    let survey = Survey::new(text);
    let stage = source.stage.or_else(|| stage_named(survey.pragma_stage()?));
    let stage = stage.or_else(|| survey.likely_stage()).unwrap_or(source.default_stage);
    let (name, dialect) = (directive_name(&source.path), survey.dialect());
    let unit = survey.unit(&name, stage, &source.defines);

    let attempt = |automatic_set: Option<u32>| {
        let mut includes = Includes { source, dialect, stage, files: Vec::new(), once: Vec::new(), failure: None };
        let debug = Some(DebugSource { name: &name, text });
        let rewrite = (dialect != Dialect::Vulkan).then_some(zero_locals as _);
        let request = Request { units: &[&unit], stage, target: TargetEnv::VULKAN_1_3, debug, automatic_set, rewrite };
        match glslang::compile(&request, &mut |include| includes.serve(include)) {
            Ok(words) => Ok(Spirv { words, dialect, automatic: automatic_set.is_some(), files: includes.files }),
            Err(failure) => Err(explain(&failure.log, &name, includes.failure)),
        }
    };
    // Stages are compiled apart, so each assigns bindings in a set of its own, well above those that people use.
    let automatic_set = if stage == Stage::Compute { 0 } else { 16 + stage as u32 };
    attempt(None).or_else(|_| attempt(Some(automatic_set)))
}

/// A path, fit to stand between the quotes of `#line`.
fn directive_name(path: &Path) -> String {
    path.to_string_lossy().replace(['"', '\\', '\n'], "_")
}

/// glslang only knows that an include has failed, and `include_failure` says why.
fn explain(log: &str, name: &str, include_failure: Option<Error>) -> Error {
    let Some(Complaint { place, cause }) = Complaint::all(log).next() else { return error!("{name}: {}", log.trim()) };
    let cause = include_failure.filter(|_| cause.contains("#include")).map_or(cause.into(), |error| error.message);
    match place {
        Some((file, line)) if file != "0" => error!("{file}:{line}: {cause}"),
        _ => error!("{name}: {cause}"),
    }
}

struct Includes<'a> {
    source: &'a ShaderSource,
    dialect: Dialect,
    stage: Stage,
    files: Vec<PathBuf>,
    /// The files that have said `#pragma once`, which glslang ignores.
    once: Vec<PathBuf>,
    failure: Option<Error>,
}

impl Includes<'_> {
    fn serve(&mut self, include: Include) -> Option<(String, String)> {
        self.read(include).map_err(|error| self.failure.get_or_insert(error)).ok()
    }

    fn read(&mut self, Include { name, includer, depth }: Include) -> Result<(String, String)> {
        if depth > MAX_INCLUDE_DEPTH {
            return Err(error!("includes nest more than {MAX_INCLUDE_DEPTH} deep; does `{name}` include itself?"));
        }
        if self.files.len() >= MAX_INCLUDES {
            return Err(error!("a shader can have at most {MAX_INCLUDES} includes"));
        }
        let mut known = self.files.iter().rev();
        let includer = known.find(|file| directive_name(file) == includer).unwrap_or(&self.source.path);
        let folders = [includer.with_file_name("")].into_iter().chain(self.source.include_folders.iter().cloned());
        let candidates: Vec<_> = folders.map(|folder| folder.join(name.replace('\\', "/"))).collect();
        let path = candidates.iter().find(|path| path.is_file()).ok_or_else(|| {
            let tried: Vec<_> = candidates.iter().map(|path| path.display().to_string()).collect();
            error!("cannot find the include `{name}`; tried {}", tried.join(", "))
        })?;

        let identity = path.canonicalize().unwrap_or_else(|_| path.clone());
        let text = if self.once.contains(&identity) { String::new() } else { read_source(path)? };
        if text.lines().any(|line| line.split_whitespace().take(2).eq(["#pragma", "once"])) {
            self.once.push(identity);
        }
        self.files.push(path.clone());
        Ok((directive_name(path), translate(&text, self.dialect, self.stage)))
    }
}
