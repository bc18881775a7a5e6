//! Spreads a command's work over the threads.

use std::cell::RefCell;
use std::ops::Range;

use softlane_jit::Scratch;
use softlane_rasterizer::parallel::divide;

/// Covers `0..count` with calls of `work`, on at most one thread for each `grain`. Ranges start at its multiples.
pub(super) fn for_each_range(count: u64, grain: u64, work: impl Fn(Range<u64>) + Sync) {
    divide(count, grain..=u64::MAX, |ranges| ranges.for_each(&work));
}

pub(super) fn with_scratch(work: impl FnOnce(&mut Scratch)) {
    thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());
    SCRATCH.with_borrow_mut(work);
}

/// Splits a range of the cells of a grid, counted row by row, into each row's number and its part.
pub(super) fn rows(cells: Range<u64>, width: u64) -> impl Iterator<Item = (u64, Range<u64>)> {
    (cells.start / width..cells.end.div_ceil(width))
        .map(move |row| (row, cells.start.saturating_sub(row * width)..width.min(cells.end - row * width)))
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn ranges_and_their_rows_cover_each_cell_once() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        for (count, grain, width) in [(1, 1, 1), (1000, 1, 7), (1001, 16, 1001), (99, 100, 10)] {
            let cells = Mutex::new(Vec::new());
            let note = |range: Range<u64>| {
                assert!(range.start.is_multiple_of(grain));
                let parts = rows(range, width).flat_map(|(row, part)| part.map(move |cell| row * width + cell));
                cells.lock().unwrap().extend(parts);
            };
            pool.install(|| for_each_range(count, grain, note));
            let mut cells = cells.into_inner().unwrap();
            cells.sort_unstable();
            assert_eq!(cells, (0..count).collect::<Vec<_>>());
        }
    }
}
