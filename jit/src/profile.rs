//! What `SOFTLANE_PROFILE` gathers: where the clock's time went, and what each kernel cost.

use std::fmt;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// The report names this many kernels, and sums up the rest.
const LISTED_KERNELS: usize = 40;

/// Counts the calls of one kernel, from any thread.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    calls: AtomicU64,
    nanoseconds: AtomicU64,
    busy_lanes: AtomicU64,
    lanes: AtomicU64,
}

impl Meter {
    pub fn time(&self, call: impl FnOnce()) {
        let start = Instant::now();
        call();
        self.nanoseconds.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        self.calls.fetch_add(1, Relaxed);
    }

    pub fn count_lanes(&self, busy: u64, all: u64) {
        self.busy_lanes.fetch_add(busy, Relaxed);
        self.lanes.fetch_add(all, Relaxed);
    }

    fn elapsed(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Relaxed))
    }
}

#[derive(Debug)]
struct KernelRow {
    name: String,
    compile_time: Duration,
    meter: Arc<Meter>,
}

/// The measurements so far. Its `Display` is the report.
#[derive(Debug, Default)]
pub struct Profile(Mutex<Tables>);

#[derive(Debug, Default)]
struct Tables {
    /// Each stage's name, its own time and how often it ran.
    stages: Vec<(&'static str, Duration, u64)>,
    kernels: Vec<KernelRow>,
}

impl Profile {
    fn tables(&self) -> MutexGuard<'_, Tables> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn add_kernel(&self, name: String, compile_time: Duration) -> Arc<Meter> {
        let meter = Arc::<Meter>::default();
        self.tables().kernels.push(KernelRow { name, compile_time, meter: meter.clone() });
        meter
    }

    /// Stages may nest, but not overlap. Each gets the time that those inside it leave.
    pub(crate) fn time<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let (before, start) = (self.tables().total(), Instant::now());
        let result = work();
        let mut tables = self.tables();
        let own = start.elapsed().saturating_sub(tables.total() - before);
        match tables.stages.iter_mut().find(|row| row.0 == stage) {
            Some((_, time, count)) => (*time, *count) = (*time + own, *count + 1),
            None => tables.stages.push((stage, own, 1)),
        }
        result
    }
}

impl Tables {
    fn total(&self) -> Duration {
        self.stages.iter().map(|row| row.1).sum()
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl fmt::Display for Profile {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut tables = self.tables();
        let total = tables.total();
        tables.stages.sort_by_key(|row| std::cmp::Reverse(row.1));
        writeln!(out, "{:>10} {:>6} {:>9}  stage", "wall ms", "share", "runs")?;
        for &(stage, time, count) in &tables.stages {
            let share = 100.0 * time.div_duration_f64(total);
            writeln!(out, "{:>10.2} {share:>5.1}% {count:>9}  {stage}", milliseconds(time))?;
        }

        tables.kernels.sort_by_cached_key(|row| std::cmp::Reverse(row.meter.elapsed() + row.compile_time));
        let (listed, rest) = tables.kernels.split_at(tables.kernels.len().min(LISTED_KERNELS));
        writeln!(out, "\n{:>10} {:>6} {:>9} {:>10}  kernel", "thread ms", "lanes", "calls", "compile ms")?;
        let mut write = |name: &str, rows: &[KernelRow]| {
            let sum =
                |field: fn(&Meter) -> &AtomicU64| rows.iter().map(|row| field(&row.meter).load(Relaxed)).sum::<u64>();
            let time = milliseconds(rows.iter().map(|row| row.meter.elapsed()).sum());
            let compile_time = milliseconds(rows.iter().map(|row| row.compile_time).sum());
            let share = (100 * sum(|meter| &meter.busy_lanes)).checked_div(sum(|meter| &meter.lanes));
            let lanes = share.map_or("-".into(), |share| format!("{share}%"));
            writeln!(out, "{time:>10.2} {lanes:>6} {:>9} {compile_time:>10.2}  {name}", sum(|meter| &meter.calls))
        };
        listed.iter().try_for_each(|row| write(&row.name, std::slice::from_ref(row)))?;
        if !rest.is_empty() {
            write(&format!("{} more", rest.len()), rest)?;
        }
        write("all kernels", &tables.kernels)
    }
}
