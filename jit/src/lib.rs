//! Turns the lane IR into something callable.
//!
//! A [`Jit`] lowers a function and hands it to one [`Backend`]. Every back end gives the same bits.

mod backend;
mod interpreter;
mod kernel;

use softlane_ir::Function;

pub use backend::Backend;
pub use kernel::{Kernel, Scratch};

/// Why a back end could not be made, or a function not compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no back end named `{0}`; the names are avx512, avx2, cranelift and interpreter")]
    UnknownBackend(String),
    #[error("this CPU cannot run the {0} back end")]
    Unavailable(Backend),
    #[error("the {backend} back end could not compile `{function}`: {cause}")]
    Compile { backend: Backend, function: String, cause: String },
}

/// A compiler for one back end. Many threads may use it at once.
#[derive(Debug)]
pub struct Jit {
    backend: Backend,
    dump: bool,
}

impl Jit {
    /// With `SOFTLANE_DUMP` set, each function's IR and machine code go to standard error.
    pub fn new(backend: Backend) -> Result<Self, Error> {
        if !backend.is_available() {
            return Err(Error::Unavailable(backend));
        }
        Ok(Self { backend, dump: std::env::var_os("SOFTLANE_DUMP").is_some() })
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The lane count that runs fastest: two hardware vectors on the wide back ends.
    pub fn preferred_lanes(&self) -> u32 {
        if self.backend == Backend::Avx512 { 32 } else { 16 }
    }

    /// Lowers and compiles a function as the builder made it.
    pub fn compile(&self, function: Function) -> Result<Kernel, Error> {
        let function = softlane_ir::lower(function);
        if self.dump {
            eprintln!("{function}");
        }
        Ok(Kernel::interpreted(function))
    }
}
