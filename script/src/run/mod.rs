//! Runs a script as an ordinary Vulkan client.

mod adapter;
mod descriptors;
mod driver;
mod dump;
mod features;
mod gpu;
mod images;
mod members;
mod memory;
mod pass;
mod pipeline;
mod session;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use image::RgbaImage;
use softlane_check::{Diagnostics, Inbox};

pub use self::driver::Driver;
pub use self::features::is_feature;
use self::gpu::{Budget, Gpu};
use crate::compile::{self, Modules, TargetEnv};
use crate::error::{Error, Result};
use crate::model::Script;
use crate::parse::Replacement;

#[derive(Clone, Debug)]
pub struct Options {
    /// For shaders that name no target environment.
    pub target: TargetEnv,
    pub timeout: Duration,
    /// Whether the report should hold the script's picture.
    pub picture: bool,
    /// The names of further images that the report should hold.
    pub images: Vec<String>,
    /// The buffers that the report should hold: each by its name, as `[pipeline:][set:]binding`, or empty for the first
    /// that is bound.
    pub buffers: Vec<String>,
    /// Whether a script that parses passes, with nothing compiled or run.
    pub parse_only: bool,
    /// What to replace in the text of a script's file.
    pub replacements: Vec<Replacement>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: TargetEnv::default(),
            timeout: Duration::from_secs(60),
            picture: false,
            images: Vec::new(),
            buffers: Vec::new(),
            parse_only: false,
            replacements: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Pass,
    Fail(Error),
    /// The script declares a requirement that is not met, for this reason.
    Skip(String),
}

#[derive(Debug)]
pub struct Report {
    pub outcome: Outcome,
    /// What the script had drawn when it ended, if that was asked for.
    pub picture: Option<RgbaImage>,
    /// One for each of [`Options::images`], if the script came to run.
    pub images: Vec<Result<RgbaImage>>,
    /// One for each of [`Options::buffers`], if the script came to run.
    pub buffers: Vec<Result<Vec<u8>>>,
    /// The files that the script names.
    pub inputs: Vec<PathBuf>,
    /// What the checker found and the shaders printed, on the built-in driver.
    pub diagnostics: Diagnostics,
    /// From creating the instance to destroying it, without compiling to SPIR-V or checking results.
    pub driver_time: Duration,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        let (picture, images, buffers, inputs, diagnostics, driver_time) = Default::default();
        Self { outcome, picture, images, buffers, inputs, diagnostics, driver_time }
    }
}

impl Script {
    /// Runs the script on a new device of `driver`.
    pub fn run(&self, driver: &Driver, options: &Options) -> Report {
        let inbox = Inbox::default();
        let report = self.try_run(driver, options, &inbox).unwrap_or_else(|error| Outcome::Fail(error).into());
        let diagnostics = inbox.take();
        let outcome = match (report.outcome, diagnostics.findings.first()) {
            (Outcome::Pass, Some(finding)) => Outcome::Fail(Error::new(&finding.message)),
            (outcome, _) => outcome,
        };
        Report { outcome, inputs: self.inputs.clone(), diagnostics, ..report }
    }

    fn try_run(&self, driver: &Driver, options: &Options, inbox: &Inbox) -> Result<Report> {
        if options.parse_only {
            return self.unsupported.clone().map_or(Ok(Outcome::Pass.into()), Err);
        }
        let budget = Budget { start: Instant::now(), limit: options.timeout };
        let adapter = adapter::Adapter::open(driver, &self.requirements, options.timeout, inbox)?;
        let lacking: Vec<_> = self.requirements.iter().filter_map(|requirement| adapter.lacks(requirement)).collect();
        let unmet = (!lacking.is_empty()).then(|| format!("the driver lacks {}", lacking.join(", ")));
        if let Some(reason) = unmet.or_else(|| compile::missing_tool(self)) {
            return Ok(Outcome::Skip(reason).into());
        }
        self.unsupported.clone().map_or(Ok(()), Err)?;

        let opening = budget.start.elapsed();
        let modules = Modules::compile(self, options.target)?;
        let start = Instant::now();
        let gpu = Gpu::new(adapter, &self.requirements, budget, driver.is_builtin)?;
        let mut session = session::Session::new(&gpu, self, &modules)?;
        let outcome = session.play(&self.commands).map_or_else(Outcome::Fail, |()| Outcome::Pass);
        let playing = start.elapsed().saturating_sub(session.checking);

        let mut report = Report::from(outcome);
        // A queue that is still busy may be writing.
        if !gpu.is_busy() {
            report.picture = options.picture.then(|| session.picture()).flatten();
            report.images = options.images.iter().map(|name| session.image(name)).collect();
            report.buffers = options.buffers.iter().map(|choice| session.buffer(choice)).collect();
        }
        let end = Instant::now();
        drop(session);
        drop(gpu);
        Ok(Report { driver_time: opening + playing + end.elapsed(), ..report })
    }
}
