//! Many scripts at once: in parallel, against reference images, with reports for CI.

mod dumps;
mod references;
mod reports;
mod shard;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use image::DynamicImage;

pub use self::dumps::Dumps;
pub use self::references::{ReferenceCheck, ReferenceStatus, References};
pub use self::reports::{Totals, html, json, junit};
pub use self::shard::Shard;
pub use crate::files::Inputs;
use crate::pictures::page::{Entry, Pictures, Status};
use crate::{Driver, Error, Options, Outcome, Report, read_text, run_file};

/// How to run a list of scripts.
#[derive(Clone)]
pub struct Suite {
    /// What they run on. Each gets a device of its own.
    pub driver: Driver,
    /// For each script.
    pub options: Options,
    /// What their pictures are compared with.
    pub references: Option<References>,
    /// How many run at once.
    pub jobs: NonZeroUsize,
    /// Whether [`html`] will be called, for which each case keeps its pictures.
    pub for_page: bool,
}

/// One script that has run.
#[derive(Debug)]
pub struct Case {
    /// The script's file.
    pub path: PathBuf,
    /// Its outcome is a failure too if its picture is not its reference.
    pub report: Report,
    /// How its picture relates to its reference, if it has either.
    pub reference: Option<ReferenceCheck>,
    /// From reading the script to comparing its picture.
    pub time: Duration,
    entry: Option<Entry>,
}

impl Suite {
    /// Runs the scripts, and hands each to `take` in order, whichever ends first. If that fails, the run stops.
    pub fn run(&self, scripts: &[PathBuf], mut take: impl FnMut(Case) -> Result<(), Error>) -> Result<(), Error> {
        let waiting = Mutex::new(scripts.iter().enumerate());
        let next = || waiting.lock().ok()?.next();
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for _ in 0..self.jobs.get().min(scripts.len()) {
                let sender = sender.clone();
                let work = move || std::iter::from_fn(next).all(|(i, path)| sender.send((i, self.case(path))).is_ok());
                let started = thread::Builder::new().spawn_scoped(scope, work);
                started.map_err(|cause| Error::new(format!("cannot start a thread: {cause}")))?;
            }
            drop(sender);
            let (mut early, mut due) = (BTreeMap::new(), 0);
            for (index, case) in receiver {
                early.insert(index, case);
                while let Some(case) = early.remove(&due) {
                    take(case)?;
                    due += 1;
                }
            }
            Ok(())
        })
    }

    fn case(&self, path: &Path) -> Case {
        let start = Instant::now();
        let picture = self.options.picture || self.references.is_some() || self.for_page;
        let mut report = run_file(path, &self.driver, &Options { picture, ..self.options.clone() });
        let actual = report.picture.take().map(DynamicImage::from);
        let checked =
            self.references.as_ref().and_then(|references| references.check(path, actual.as_ref(), &mut report));
        let (reference, expected) = checked.unzip();
        let mut case = Case { path: path.into(), report, reference, time: start.elapsed(), entry: None };
        if self.for_page {
            let tolerance = self.references.as_ref().map(|references| references.tolerance).unwrap_or_default();
            let expected = expected.flatten();
            case.entry = Some(case.entry(Pictures { expected: expected.as_ref(), actual: actual.as_ref(), tolerance }));
        }
        case.report.picture = actual.filter(|_| self.options.picture).map(DynamicImage::into_rgba8);
        case
    }
}

impl Case {
    /// The cause of a failure, with the line of the script that it concerns.
    pub fn explanation(&self) -> Option<String> {
        let (Outcome::Fail(error), path) = (&self.report.outcome, self.path.display()) else { return None };
        let Some(line) = error.line else { return Some(format!("{path}: {error}")) };
        // A pipe cannot be read again.
        let text = self.path.is_file().then(|| read_text(&self.path).ok()).flatten().unwrap_or_default();
        let source =
            text.lines().nth(line.saturating_sub(1)).map(|source| format!("\n    {line} | {:.200}", source.trim()));
        Some(format!("{path}:{line}: {error}{}", source.unwrap_or_default()))
    }

    /// The explanation, and what the checker found.
    fn details(&self) -> String {
        let findings = self.report.diagnostics.findings.iter().map(ToString::to_string);
        self.explanation().into_iter().chain(findings).collect::<Vec<_>>().join("\n\n")
    }

    /// The reference that the script has written.
    pub fn written(&self) -> Option<&Path> {
        self.reference.as_ref().filter(|check| check.status == ReferenceStatus::Written).map(|check| &*check.path)
    }

    fn entry(&self, pictures: Pictures) -> Entry {
        let difference = self.reference.as_ref().and_then(|check| check.difference).filter(|found| !found.is_none());
        let (status, message) = match (&self.report.outcome, self.written()) {
            (Outcome::Fail(_), _) => (Status::Failed, Some(self.details())),
            (Outcome::Skip(reason), _) => (Status::Skipped, Some(reason.clone())),
            (Outcome::Pass, Some(path)) => (Status::Updated, Some(format!("wrote {}", path.display()))),
            (Outcome::Pass, None) => (Status::Passed, difference.map(|difference| difference.to_string())),
        };
        Entry::new(&self.path.to_string_lossy(), status, &message.unwrap_or_default(), pictures)
    }
}
