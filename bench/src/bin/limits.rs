//! What this machine can do at best: native code for the work of three compute scenes, and how well threads scale.

use std::hint::black_box;
use std::sync::Barrier;
use std::thread;
use std::time::Instant;

/// Enough lanes for two of the widest vectors. The compiler turns loops over these arrays into SIMD code.
const LANES: usize = 32;
type Lanes = [f32; LANES];

const BODIES: usize = 4096;
const MATRIX: usize = 384;
const PARTICLE_BYTES: usize = 250_000 * 112;

/// Defines a function that runs its body with the widest vectors that the CPU has.
macro_rules! widest {
    (fn $name:ident($($argument:ident: $ty:ty),*) $body:block) => {
        fn $name($($argument: $ty),*) {
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f")]
                fn avx512($($argument: $ty),*) $body
                #[target_feature(enable = "avx2,fma")]
                fn avx2($($argument: $ty),*) $body
                if is_x86_feature_detected!("avx512f") {
                    // SAFETY: the CPU has the feature.
                    return unsafe { avx512($($argument),*) };
                }
                if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
                    // SAFETY: the CPU has the features.
                    return unsafe { avx2($($argument),*) };
                }
            }
            $body
        }
    };
}

widest! {
    fn attract(bodies: &[[f32; 4]], positions: &mut [[Lanes; 3]]) {
        for [x, y, z] in positions {
            let [mut ax, mut ay, mut az] = [[0.0; LANES]; 3];
            for &[other_x, other_y, other_z, mass] in bodies {
                for i in 0..LANES {
                    let (dx, dy, dz) = (other_x - x[i], other_y - y[i], other_z - z[i]);
                    let squared = dx.mul_add(dx, dy.mul_add(dy, dz.mul_add(dz, 0.01)));
                    let pull = mass / (squared * squared.sqrt());
                    (ax[i], ay[i], az[i]) = (dx.mul_add(pull, ax[i]), dy.mul_add(pull, ay[i]), dz.mul_add(pull, az[i]));
                }
            }
            black_box([ax, ay, az]);
        }
    }
}

widest! {
    fn multiply(left: &[[f32; MATRIX]; 3], right: &[[f32; MATRIX]], product: &mut [[f32; MATRIX]; 3]) {
        for column in (0..MATRIX).step_by(LANES) {
            let mut sums = [[0.0; LANES]; 3];
            for (k, row) in right[..MATRIX].iter().enumerate() {
                let row: &Lanes = row[column..].first_chunk().expect("the size is a multiple of the lanes");
                for n in 0..3 {
                    for i in 0..LANES {
                        sums[n][i] = left[n][k].mul_add(row[i], sums[n][i]);
                    }
                }
            }
            (0..3).for_each(|n| product[n][column..][..LANES].copy_from_slice(&sums[n]));
        }
    }
}

/// The median milliseconds that `threads` take to run `work` on their shares of `items`.
fn time<T: Send>(threads: usize, items: &mut [T], work: impl Fn(&mut [T]) + Sync) -> f64 {
    let shares = items.chunks_mut(items.len().div_ceil(threads));
    let barrier = Barrier::new(shares.len());
    let rounds = |share: &mut [T]| {
        let mut times = Vec::from_iter((0..31).map(|_| {
            barrier.wait();
            let start = Instant::now();
            work(black_box(&mut *share));
            start.elapsed()
        }));
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e3
    };
    thread::scope(|scope| {
        let workers = Vec::from_iter(shares.map(|share| scope.spawn(|| rounds(share))));
        workers.into_iter().map(|worker| worker.join().expect("the work does not panic")).fold(0.0, f64::max)
    })
}

fn main() {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let bodies = vec![[0.25, 0.5, 0.75, 0.01]; BODIES];
    let mut positions = vec![[[1.0; LANES]; 3]; BODIES / LANES];
    let mut nbody = |threads| time(threads, &mut positions, |share| attract(black_box(&bodies), share));
    let (alone, together) = (nbody(1), nbody(threads));
    println!("LIMIT scene=nbody frame_ms={together:.3}");

    let matrix = vec![[0.5; MATRIX]; MATRIX];
    let mut rows = vec![[[[0.5; MATRIX]; 3]; 2]; MATRIX / 3];
    let multiply_all = |share: &mut [[_; 2]]| share.iter_mut().for_each(|[left, out]| multiply(left, &matrix, out));
    println!("LIMIT scene=matmul frame_ms={:.3}", time(threads, &mut rows, multiply_all));

    let mut halves = vec![[vec![1_u8; PARTICLE_BYTES / threads], vec![2; PARTICLE_BYTES / threads]]; threads];
    let copy = |share: &mut [[Vec<u8>; 2]]| share.iter_mut().for_each(|[from, to]| to.copy_from_slice(from));
    println!("LIMIT scene=particles frame_ms={:.3}", time(threads, &mut halves, copy));
    println!("SCALING threads={threads} speedup={:.2}", alone / together);
}
