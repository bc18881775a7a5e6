//! A compiled function, and the memory that a call needs.

use std::fmt;
use std::sync::Arc;

use softlane_ir::{Function, PARAMS};

use crate::interpreter::Program;
use crate::native::Native;
use crate::profile::Meter;

/// A function that is ready to call. Dropping it frees its code.
pub struct Kernel {
    scratch_size: usize,
    code: Code,
    pub(crate) meter: Option<Arc<Meter>>,
}

enum Code {
    Interpreted(Box<Program>),
    Native(Native),
}

impl Kernel {
    pub(crate) fn interpreted(function: Function) -> Self {
        Self {
            scratch_size: function.scratch_size as usize,
            code: Code::Interpreted(Box::new(Program::new(function))),
            meter: None,
        }
    }

    pub(crate) fn native(native: Native, scratch_size: u32) -> Self {
        Self { scratch_size: native.frame_size + scratch_size as usize, code: Code::Native(native), meter: None }
    }

    /// Runs the function once.
    ///
    /// # Safety
    /// Every access and call that the function makes with these parameters must be valid.
    #[inline]
    pub unsafe fn call(&self, params: [u64; PARAMS], scratch: &mut Scratch) {
        let memory = scratch.reserve(self.scratch_size);
        let mut run = || match &self.code {
            // SAFETY: the caller vouches for the accesses, and `memory` has the size that the function asked for.
            Code::Interpreted(program) => unsafe { program.run(params, memory, &mut scratch.registers) },
            // SAFETY: as above, and the size includes the frame.
            Code::Native(native) => unsafe { native.call(params, memory.add(native.frame_size)) },
        };
        match &self.meter {
            Some(meter) => meter.time(run),
            None => run(),
        }
    }

    /// Tells the profile, if there is one, how many lanes of a call had work, and of how many.
    #[inline]
    pub fn count_lanes(&self, count: impl FnOnce() -> (usize, usize)) {
        if let Some(meter) = &self.meter {
            let (busy, all) = count();
            meter.count_lanes(busy as u64, all as u64);
        }
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Kernel").field("scratch_size", &self.scratch_size).finish_non_exhaustive()
    }
}

/// One thread's working memory. Keep it between calls, which grow it as they need.
#[derive(Default)]
pub struct Scratch {
    lines: Vec<CacheLine>,
    /// The interpreter's values.
    registers: Vec<u64>,
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

impl Scratch {
    #[inline]
    fn reserve(&mut self, bytes: usize) -> *mut u8 {
        // The spare line keeps the 16 bytes at any base readable, and takes the stores of idle lanes.
        let lines = bytes.div_ceil(size_of::<CacheLine>()) + 1;
        if self.lines.len() < lines {
            self.lines.resize(lines, CacheLine([0; 64]));
        }
        self.lines.as_mut_ptr().cast()
    }
}
