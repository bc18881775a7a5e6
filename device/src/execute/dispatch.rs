//! Spreads workgroups over the threads.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use softlane_rasterizer::Statistic;

use super::Executor;
use super::parallel::{for_each_range, rows, with_scratch};
use crate::error::ensure;
use crate::pipeline::Code;
use crate::{BindPoint, Result, limits};

/// Less work than this many nanoseconds is not worth handing to another thread.
const SMALLEST_SHARE: u32 = 10_000;
/// The most workgroups between two looks at whether the device is lost.
const LONGEST_RUN: usize = 1 << 16;

impl Executor<'_> {
    pub(super) fn dispatch(&mut self, base: [u32; 3], counts: [u32; 3]) -> Result<()> {
        if counts.contains(&0) {
            return Ok(());
        }
        let fits = (0..3).all(|axis| base[axis].saturating_add(counts[axis]) <= limits::WORKGROUPS[axis]);
        ensure!(fits, "a dispatch of {counts:?} workgroups from {base:?} is too large");
        let Code::Compute(kernel) = self.code(BindPoint::Compute)? else { unreachable!("it is a compute pipeline") };
        let (root, watch) = self.watched_root(self.state.pipeline(BindPoint::Compute)?)?;

        let [width, height, depth] = counts.map(u64::from);
        let (total, monitor, busy) = (width * height * depth, &self.engine.monitor, AtomicU64::new(0));
        // The cost may depend on the data, so an estimate never keeps a large dispatch on one thread.
        let worthwhile = SMALLEST_SHARE.checked_div(kernel.cost.load(Relaxed)).unwrap_or(1).clamp(1, 256);
        let run = |groups| {
            let start = Instant::now();
            with_scratch(|scratch| {
                for (row, part) in rows(groups, width) {
                    let yz = [base[1] + (row % height) as u32, base[2] + (row / height) as u32];
                    let (first, end) = (base[0] + part.start as u32, base[0] + part.end as u32);
                    for x in (first..end).step_by(LONGEST_RUN) {
                        if monitor.is_stopped() {
                            return;
                        }
                        // SAFETY: the state made the root for this variant, and keeps all that it points to alive.
                        unsafe { kernel.run(root, &counts, x..end.min(x + LONGEST_RUN as u32), yz, scratch) };
                    }
                }
            });
            busy.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        };
        let run_all = || for_each_range(total, worthwhile.next_multiple_of(kernel.grain()).into(), run);
        self.engine.time("dispatches", || match watch.filter(|watch| watch.is_serial()) {
            Some(watch) => watch.serially(run_all),
            None => run_all(),
        });
        kernel.cost.store(busy.into_inner().div_ceil(total).try_into().unwrap_or(u32::MAX), Relaxed);
        if let Some(counters) = self.counters.statistics {
            counters[Statistic::ComputeInvocations as usize].fetch_add(total * kernel.invocations as u64, Relaxed);
        }
        self.note_storage_images(self.state.pipeline(BindPoint::Compute)?, BindPoint::Compute);
        self.decode_block_views();
        monitor.check_running()
    }
}
