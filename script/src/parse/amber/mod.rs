//! AmberScript.

mod bind;
mod buffers;
mod commands;
mod expect;
mod pipelines;
mod shaders;
mod state;
mod types;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub(super) use self::expect::{expected_values, present_channels};
use super::names::Named;
use super::shapes::Shapes;
use super::tokens::Tokens;
use crate::error::{Error, Result, bail, ensure, error};
use crate::model::{BufferId, PipelineId, Requirement, SamplerId, Script, ShaderId, Text};
use crate::run::is_feature;

pub fn parse(text: &str, folder: &Path) -> Result<Script> {
    let mut parser = Parser {
        folder,
        script: Script::default(),
        shaders: Names::new("shader"),
        buffers: Names::new("buffer"),
        samplers: Names::new("sampler"),
        pipelines: Names::new("pipeline"),
        structs: Names::new("structure"),
        files: Names::new("virtual file"),
        shapes: Shapes::default(),
        copies: Vec::new(),
    };
    let parsed = Tokens::new(text, 1).parse(|tokens| {
        while tokens.next_line() {
            parser.statement(tokens)?;
            tokens.end_line()?;
        }
        Ok(())
    });
    if parser.script.unsupported.is_none() {
        parsed?;
        parser.size_attachments()?;
        parser.size_copies()?;
    }
    Ok(Script { pipeline_names: parser.pipelines.entries, ..parser.script })
}

struct Parser<'a> {
    folder: &'a Path,
    script: Script,
    shaders: Names<ShaderId>,
    buffers: Names<BufferId>,
    samplers: Names<SamplerId>,
    pipelines: Names<PipelineId>,
    structs: Names<types::Type>,
    files: Names<Text>,
    shapes: Shapes,
    /// The line, source and destination of each `COPY`.
    copies: Vec<(usize, BufferId, BufferId)>,
}

impl Parser<'_> {
    fn statement(&mut self, tokens: &mut Tokens) -> Result<()> {
        match tokens.word("a statement")? {
            "ACCELERATION_STRUCTURE" => Err(self.unsupported(tokens, "ray tracing")),
            keyword @ ("BUFFER" | "IMAGE") => self.buffer(keyword, tokens),
            "DERIVE_PIPELINE" => self.derived_pipeline(tokens),
            "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => {
                self.script.requirements.push(Requirement::Extension(tokens.word("an extension")?.into()));
                Ok(())
            }
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => {
                self.script.requirements.push(tokens.require("a known feature or property", feature)?);
                Ok(())
            }
            "PIPELINE" => self.pipeline(tokens),
            "SAMPLER" => self.sampler(tokens),
            // The runner's own time-out covers the whole script instead.
            "SET" => tokens.expect("ENGINE_DATA")?.expect("fence_timeout_ms")?.integer::<u32>().map(drop),
            "SHADER" => self.shader(tokens),
            "STRUCT" => self.structure(tokens),
            "VIRTUAL_FILE" => {
                let name = self.files.fresh(tokens)?;
                self.files.insert(name, tokens.text_until_end()?);
                Ok(())
            }
            keyword => {
                let command = self.command(keyword, tokens)?;
                self.script.commands.push(command);
                Ok(())
            }
        }
    }

    /// The path of a file that the script reads.
    fn input(&mut self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        self.script.inputs.push(path.clone());
        path
    }

    /// Stops at a part of the language that this runner lacks, keeping the requirements read so far.
    fn unsupported(&mut self, tokens: &Tokens, what: &str) -> Error {
        self.script.unsupported.insert(error!("{what} is not supported").at(tokens.line())).clone()
    }
}

/// Looks up a feature or property, which Amber prefixes with the name of its structure.
pub fn feature(name: &str) -> Option<Requirement> {
    match name.split_once('.').unwrap_or(("", name)) {
        ("SubgroupSupportedOperations", operation) => Named::from_name(operation).map(Requirement::SubgroupOperations),
        ("SubgroupSupportedStages", stage) => Named::from_name(stage).map(Requirement::SubgroupStages),
        (_, member) => is_feature(member).then(|| Requirement::Feature(member.into())),
    }
}

fn on_or_off(tokens: &mut Tokens) -> Result<bool> {
    tokens.require("`on` or `off`", |word| matches!(word, "on" | "off").then_some(word == "on"))
}

fn unknown<T>(keyword: &str, place: &str) -> Result<T> {
    bail!("unknown keyword `{keyword}` in {place}")
}

/// The objects of one kind that the script has named so far.
struct Names<T> {
    kind: &'static str,
    entries: HashMap<String, T>,
}

impl<T: Clone> Names<T> {
    fn new(kind: &'static str) -> Self {
        Self { kind, entries: HashMap::new() }
    }

    fn get(&self, name: &str) -> Option<T> {
        self.entries.get(name).cloned()
    }

    fn insert(&mut self, name: &str, value: T) {
        self.entries.insert(name.into(), value);
    }

    fn name<'a>(&self, tokens: &mut Tokens<'a>) -> Result<&'a str> {
        tokens.word(&format!("the name of a {}", self.kind))
    }

    /// Reads a name that is not taken.
    fn fresh<'a>(&self, tokens: &mut Tokens<'a>) -> Result<&'a str> {
        let name = self.name(tokens)?;
        ensure!(!self.entries.contains_key(name), "there is already a {} named `{name}`", self.kind);
        Ok(name)
    }

    /// Reads the name of an object.
    fn known(&self, tokens: &mut Tokens) -> Result<T> {
        let name = self.name(tokens)?;
        self.get(name).ok_or_else(|| error!("there is no {} named `{name}`", self.kind))
    }
}
