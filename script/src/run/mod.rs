//! Runs a script as an ordinary Vulkan client.

mod adapter;
mod descriptors;
mod driver;
mod features;
mod gpu;
mod images;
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

#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// For shaders that name no target environment.
    pub target: TargetEnv,
    pub timeout: Duration,
    /// Whether the report should hold the script's picture.
    pub picture: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { target: TargetEnv::default(), timeout: Duration::from_secs(60), picture: false }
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
    /// The files that the script names.
    pub inputs: Vec<PathBuf>,
    /// What the checker found and the shaders printed, on the built-in driver.
    pub diagnostics: Diagnostics,
}

impl From<Outcome> for Report {
    fn from(outcome: Outcome) -> Self {
        Self { outcome, picture: None, inputs: Vec::new(), diagnostics: Diagnostics::default() }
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
        let budget = Budget { start: Instant::now(), limit: options.timeout };
        let adapter = adapter::Adapter::open(driver, &self.requirements, options.timeout, inbox)?;
        let lacking: Vec<_> = self.requirements.iter().filter_map(|requirement| adapter.lacks(requirement)).collect();
        let unmet = (!lacking.is_empty()).then(|| format!("the driver lacks {}", lacking.join(", ")));
        if let Some(reason) = unmet.or_else(|| compile::missing_tool(self)) {
            return Ok(Outcome::Skip(reason).into());
        }
        self.unsupported.clone().map_or(Ok(()), Err)?;

        let modules = Modules::compile(self, options.target)?;
        let gpu = Gpu::new(adapter, &self.requirements, budget, driver.is_builtin)?;
        let mut session = session::Session::new(&gpu, self, &modules)?;
        let outcome = session.play(&self.commands).map_or_else(Outcome::Fail, |()| Outcome::Pass);
        Ok(Report { picture: options.picture.then(|| session.picture()).flatten(), ..outcome.into() })
    }
}
