//! What the test programs share.

#![allow(dead_code, reason = "each test program uses a part")]

use softlane_jit::{Backend, Jit};

/// A compiler for each back end that this CPU has, or for the one that `SOFTLANE_BACKEND` names.
pub fn jits() -> Vec<Jit> {
    match std::env::var("SOFTLANE_BACKEND").ok().filter(|name| name != "auto") {
        Some(name) => vec![Jit::new(name.parse().unwrap()).unwrap()],
        None => Backend::ALL.into_iter().filter_map(|backend| Jit::new(backend).ok()).collect(),
    }
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mix = |x: u64, shift: u32, factor: u64| (x ^ x >> shift).wrapping_mul(factor);
        mix(mix(mix(self.0, 30, 0xbf58_476d_1ce4_e5b9), 27, 0x94d0_49bb_1331_11eb), 31, 1)
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.bits() as usize % end
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}
