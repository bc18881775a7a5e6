use std::io::Write;

use ash::vk;
use softlane_device::Error;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The outcome of a function with several success codes.
pub type Status = Result<vk::Result>;

/// The outcome of a function that returns nothing in C, so that a failure can only be printed.
pub struct Unreturned(pub Result);

/// An error code, and what the user should be told, since a code alone rarely names the cause.
#[derive(Debug)]
pub struct Failure(Box<(vk::Result, Option<String>)>);

impl Failure {
    pub fn new(code: vk::Result, message: impl Into<String>) -> Self {
        Self(Box::new((code, Some(message.into()))))
    }

    pub fn unsupported(what: impl Into<String>) -> Self {
        Error::unsupported(what).into()
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Error::invalid(message).into()
    }

    pub fn with_code(mut self, code: vk::Result) -> Self {
        self.0.0 = code;
        self
    }

    /// Prints the message to standard error, and gives the code.
    #[cold]
    pub fn report(self, function: &str) -> vk::Result {
        let (code, message) = *self.0;
        if let Some(message) = message {
            // A closed standard error is no reason to fail differently.
            let _ = writeln!(std::io::stderr(), "softlane: {}: {message}", function.trim_start_matches("PFN_"));
        }
        code
    }
}

/// A plain answer to a question, which needs no message.
impl From<vk::Result> for Failure {
    fn from(code: vk::Result) -> Self {
        Self(Box::new((code, None)))
    }
}

impl From<Error> for Failure {
    #[cold]
    fn from(error: Error) -> Self {
        let code = match error {
            Error::OutOfMemory(_) => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
            Error::Threads(_) => vk::Result::ERROR_INITIALIZATION_FAILED,
            Error::Lost(_) => vk::Result::ERROR_DEVICE_LOST,
            Error::Unsupported(_) => vk::Result::ERROR_FEATURE_NOT_PRESENT,
            _ => vk::Result::ERROR_UNKNOWN,
        };
        Self::new(code, error.to_string())
    }
}
