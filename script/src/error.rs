use ash::vk;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a script is malformed or fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The line of the script that is at fault, counted from 1.
    pub line: Option<usize>,
    pub message: String,
}

impl Error {
    /// An error that belongs to no line.
    pub fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into() }
    }

    /// Blames `line`, unless a more exact one is known.
    pub(crate) fn at(self, line: usize) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }
}

macro_rules! error {
    ($($format:tt)*) => { $crate::error::Error::new(format!($($format)*)) };
}

macro_rules! bail {
    ($($format:tt)*) => { return Err($crate::error::error!($($format)*)) };
}

macro_rules! ensure {
    ($condition:expr, $($format:tt)*) => {
        if $condition {} else { $crate::error::bail!($($format)*) }
    };
}

pub(crate) use {bail, ensure, error};

/// Turns the result of a Vulkan call into an error that says what was attempted.
pub(crate) trait VulkanResult<T> {
    fn or_cannot(self, action: &str) -> Result<T>;
}

impl<T> VulkanResult<T> for Result<T, vk::Result> {
    fn or_cannot(self, action: &str) -> Result<T> {
        self.map_err(|code| error!("the driver cannot {action}: VK_{code:?}"))
    }
}
