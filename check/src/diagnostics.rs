//! What a device has to tell, and the ways in which that travels.

use std::fs::{self, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde::Serialize;

use crate::{Finding, lock};

/// The environment variable that names a file to which the driver appends its findings: see [`Diagnostics::read_log`].
pub const LOG_VARIABLE: &str = "SOFTLANE_CHECK_LOG";

/// The most lines of output that are kept.
pub(crate) const MAX_LINES: usize = 1 << 20;

pub(crate) fn cut_short() -> String {
    format!("softlane: the output is cut short at its limit of {MAX_LINES} lines")
}

/// Findings and printed output. It serialises as `{"findings": [...], "output": [...]}`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diagnostics {
    pub findings: Vec<Finding>,
    /// The lines of `debugPrintfEXT` and of traces.
    pub output: Vec<String>,
}

impl Diagnostics {
    pub fn is_empty(&self) -> bool {
        self.findings.is_empty() && self.output.is_empty()
    }

    /// Adds a finding, or its count to that of an earlier one of the same mistake. Tells whether it is new.
    pub fn add(&mut self, finding: Finding) -> bool {
        let Some(known) = self.findings.iter_mut().find(|known| known.id == finding.id) else {
            self.findings.push(finding);
            return true;
        };
        known.count = known.count.saturating_add(finding.count);
        false
    }

    /// Says in which file the lines are of those shaders that name none.
    pub fn name_source(&mut self, path: &Path) {
        for source in self.findings.iter_mut().map(|finding| &mut finding.source).filter(|it| it.line.is_some()) {
            source.file.get_or_insert_with(|| path.display().to_string());
        }
    }

    /// Adds what came later.
    pub fn merge(&mut self, later: Self) {
        later.findings.into_iter().for_each(|finding| _ = self.add(finding));
        self.output.extend(later.output);
        if self.output.len() > MAX_LINES {
            self.output.truncate(MAX_LINES);
            self.output.push(cut_short());
        }
    }

    /// Writes the output and then the findings to standard error, in colour if that is a terminal.
    pub fn print(&self) {
        let mut out = io::BufWriter::new(io::stderr().lock());
        let in_color = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|it| it.is_empty());
        // A closed standard error is no reason to fail.
        let _ = self.output.iter().try_for_each(|line| writeln!(out, "{line}"));
        let _ = self.findings.iter().try_for_each(|finding| writeln!(out, "{}\n", finding.render(in_color)));
    }

    /// Appends the findings to a log, as one line of JSON each. Several processes may share the log.
    pub fn append_to_log(&self, path: &Path) -> io::Result<()> {
        let lines = self.findings.iter().map(|finding| Ok(serde_json::to_string(finding)? + "\n"));
        let text = lines.collect::<io::Result<String>>()?;
        OpenOptions::new().create(true).append(true).open(path)?.write_all(text.as_bytes())
    }

    /// The findings of a log, with their repeats folded.
    pub fn read_log(path: &Path) -> io::Result<Self> {
        let mut all = Self::default();
        for line in fs::read_to_string(path)?.lines() {
            all.add(serde_json::from_str(line)?);
        }
        Ok(all)
    }
}

/// Collects diagnostics from any thread. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Inbox(Arc<Mutex<Diagnostics>>);

impl Inbox {
    pub fn post(&self, diagnostics: Diagnostics) {
        lock(&self.0).merge(diagnostics);
    }

    /// All that has come since the last call.
    pub fn take(&self) -> Diagnostics {
        std::mem::take(&mut lock(&self.0))
    }
}
