//! Connects the probes of a draw or a dispatch to the device's checker.

use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use softlane_check::{Checker, Checks, CommandKind, Diagnostics, Level, Run, Sites};
use softlane_rasterizer::{Draw, Rect, parallel};
use softlane_shader::probe::Message;

use super::{Engine, Executor};
use crate::pipeline::Environment;
use crate::{BindPoint, Config, Error, Pipeline, Result, catch_panic, lock};

/// Gets the findings and the printed output of each submission as it ends, and of each pipeline as it is made.
pub type Listener = Box<dyn Fn(Diagnostics) + Send + Sync>;

/// What checking keeps from one submission to the next.
pub(crate) struct Checking {
    checks: Checks,
    checker: Checker,
    listener: Listener,
    /// How many commands have run, by bind point.
    counts: [AtomicU64; 2],
    /// The open debug labels.
    labels: Mutex<Vec<Box<str>>>,
}

impl Checking {
    pub fn new(config: &Config, listener: Listener) -> Self {
        let (counts, labels) = Default::default();
        Self { checks: config.checks, checker: Checker::new(config.timeout), listener, counts, labels }
    }

    pub fn post(&self, diagnostics: Diagnostics) {
        if !diagnostics.is_empty() {
            (self.listener)(diagnostics);
        }
    }

    pub(super) fn end_submission(&self) {
        self.post(self.checker.take());
    }

    /// Opens a label, or closes the innermost.
    pub(super) fn label(&self, name: Option<&str>) {
        /// A program that never closes its labels must not make them grow for ever.
        const MAX_LABELS: usize = 64;
        let mut labels = lock(&self.labels);
        match name {
            Some(name) if labels.len() < MAX_LABELS => labels.push(name.into()),
            Some(_) => {}
            None => drop(labels.pop()),
        }
    }
}

/// One command whose code has probes.
#[derive(Clone, Copy)]
pub(super) struct Watch<'a> {
    engine: &'a Engine,
    run: Run<'a>,
}

/// What probes call: see [`softlane_shader::probe::Observer::callback`].
///
/// # Safety
/// `watch` must be the [`Environment::watch`] of a running command, and the rest must come from one of its probes.
pub(crate) unsafe extern "C" fn on_probe(watch: u64, site_and_batch: u64, mask: u64, words: u64) {
    // SAFETY: the submission's arena holds the watch until the submission ends.
    let Watch { engine, run } = unsafe { &*(watch as *const Watch) };
    let observe = || {
        let (number, batch) = (site_and_batch as u32, (site_and_batch >> 32) as usize);
        let site = run.sites.get(number);
        // SAFETY: the probe has this much scratch memory, which nothing writes until the call returns.
        let words = unsafe { std::slice::from_raw_parts(words as *const u32, site.words()) };
        engine.checking.checker.observe(run, number, Message { site, words, batch, mask });
    };
    if let Err(error) = catch_panic(observe) {
        engine.monitor.stop(error.to_string());
    }
}

impl Watch<'_> {
    fn checker(&self) -> &Checker {
        &self.engine.checking.checker
    }

    pub fn is_serial(&self) -> bool {
        self.run.sites.is_serial()
    }

    /// Does the work of a command that [is serial](Self::is_serial).
    pub fn serially<T>(&self, work: impl FnOnce() -> T) -> T {
        let result = parallel::serially(work);
        self.checker().end(&self.run);
        result
    }

    /// Looks for what no probe can see.
    pub fn check_draw(&self, draw: &Draw) {
        let checks = self.engine.checking.checks;
        if let Some(indices) = draw.indices.filter(|_| checks.level > Level::Off)
            && let Some(finding) =
                softlane_check::short_index_buffer(draw.first, draw.count, indices.size, indices.bytes.len())
        {
            self.checker().add(&self.run, finding);
        }
        if let Some(pixel) = checks.trace_pixel.map(|pixel| pixel.0) {
            let area = Rect::new(pixel.map(|at| at.min(i32::MAX as u32) as i32), [1, 1]);
            let is_in = |it: Rect| !it.intersect(area).is_empty();
            let mut regions = draw.regions.iter();
            if regions.clone().any(|it| is_in(it.viewport.pixels())) && !regions.any(|it| is_in(it.scissor)) {
                self.checker().trace_scissor(&self.run, pixel);
            }
        }
    }
}

impl<'a> Executor<'a> {
    /// The root for the next command, and a watch if its code may have probes.
    #[inline]
    pub(super) fn watched_root(&mut self, pipeline: &'a Pipeline) -> Result<(u64, Option<&'a Watch<'a>>)> {
        if !pipeline.interface.has_probes {
            return Ok((self.state.root(pipeline), None));
        }
        let (sites, arena) = (self.state.variant(pipeline.bind_point())?.sites(), self.state.arenas.plain);
        let watch = &*arena.alloc(Watch { engine: self.engine, run: self.next_run(pipeline, sites) });
        let environment =
            arena.alloc(Environment { watch: std::ptr::from_ref(watch) as u64, ..*self.state.environment });
        Ok((self.state.root_with(pipeline, environment), Some(watch)))
    }

    #[cold]
    fn next_run(&mut self, pipeline: &'a Pipeline, sites: &'a Sites) -> Run<'a> {
        let (Checking { counts, labels, .. }, arena) = (&self.engine.checking, self.state.arenas.plain);
        let point = pipeline.bind_point();
        self.is_watched = true;
        Run {
            sites,
            kind: if point == BindPoint::Graphics { CommandKind::Draw } else { CommandKind::Dispatch },
            number: counts[point as usize].fetch_add(1, Relaxed) + 1,
            order: counts.iter().map(|count| count.load(Relaxed)).sum(),
            pipeline,
            labels: arena.alloc_slice_fill_iter(lock(labels).iter().map(|label| &*arena.alloc_str(label))),
        }
    }

    /// A set that is not bound loses the device. With checking, it is a finding too.
    #[cold]
    pub(super) fn explain(&mut self, point: BindPoint, error: Error) -> Error {
        static NO_SITES: Sites = Sites::NONE;
        if let Some(pipeline) =
            self.state.pipeline(point).ok().filter(|_| self.engine.checking.checks.level > Level::Off)
        {
            let run = self.next_run(pipeline, &NO_SITES);
            for shader in &pipeline.interface.shaders {
                for resource in shader.resources().iter().filter(|it| !self.state.has_set(point, it.binding.set)) {
                    self.engine.checking.checker.add(&run, softlane_check::missing_set(shader, resource));
                }
            }
        }
        error
    }
}
