//! The queue. It has no thread of its own: while there is work, one job of the pool runs it in order, and the other
//! workers help with the parallel parts. A frame therefore costs one hand-off in each direction.

mod monitor;
mod sync;
mod watchdog;
mod workers;

use std::collections::VecDeque;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub(crate) use monitor::Monitor;
pub use sync::{Flag, Timeline};
use watchdog::Watchdog;
use workers::Workers;

use crate::execute::Engine;
use crate::{CommandList, Result, catch_panic, lock};

/// It must end soon after the function that it is given says that the device is lost.
type Prologue = Box<dyn FnOnce(&dyn Fn() -> bool) + Send>;

/// A batch of work. Its parts take effect in the order of the fields.
#[derive(Default)]
pub struct Submission {
    pub waits: Vec<(Arc<Timeline>, u64)>,
    /// A wait of the host's, such as for another process.
    pub prologue: Option<Prologue>,
    pub commands: Vec<Arc<CommandList>>,
    /// Work of the host's that must follow the commands, such as showing a frame.
    pub epilogue: Option<Box<dyn FnOnce() + Send>>,
    pub signals: Vec<(Arc<Timeline>, u64)>,
    pub fence: Option<Arc<Flag>>,
}

pub(crate) struct Queue {
    shared: Arc<Shared>,
    workers: Workers,
}

struct Shared {
    engine: Engine,
    watchdog: Option<Watchdog>,
    backlog: Mutex<Backlog>,
    submitted: AtomicU64,
    finished: AtomicU64,
}

#[derive(Default)]
struct Backlog {
    submissions: VecDeque<Submission>,
    /// Whether a job of the pool will look at `submissions` again.
    attended: bool,
}

impl Queue {
    pub fn new(engine: Engine, threads: usize, timeout: Option<Duration>) -> Result<Self> {
        let watchdog = timeout.map(|limit| Watchdog::new(engine.monitor.clone(), limit)).transpose()?;
        let shared = Shared { engine, watchdog, backlog: Mutex::default(), submitted: 0.into(), finished: 0.into() };
        Ok(Self { shared: Arc::new(shared), workers: Workers::new(threads)? })
    }

    pub fn engine(&self) -> &Engine {
        &self.shared.engine
    }

    pub fn submit(&self, submission: Submission) -> Result<()> {
        self.engine().monitor.check()?;
        let attended = {
            let mut backlog = lock(&self.shared.backlog);
            backlog.submissions.push_back(submission);
            std::mem::replace(&mut backlog.attended, true)
        };
        self.shared.submitted.fetch_add(1, Release);
        if !attended {
            let shared = self.shared.clone();
            self.workers.pool.spawn(move || shared.attend());
        }
        Ok(())
    }

    pub fn wait_idle(&self) -> Result<()> {
        let submitted = self.shared.submitted.load(Acquire);
        self.engine().monitor.wait(Duration::MAX, || self.shared.finished.load(Acquire) >= submitted).map(drop)
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.engine().monitor.lose("the device was destroyed".into());
    }
}

impl Shared {
    fn attend(&self) {
        let monitor = &self.engine.monitor;
        while let Some(submission) = self.next() {
            if let Err(error) = catch_panic(|| self.run(submission)).flatten() {
                monitor.lose(error.to_string());
            }
            self.finished.fetch_add(1, Release);
            monitor.notify();
        }
    }

    /// Lingers a little when there is nothing to do, since the next frame often follows at once.
    fn next(&self) -> Option<Submission> {
        let has_work = || self.submitted.load(Acquire) > self.finished.load(Acquire);
        monitor::poll(Duration::MAX, || has_work() || self.engine.monitor.is_lost());
        let mut backlog = lock(&self.backlog);
        let submission = backlog.submissions.pop_front();
        backlog.attended = submission.is_some();
        submission
    }

    fn run(&self, Submission { waits, prologue, commands, epilogue, signals, fence }: Submission) -> Result<()> {
        let reached = || waits.iter().all(|(timeline, value)| timeline.value() >= *value);
        self.engine.monitor.wait(Duration::MAX, reached)?;
        if let Some(prologue) = prologue {
            prologue(&|| self.engine.monitor.is_lost());
            self.engine.monitor.check()?;
        }
        let timer = self.watchdog.as_ref().map(Watchdog::start);
        self.engine.run(&commands)?;
        // Let go before signalling, so that the next recording can reuse the lists' storage.
        drop((timer, commands));
        if let Some(epilogue) = epilogue {
            epilogue();
        }
        for (timeline, value) in signals {
            timeline.signal(value);
        }
        if let Some(fence) = fence {
            fence.store(true);
        }
        Ok(())
    }
}
