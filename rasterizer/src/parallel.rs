//! A parallel loop for work of unknown cost, on the current thread pool.

use std::cell::Cell;
use std::ops::{Range, RangeInclusive};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

thread_local!(static IS_SERIAL: Cell<bool> = const { Cell::new(false) });

/// Runs `work` with each of its parallel loops on this thread alone, in order.
pub fn serially<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_SERIAL.replace(true);
    let result = work();
    IS_SERIAL.set(outer);
    result
}

fn thread_count() -> usize {
    if IS_SERIAL.get() { 1 } else { rayon::current_num_threads() }
}

/// Runs `work` on this thread and on others, `most` in all.
pub fn on_threads(most: usize, work: impl Fn() + Sync) {
    match most.min(thread_count()) {
        0 | 1 => work(),
        threads => rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        }),
    }
}

/// What is left of one thread's share.
#[repr(align(128))]
struct Share {
    next: AtomicU64,
    end: u64,
}

/// Divides `0..count` among threads, each of which gets an iterator over its ranges.
///
/// A thread begins with a share of its own, the same every time, so that it finds the memory of the last such loop in
/// its own cache. Then it helps with the others'. Ranges start at multiples of the smallest of `sizes`, and shrink
/// towards it as a share runs out, so that there are few of them and yet the threads end together.
pub fn divide(count: u64, sizes: RangeInclusive<u64>, work: impl Fn(&mut dyn Iterator<Item = Range<u64>>) + Sync) {
    let (grain, largest) = sizes.into_inner();
    let threads = count.div_ceil(grain).min(thread_count() as u64);
    if threads <= 1 {
        return work(&mut std::iter::once(0..count));
    }
    let bound = |thread: u64| count.min((count.div_ceil(threads) * thread).next_multiple_of(grain));
    let shares = Vec::from_iter((0..threads).map(|it| Share { next: bound(it).into(), end: bound(it + 1) }));
    let take = |share: &Share| {
        let end =
            |start: u64| share.end.min(start + ((share.end - start) / 4).clamp(1, largest).next_multiple_of(grain));
        let start = share.next.fetch_update(Relaxed, Relaxed, |start| (start < share.end).then(|| end(start))).ok()?;
        Some(start..end(start))
    };
    on_threads(shares.len(), || {
        let (earlier, later) = shares.split_at(rayon::current_thread_index().unwrap_or(0) % shares.len());
        work(&mut later.iter().chain(earlier).flat_map(|share| std::iter::from_fn(|| take(share))));
    });
}
