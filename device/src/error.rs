use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(usize),
    #[error("cannot start the worker threads: {0}")]
    Threads(Box<dyn std::error::Error + Send + Sync>),
    #[error("{len} bytes at offset {offset} do not fit in {size} bytes")]
    OutOfBounds { offset: usize, len: usize, size: usize },
    /// The caller broke a rule of the API.
    #[error("{0}")]
    Invalid(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error(transparent)]
    Shader(#[from] softlane_shader::Error),
    #[error(transparent)]
    Jit(#[from] softlane_jit::Error),
    #[error(transparent)]
    Rasterizer(#[from] softlane_rasterizer::Error),
    #[error("the device is lost: {0}")]
    Lost(String),
    #[error("internal error: {0}")]
    Panic(String),
}

impl Error {
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }
}

/// Returns [`Error::Invalid`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Error::Invalid(format!($($message)*)));
        }
    };
}

pub(crate) use ensure;

/// Turns a panic into an error, so that a bug here does not take the host process down.
#[inline]
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Error::Panic(message.unwrap_or("unknown cause").into())
    })
}
