//! A mistake that the checker has found, as data.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::lane::tuple;

/// One mistake, however often it was made. It displays as a compiler's error does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Equal for repeats of the same mistake.
    pub id: String,
    pub kind: Kind,
    /// One line that says what is wrong.
    pub message: String,
    /// The first occurrence: in the earliest command, that of the lowest invocation.
    #[serde(flatten)]
    pub first: Occurrence,
    pub set: Option<u32>,
    pub binding: Option<u32>,
    /// The bytes of the bound range, or of the variable.
    pub size: Option<u32>,
    /// None for a mistake in the creation of a pipeline.
    pub command: Option<Command>,
    pub source: Source,
    pub notes: Vec<String>,
    pub hint: String,
    /// How often it happened.
    pub count: u64,
    /// The next few occurrences, by other invocations.
    pub others: Vec<Occurrence>,
}

impl std::error::Error for Finding {}

impl Finding {
    /// Whoever counts it sets its kind and its source.
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (id, first, set, binding, size, command, source, notes, others) = Default::default();
        let (kind, message, hint) = (Kind::OutOfBounds, message.into(), hint.into());
        Self { id, kind, message, first, set, binding, size, command, source, notes, hint, count: 1, others }
    }

    pub(crate) fn with_detail(mut self, detail: String) -> Self {
        self.first.detail = Some(detail);
        self
    }
}

/// The kinds of mistake, in the order in which a command's findings are listed: likely causes before their effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    UnfedInput,
    UnboundDescriptor,
    BufferTooSmall,
    OutOfBounds,
    IndexOutOfRange,
    DivergentBarrier,
    DataRace,
    UnwrittenMemory,
    DivisionByZero,
    NotFinite,
    Timeout,
}

/// As in JSON, such as `out-of-bounds`.
impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

/// What differs between the repeats of a mistake.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrence {
    /// The member as the source spells it, with real indices, such as `scene.lights[1].weights[4]`.
    pub path: Option<String>,
    /// The first and the last byte, from the start of the bound range or of the variable.
    pub bytes: Option<[i64; 2]>,
    pub invocation: Option<Invocation>,
    /// Whatever else is particular to it, such as the member that a stray access lands on.
    pub detail: Option<String>,
}

/// One run of a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "kebab-case")]
pub enum Invocation {
    Vertex {
        vertex: u32,
        instance: u32,
    },
    TessellationControl {
        patch: u32,
        invocation: u32,
    },
    TessellationEvaluation {
        patch: u32,
        /// `u` and `v`, in millionths.
        coordinate: [u32; 2],
    },
    Geometry {
        primitive: u32,
        invocation: u32,
    },
    Fragment {
        pixel: [u32; 2],
        primitive: u32,
        sample: u32,
    },
    Compute {
        global: [u32; 3],
        workgroup: [u32; 3],
        local: [u32; 3],
    },
}

/// The alternate form is the longer.
impl fmt::Display for Invocation {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Vertex { vertex, instance } => write!(out, "vertex {vertex} of instance {instance}"),
            Self::TessellationControl { patch, invocation } => write!(out, "invocation {invocation} of patch {patch}"),
            Self::TessellationEvaluation { patch, coordinate } => {
                let [u, v] = coordinate.map(|millionths| f64::from(millionths) / 1e6);
                write!(out, "point ({u}, {v}) of patch {patch}")
            }
            Self::Geometry { primitive, invocation } => write!(out, "invocation {invocation} of primitive {primitive}"),
            Self::Fragment { pixel: [x, y], primitive, sample } => {
                let sample = if sample > 0 { format!("sample {sample} of ") } else { String::new() };
                write!(out, "{sample}pixel ({x}, {y}) of primitive {primitive}")
            }
            Self::Compute { global, workgroup, local } if out.alternate() => {
                let [global, workgroup, local] = [global, workgroup, local].map(tuple);
                write!(out, "global invocation {global}: local invocation {local} of workgroup {workgroup}")
            }
            Self::Compute { global, .. } => write!(out, "invocation {}", tuple(global)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CommandKind {
    Draw,
    Dispatch,
}

/// A draw or a dispatch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    pub kind: CommandKind,
    /// Among those of its kind that the device has run, from one.
    pub number: u64,
    /// The name that the program gave the pipeline, or else its number in the order of creation.
    pub pipeline: String,
    /// The open debug labels, outermost first.
    pub labels: Vec<String>,
}

/// The alternate form is the longer.
impl fmt::Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.kind.serialize(&mut *out)?;
        write!(out, " {}", self.number)?;
        match (out.alternate(), self.labels.is_empty()) {
            (false, _) => Ok(()),
            (true, true) => write!(out, ", with pipeline {}", self.pipeline),
            (true, false) => write!(out, " ({}), with pipeline {}", self.labels.join(" > "), self.pipeline),
        }
    }
}

/// Where in a shader a mistake is. The module's debug information decides how much is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Such as `fragment`.
    pub stage: String,
    pub function: Option<String>,
    /// Such as `%21 = OpLoad at word 340`.
    pub instruction: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// That line of the source.
    pub text: Option<String>,
}

/// The file and the line, or else the instruction.
impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(out, "{file}:{line}"),
            (None, Some(line)) => write!(out, "line {line}"),
            _ => out.write_str(self.instruction.as_deref().unwrap_or_default()),
        }
    }
}
