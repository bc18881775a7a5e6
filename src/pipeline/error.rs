//! Why a pipeline cannot be made, fed or run.

use softlane_check::Finding;

pub(super) type Result<T, E = PipelineError> = std::result::Result<T, E>;

/// What a [`Pipeline`](super::Pipeline) fails with. `Debug` prints the message too, so that it reads well in a failed
/// test.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    /// A shader cannot be read or compiled. The message starts with the file and line.
    #[error("{0}")]
    Source(String),
    /// The shaders have nothing of this name.
    #[error("there is no `{name}`; the shader has:{}", indented(.expected))]
    UnknownName {
        /// The name that was given.
        name: String,
        /// What the shaders declare, one line each.
        expected: Vec<String>,
    },
    /// The shaders use something that has not been given.
    #[error("nothing is bound to `{}`; the shader has:{}", .names.join("`, `"), indented(.expected))]
    Unbound {
        /// All that is missing.
        names: Vec<String>,
        /// What the shaders declare, one line each.
        expected: Vec<String>,
    },
    /// Data has the wrong size or type.
    #[error("`{member}` {problem}")]
    Data {
        /// The member that it was meant for.
        member: String,
        /// What is wrong, as the rest of a sentence.
        problem: String,
    },
    /// The shaders do not make a pipeline, or not one that can run with these settings.
    #[error("{0}")]
    Invalid(String),
    /// Checking found mistakes in the shaders. The results can still be read.
    #[error("{}", Vec::from_iter(.0.iter().map(Finding::to_string)).join("\n\n"))]
    Findings(Vec<Finding>),
    /// The run did not end, as on a time-out.
    #[error("{0}")]
    Lost(String),
}

fn indented(lines: &[String]) -> String {
    if lines.is_empty() { " nothing to bind".into() } else { lines.iter().map(|line| format!("\n  {line}")).collect() }
}

impl PipelineError {
    pub(super) fn data(member: &str, problem: impl Into<String>) -> Self {
        Self::Data { member: member.into(), problem: problem.into() }
    }
}

impl std::fmt::Debug for PipelineError {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

impl From<crate::Error> for PipelineError {
    fn from(error: crate::Error) -> Self {
        Self::Source(error.message)
    }
}

impl From<softlane_device::Error> for PipelineError {
    fn from(error: softlane_device::Error) -> Self {
        match error {
            softlane_device::Error::Lost(reason) => Self::Lost(reason),
            other => Self::Invalid(other.to_string()),
        }
    }
}

impl From<PipelineError> for crate::Error {
    fn from(error: PipelineError) -> Self {
        Self::new(error.to_string())
    }
}

macro_rules! invalid {
    ($($message:tt)*) => { $crate::pipeline::PipelineError::Invalid(format!($($message)*)) };
}

pub(super) use invalid;
