//! Turns the lane IR into something callable.
//!
//! A [`Jit`] lowers a function and hands it to one [`Backend`]. Every back end gives the same bits.

mod backend;
mod cranelift;
mod dump;
mod interpreter;
mod kernel;
mod lanes;
mod legalize;
mod native;
mod profile;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::Arc;
use std::time::Instant;

use softlane_ir::Function;

pub use backend::Backend;
pub use kernel::{Kernel, Scratch};
pub use profile::Profile;

/// Why a back end could not be made, or a function not compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no back end named `{0}`; the names are avx512, avx2, cranelift and interpreter")]
    UnknownBackend(String),
    #[error("this CPU cannot run the {0} back end")]
    Unavailable(Backend),
    #[error("the {backend} back end could not compile `{function}`: {cause}")]
    Compile { backend: Backend, function: String, cause: String },
    #[error("SOFTLANE_PERF_MAP is set, but the map could not be opened in /tmp: {0}")]
    PerfMap(std::io::Error),
}

/// A compiler for one back end. Many threads may use it at once.
#[derive(Clone, Debug)]
pub struct Jit {
    backend: Backend,
    dump: bool,
    perf_map: Option<Arc<dump::PerfMap>>,
    profile: Option<Arc<Profile>>,
    /// Goes before the names of functions.
    prefix: String,
}

impl Jit {
    /// With `SOFTLANE_DUMP` set, each function's IR and machine code go to standard error. With `SOFTLANE_PERF_MAP`
    /// set, `perf` can name the functions. With `SOFTLANE_PROFILE` set, there is a [`Profile`].
    pub fn new(backend: Backend) -> Result<Self, Error> {
        if !backend.is_available() {
            return Err(Error::Unavailable(backend));
        }
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "0");
        let perf_map = is_set("SOFTLANE_PERF_MAP").then(dump::PerfMap::open).transpose().map_err(Error::PerfMap)?;
        let profile = is_set("SOFTLANE_PROFILE").then(Arc::default);
        Ok(Self {
            backend,
            dump: is_set("SOFTLANE_DUMP"),
            perf_map: perf_map.map(Arc::new),
            profile,
            prefix: String::new(),
        })
    }

    /// The same compiler, for functions that dumps and profiles should show as `owner`'s.
    pub fn for_owner(&self, owner: &str) -> Self {
        Self { prefix: format!("{owner} "), ..self.clone() }
    }

    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_deref()
    }

    /// Runs `work`, and if there is a profile, counts its time for `stage`.
    #[inline]
    pub fn time<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        match &self.profile {
            Some(profile) => profile.time(stage, work),
            None => work(),
        }
    }

    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The lane count that runs fastest: two hardware vectors on the wide back ends.
    pub fn preferred_lanes(&self) -> u32 {
        if self.backend == Backend::Avx512 { 32 } else { 16 }
    }

    /// For a function whose batches meet at barriers, the lane count to build it with: its own, or a greater one.
    pub fn lanes_for_barriers(&self, function: &Function) -> u32 {
        lanes::widest(function, self.backend)
    }

    /// Lowers and compiles a function as the builder made it.
    pub fn compile(&self, mut function: Function) -> Result<Kernel, Error> {
        function.name.insert_str(0, &self.prefix);
        let (name, start) = (function.name.clone(), Instant::now());
        let mut kernel = self.generate(function)?;
        kernel.meter = self.profile.as_ref().map(|profile| profile.add_kernel(name, start.elapsed()));
        Ok(kernel)
    }

    fn generate(&self, function: Function) -> Result<Kernel, Error> {
        let function = softlane_ir::lower(function);
        if self.dump {
            eprintln!("{function}");
        }
        let (backend, name, scratch_size) = (self.backend, function.name.clone(), function.scratch_size);
        let compiled = match backend {
            #[cfg(target_arch = "x86_64")]
            Backend::Avx512 => x86::compile(function, x86::Isa::Avx512),
            #[cfg(target_arch = "x86_64")]
            Backend::Avx2 => x86::compile(function, x86::Isa::Avx2),
            #[cfg(not(target_arch = "x86_64"))]
            Backend::Avx512 | Backend::Avx2 => return Err(Error::Unavailable(backend)),
            Backend::Cranelift => cranelift::compile(function),
            Backend::Interpreter => return Ok(Kernel::interpreted(function)),
        };
        let native =
            compiled.map_err(|cause| Error::Compile { backend, function: name.clone(), cause: cause.to_string() })?;
        if self.dump {
            eprintln!(
                "code of {name} ({backend}, at {:p})\n{}",
                native.bytes().as_ptr(),
                dump::disassemble(native.bytes())
            );
        }
        self.perf_map.iter().for_each(|map| map.add(&name, native.bytes()));
        Ok(Kernel::native(native, scratch_size))
    }
}
