//! Why a module or an entry point is refused.

use thiserror::Error;

use crate::Stage;
use crate::module::Instruction;

/// A reason for refusing SPIR-V. Messages name the cause and, where there is one, the instruction.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Error {
    #[error("malformed SPIR-V: {0}")]
    Malformed(String),
    #[error("unsupported SPIR-V: {0}")]
    Unsupported(String),
    #[error("the module has no {stage:?} entry point named `{name}`")]
    NoEntryPoint { name: String, stage: Stage },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Adds the instruction at fault to the message, unless it names one already.
    pub(crate) fn at(mut self, instruction: Instruction) -> Self {
        if let Self::Malformed(message) | Self::Unsupported(message) = &mut self
            && !message.contains(" at word ")
        {
            *message += &format!(", in {instruction}");
        }
        self
    }
}

macro_rules! malformed {
    ($($message:tt)*) => { $crate::Error::Malformed(format!($($message)*)) };
}

macro_rules! unsupported {
    ($($message:tt)*) => { $crate::Error::Unsupported(format!($($message)*)) };
}

pub(crate) use {malformed, unsupported};
