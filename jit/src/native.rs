//! Machine code, and the way into it.

use std::arch::asm;

use softlane_ir::{HostFunction, PARAMS};

/// A C function that takes the parameters and then the scratch pointer.
pub struct Native {
    pub code: *const [u8],
    /// The bytes below the scratch pointer that it uses: a multiple of 64.
    pub frame_size: usize,
    /// Frees the code when it is dropped.
    pub _owner: Box<dyn Send>,
}

// SAFETY: the code never changes, and may run on any thread.
unsafe impl Send for Native {}
// SAFETY: as above, and nothing touches the owner through a shared reference.
unsafe impl Sync for Native {}

impl Native {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the owner keeps the code mapped, and nothing writes it.
        unsafe { &*self.code }
    }

    /// Runs the code with denormals flushed and rounding to nearest.
    ///
    /// # Safety
    /// Every access that the code makes must be valid.
    #[inline]
    pub unsafe fn call(&self, params: [u64; PARAMS], scratch: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { call_in_mode(true, self.code.cast(), params, scratch) }
    }
}

/// What generated code calls in order to call `function`, which is Rust code and so needs the default mode.
///
/// # Safety
/// The arguments must be valid for the function.
pub unsafe extern "C" fn call_host(a: u64, b: u64, c: u64, d: u64, function: HostFunction) {
    // SAFETY: the caller's promise. A C function ignores a further argument.
    unsafe { call_in_mode(false, function as *const u8, [a, b, c, d], std::ptr::null_mut()) }
}

/// Calls a C function with denormals flushed or not. No Rust code may compute in the first mode, so one block of
/// assembly sets the mode, calls and restores the caller's.
#[inline(always)]
unsafe fn call_in_mode(flushes: bool, code: *const u8, params: [u64; PARAMS], scratch: *mut u8) {
    #[cfg(target_arch = "x86_64")]
    {
        /// Every exception is masked. Some CPUs are slow to raise an exception's flag, so all are raised from the start.
        const DEFAULT: u32 = 0x1fbf;
        /// Flush to zero, and denormals are zero.
        const FLUSH: u32 = 0x8040;
        let mut modes = [if flushes { DEFAULT | FLUSH } else { DEFAULT }, 0];
        // SAFETY: the code follows the System V convention, and the caller vouches for its accesses.
        unsafe {
            asm!(
                "stmxcsr [r12 + 4]", "ldmxcsr [r12]", "call {code}", "ldmxcsr [r12 + 4]",
                code = in(reg) code, in("r12") &raw mut modes,
                in("rdi") params[0], in("rsi") params[1], in("rdx") params[2], in("rcx") params[3], in("r8") scratch,
                clobber_abi("sysv64"),
            );
        }
    }
    #[cfg(target_arch = "aarch64")]
    {
        const FLUSH_TO_ZERO: u64 = 1 << 24;
        // SAFETY: the code follows the C convention, and the caller vouches for its accesses.
        unsafe {
            asm!(
                "mrs x20, fpcr", "msr fpcr, x5", "blr x6", "msr fpcr, x20",
                in("x0") params[0], in("x1") params[1], in("x2") params[2], in("x3") params[3], in("x4") scratch,
                in("x5") if flushes { FLUSH_TO_ZERO } else { 0 }, in("x6") code, out("x20") _,
                clobber_abi("C"),
            );
        }
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    unreachable!("no back end makes code for this CPU, so nothing calls {:?}", (flushes, code, params, scratch));
}
