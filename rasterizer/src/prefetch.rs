//! Asks for memory ahead of writing it. Stores that miss the cache otherwise wait for their lines one by one.

const LINE: usize = 64;

/// Only a hint, so the bytes need not be valid.
#[inline(always)]
pub fn prefetch<T>(start: *const T, bytes: usize) {
    for offset in (0..bytes).step_by(LINE) {
        let _line = start.cast::<i8>().wrapping_add(offset);
        // SAFETY: a prefetch never faults, and a CPU that lacks this one ignores it.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) _line, options(nostack, readonly, preserves_flags))
        };
    }
}
