//! The floating-point control word. An application may have set any rounding mode and unmasked any exception.

/// Runs `work` under the control word that Rust assumes, then gives the caller's back.
pub fn with_default_float_state<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(control::Word);
    impl Drop for Restore {
        fn drop(&mut self) {
            control::replace(self.0);
        }
    }
    // Out of line, so that the compiler cannot move arithmetic across the switch.
    #[inline(never)]
    fn call<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    let _restore = Restore(control::replace(control::DEFAULT));
    call(work)
}

#[cfg(target_arch = "x86_64")]
mod control {
    pub type Word = u32;
    pub const DEFAULT: Word = 0x1f80;

    pub fn replace(new: Word) -> Word {
        let mut old = 0;
        // SAFETY: both operands are live words, and `new` is the default or was read from the register.
        unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new, options(nostack)) };
        old
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    pub type Word = u64;
    pub const DEFAULT: Word = 0;

    pub fn replace(new: Word) -> Word {
        let old;
        // SAFETY: `new` is the default or was read from the register.
        unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new, options(nostack)) };
        old
    }
}
