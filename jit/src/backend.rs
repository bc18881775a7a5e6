//! The back ends, their names, and which of them this CPU can run.

use std::fmt;
use std::str::FromStr;

use crate::Error;

/// A way to run the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// 512-bit x86 vectors.
    Avx512,
    /// 256-bit x86 vectors.
    Avx2,
    /// 128-bit vectors on any CPU that Cranelift supports.
    Cranelift,
    /// Slow, and the reference for the others.
    Interpreter,
}

macro_rules! x86_has {
    ($($feature:tt),*) => {{
        #[cfg(all(target_arch = "x86_64", unix))]
        let present = $(is_x86_feature_detected!($feature))&&*;
        #[cfg(not(all(target_arch = "x86_64", unix)))]
        let present = false;
        present
    }};
}

impl Backend {
    /// Fastest first.
    pub const ALL: [Self; 4] = [Self::Avx512, Self::Avx2, Self::Cranelift, Self::Interpreter];

    /// The fastest back end that this CPU can run.
    pub fn best() -> Self {
        Self::ALL.into_iter().find(|backend| backend.is_available()).unwrap_or(Self::Interpreter)
    }

    pub fn is_available(self) -> bool {
        match self {
            Self::Avx512 => {
                Self::Avx2.is_available() && x86_has!("avx512f", "avx512vl", "avx512bw", "avx512dq", "avx512cd")
            }
            Self::Avx2 => x86_has!("avx2", "fma", "f16c", "bmi1", "bmi2", "lzcnt", "popcnt"),
            Self::Cranelift => x86_has!("sse4.2") || cfg!(target_arch = "aarch64"),
            Self::Interpreter => true,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Cranelift => "cranelift",
            Self::Interpreter => "interpreter",
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|backend| backend.name() == name).ok_or_else(|| Error::UnknownBackend(name.into()))
    }
}
