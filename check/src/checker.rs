//! One device's checker, which takes the messages of probes.

use std::fmt::Display;
use std::mem::take;
use std::sync::Mutex;
use std::time::Duration;

use softlane_shader::probe::{Event, Message, Site};

use crate::history::History;
use crate::lane::Lane;
use crate::output::Output;
use crate::tally::Tally;
use crate::{Command, CommandKind, Diagnostics, Finding, faults, lock};

/// The sites of a pipeline's probes, by number.
#[derive(Debug)]
pub struct Sites {
    all: Vec<Site>,
    is_serial: bool,
    /// The bytes of the smallest piece of any followed access.
    pub(crate) grain: u32,
}

impl Sites {
    pub const NONE: Self = Self { all: Vec::new(), is_serial: false, grain: 4 };

    pub fn new(all: Vec<Site>) -> Self {
        let touches = all.iter().filter_map(|site| if let Event::Touch(it) = &site.event { Some(it) } else { None });
        let grain = touches.flat_map(|touch| &touch.pieces).map(|piece| piece.bytes).min().unwrap_or(4);
        let is_serial = all.iter().any(|site| matches!(site.event, Event::Begin | Event::Print { .. }));
        Self { all, is_serial, grain }
    }

    pub fn get(&self, number: u32) -> &Site {
        &self.all[number as usize]
    }

    /// Whether a command must run by itself and on one thread, and be followed by [`Checker::end`]. That makes the
    /// races that are found, and the printed lines, the same in every run.
    pub fn is_serial(&self) -> bool {
        self.is_serial
    }
}

/// A draw or a dispatch, while it runs.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub sites: &'a Sites,
    pub kind: CommandKind,
    /// Among the commands of its kind, and among all.
    pub number: u64,
    pub order: u64,
    pub pipeline: &'a (dyn Display + Sync),
    pub labels: &'a [&'a str],
}

impl Run<'_> {
    pub(crate) fn command(&self) -> Command {
        let labels = self.labels.iter().map(|&label| label.into()).collect();
        Command { kind: self.kind, number: self.number, pipeline: self.pipeline.to_string(), labels }
    }
}

/// Many threads may use it at once.
#[derive(Default)]
pub struct Checker {
    timeout: Option<Duration>,
    tally: Mutex<Tally>,
    history: Mutex<History>,
    output: Mutex<Output>,
}

impl Checker {
    /// `timeout` is the device's, for messages.
    pub fn new(timeout: Option<Duration>) -> Self {
        Self { timeout, ..Self::default() }
    }

    /// Takes a message from the site with this number.
    pub fn observe(&self, run: &Run, number: u32, message: Message) {
        let lanes = Lane::all(message);
        match &message.site.event {
            Event::Begin | Event::Touch(_) | Event::Order(_) => {
                lock(&self.history).observe(run, number, message, &self.tally);
            }
            Event::Print { .. } | Event::Trace { .. } | Event::Fragment(_) => {
                let mut output = lock(&self.output);
                lanes.for_each(|lane| output.observe(run, lane));
            }
            _ => {
                let mut tally = lock(&self.tally);
                lanes.for_each(|lane| faults::observe(&mut tally, run, lane, self.timeout));
            }
        }
    }

    /// Adds a finding that needs no probe.
    pub fn add(&self, run: &Run, finding: Finding) {
        lock(&self.tally).add(run.order, Finding { command: Some(run.command()), ..finding });
    }

    /// Adds a line to the trace of a pixel: a draw's scissor leaves it out.
    pub fn trace_scissor(&self, run: &Run, [x, y]: [u32; 2]) {
        let line = format!("{}, pixel ({x}, {y}): any fragment is rejected by the scissor test", run.command());
        lock(&self.output).add(run, None, line);
    }

    /// After a [serial](Sites::is_serial) command.
    pub fn end(&self, run: &Run) {
        lock(&self.history).end(run, &self.tally);
    }

    /// All that has been found and printed since the last call. No command may be running.
    pub fn take(&self) -> Diagnostics {
        Diagnostics {
            findings: take(&mut *lock(&self.tally)).finish(),
            output: take(&mut *lock(&self.output)).finish(),
        }
    }
}
