//! Runs commands, one after another. Each spreads its own work over the threads.

mod block_views;
mod capture;
mod dispatch;
mod look_ahead;
mod parallel;
mod queries;
mod render;
mod state;
mod transfer;
mod watch;

use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bumpalo::Bump;
use bumpalo::collections::Vec as BumpVec;
use render::{MAX_BATCH, OpenPass};
use softlane_jit::Jit;
use softlane_rasterizer::{CaptureBuffers, Counters, Draw};
use state::{Arenas, State};
pub use watch::Listener;
pub(crate) use watch::{Checking, on_probe};

use crate::command::{Command, CopyQueries};
use crate::pipeline::{Code, Compiler, Environment};
use crate::queue::Monitor;
use crate::resource::AddressSpace;
use crate::{BindPoint, CommandList, Error, ImageView, Query, Result, lock};

pub(crate) struct Engine {
    pub monitor: Arc<Monitor>,
    pub compiler: Compiler,
    pub checking: Checking,
    pub addresses: Arc<AddressSpace>,
    /// Holds a submission's roots and draws. It is kept, so that a frame faults no new pages in.
    arena: Mutex<Bump>,
    started: Instant,
}

impl Engine {
    pub fn new(jit: Jit, checking: Checking) -> Self {
        Self {
            compiler: Compiler::new(jit),
            monitor: Arc::default(),
            checking,
            addresses: AddressSpace::new(),
            arena: Mutex::default(),
            started: Instant::now(),
        }
    }

    pub fn timestamp(&self) -> u64 {
        self.started.elapsed().as_nanos() as u64
    }

    /// Must be called on a thread of the device's pool.
    pub fn run(&self, lists: &[Arc<CommandList>]) -> Result<()> {
        let mut arena = lock(&self.arena);
        arena.reset();
        let addresses = self.addresses.snapshot();
        let environment = Environment {
            cancel: self.monitor.cancel_flag(),
            address_slots: addresses.slots.as_ptr() as u64,
            address_count: addresses.slots.len() as u32,
            watch: 0,
        };
        let arenas = Arenas::new(&arena);
        let state = State::new(&self.compiler, &arenas, &environment);
        let commands = lists.iter().map(|list| list.commands.len()).sum::<usize>();
        let draws = BumpVec::with_capacity_in(commands.min(MAX_BATCH), &arena);
        let counters = &Counters::default();
        let mut executor = Executor {
            engine: self,
            unseen: lists,
            state,
            pass: None,
            draws,
            counters,
            capture: None,
            is_skipping: false,
            block_views: Vec::new(),
            is_watched: false,
        };
        let outcome =
            self.time("commands", || for_each_command(lists, &mut |list, command| executor.run(list, command)));
        if executor.is_watched {
            self.checking.end_submission();
        }
        outcome.and_then(|()| self.monitor.check_running())
    }

    fn time<T>(&self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        self.compiler.jit.time(stage, work)
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        if let Some(profile) = self.compiler.jit.profile() {
            let _ = write!(std::io::stderr(), "softlane: profile on {}\n{profile}", self.compiler.jit.backend());
        }
    }
}

/// Visits commands in order, including those of the lists that they execute.
fn for_each_command<'a>(
    lists: &'a [Arc<CommandList>],
    visit: &mut impl FnMut(&'a CommandList, &'a Command) -> Result<()>,
) -> Result<()> {
    for list in lists {
        for command in &list.commands {
            match command {
                Command::Execute(inner) => for_each_command(std::slice::from_ref(inner), visit)?,
                _ => visit(list, command)?,
            }
        }
    }
    Ok(())
}

struct Executor<'a> {
    engine: &'a Engine,
    /// The submission, until it has been searched for code to compile.
    unseen: &'a [Arc<CommandList>],
    state: State<'a>,
    pass: Option<OpenPass<'a>>,
    /// Those of the open pass that the rasterizer has yet to get.
    draws: BumpVec<'a, Draw<'a>>,
    counters: &'a Counters<'a>,
    capture: Option<&'a CaptureBuffers>,
    /// The condition of conditional rendering is false.
    is_skipping: bool,
    /// Those that the current pass or dispatch may write.
    block_views: Vec<&'a ImageView>,
    /// Whether any command has had to do with the checker.
    is_watched: bool,
}

impl<'a> Executor<'a> {
    #[inline]
    fn run(&mut self, list: &'a CommandList, command: &'a Command) -> Result<()> {
        self.state.apply(list, command);
        match command {
            Command::BindPipeline(_)
            | Command::BindSet { .. }
            | Command::PushConstants { .. }
            | Command::Set(_)
            | Command::BindVertices { .. }
            | Command::BindIndices { .. }
            | Command::BindCapture { .. }
            | Command::Execute(_) => {}

            Command::BeginCondition { value, inverted } => {
                self.is_skipping = (value.span().read::<u32>(0)? == 0) != *inverted;
            }
            Command::EndCondition => self.is_skipping = false,
            Command::Draw(..)
            | Command::DrawIndirect(_)
            | Command::DrawCaptured(_)
            | Command::ClearAttachment(_)
            | Command::Dispatch { .. }
            | Command::DispatchIndirect(_)
                if self.is_skipping => {}

            Command::BeginCapture(counters) => self.begin_capture(counters)?,
            Command::EndCapture(counters) => self.end_capture(counters)?,
            Command::BeginRendering(rendering) => self.begin_rendering(rendering)?,
            Command::EndRendering => self.end_rendering()?,
            Command::Draw(call, index) => self.draw(call, *index)?,
            Command::DrawIndirect(draws) => self.draw_indirect(draws)?,
            Command::DrawCaptured(draw) => self.draw_captured(draw)?,
            Command::ClearAttachment(clear) => self.clear_attachment(clear)?,
            Command::Dispatch { base, counts } => self.dispatch(*base, *counts)?,
            Command::DispatchIndirect(counts) => self.dispatch([0; 3], counts.span().read(0)?)?,

            Command::Copy(block) => self.engine.time("copies", || transfer::copy(block)),
            Command::Fill(block) => self.engine.time("fills", || transfer::fill(block)),
            Command::Blit(blit) => self.engine.time("blits", || self.blit(blit))?,
            Command::Decompress(blocks) => self.engine.time("block decoding", || transfer::decompress(blocks)),

            Command::Label(name) => self.engine.checking.label(name.as_deref()),
            Command::Barrier => self.flush()?,
            Command::StoreEvent(event, set) => event.store(*set),
            Command::WaitEvent(event) => {
                self.flush()?;
                let monitor = &self.engine.monitor;
                self.engine
                    .time("events", || monitor.wait(Duration::MAX, || event.is_set() || monitor.is_stopped()))?;
                monitor.check_running()?;
            }
            Command::ResetQueries(pool, queries) => pool.queries(queries.clone())?.iter().for_each(Query::reset),
            Command::BeginQuery { pool, query, stream } => {
                self.count_into(pool, *stream, Some(&pool.query(*query)?.values))
            }
            Command::EndQuery { pool, query, stream } => {
                self.count_into(pool, *stream, None);
                self.end_query(pool, *query)?;
            }
            Command::Timestamp(pool, query) => self.end_query(pool, *query)?,
            Command::CopyQueries(copy) => {
                let CopyQueries { pool, queries, target, layout } = &**copy;
                pool.write_results(queries.clone(), *layout, |offset, word| target.span().write(offset, word))?;
            }
        }
        Ok(())
    }

    /// The code of the bound pipeline.
    #[inline]
    fn code(&mut self, point: BindPoint) -> Result<&'a Code> {
        let variant = self.state.variant(point).map_err(|error| self.explain(point, error))?;
        if !variant.is_compiled() {
            self.engine.time("compiling", || self.compile_ahead());
        }
        self.engine.compiler.code(variant)
    }
}

fn missing(what: &str) -> Error {
    Error::invalid(format!("a command needs {what}, and there is none"))
}
