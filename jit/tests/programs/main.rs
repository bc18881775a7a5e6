//! Seeded random programs, run on every back end and compared with a direct evaluation of their trees.
//!
//! `SOFTLANE_SEEDS=first..end` runs other seeds than the usual ones.

mod build;
#[path = "../common/mod.rs"]
mod common;
mod evaluate;
mod generate;
mod program;

use softlane_jit::Scratch;

use common::Random;
use program::REGION;

#[test]
fn random_programs_mean_the_same_everywhere() {
    let seeds = std::env::var("SOFTLANE_SEEDS").unwrap_or_else(|_| "0..300".into());
    let (first, end) = seeds.split_once("..").expect("SOFTLANE_SEEDS is a range");
    let (jits, mut scratch) = (common::jits(), Scratch::default());
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let (program, mut random) = (generate::program(seed), Random(!seed));
        let function = build::function(&program);
        // One spare region keeps the bytes at every base readable.
        let initial: Vec<u8> = (0..REGION * (program.batches as usize + 1)).map(|_| random.bits() as u8).collect();
        let cases = [random.bits(), random.bits() & 0x0000_03ff_0000_001f].map(|argument| {
            let mut memory = initial.clone();
            (argument, evaluate::run(&program, argument, &mut memory), memory)
        });
        for jit in &jits {
            println!("seed {seed} on {}", jit.backend());
            let kernel = jit.compile(function.clone()).unwrap();
            for (argument, expected, expected_memory) in &cases {
                let (mut memory, mut results) = (initial.clone(), vec![0u64; expected.len()]);
                // SAFETY: a program keeps to its regions, and writes one result for each variable and invocation.
                unsafe {
                    kernel.call([memory.as_mut_ptr() as u64, results.as_mut_ptr() as u64, *argument, 0], &mut scratch)
                };
                assert_eq!(difference(&memory, expected_memory), None, "memory, seed {seed} on {}", jit.backend());
                assert_eq!(difference(&results, expected), None, "variables, seed {seed} on {}", jit.backend());
            }
        }
    }
}

/// The first index where the two differ, and what each has there.
fn difference<T: Copy + PartialEq>(actual: &[T], expected: &[T]) -> Option<(usize, T, T)> {
    (0..actual.len()).map(|index| (index, actual[index], expected[index])).find(|(_, x, y)| x != y)
}
