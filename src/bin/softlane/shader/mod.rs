//! `softlane render` and `softlane dispatch`: one shader, one command.

mod camera;
pub mod dispatch;
mod inputs;
mod mesh;
pub mod render;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use softlane::check::Diagnostics;
use softlane::{Config, Constant, Error, Pipeline, PipelineError, ShaderSource};

use self::inputs::{Inputs, Named};
use crate::{checking, source, warn};

/// What both commands take.
#[derive(clap::Args)]
pub struct Common {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    source: source::Arguments,
    /// Set a specialization constant or a WGSL override, by name or by number
    #[arg(long = "constant", alias = "spec", value_name = "NAME=VALUE", help_heading = "Compiling")]
    constants: Vec<Named>,
    /// Choose an entry point where there are several
    #[arg(short, long = "entry", value_name = "NAME", help_heading = "Compiling")]
    entries: Vec<String>,
    /// Code generator [default: $SOFTLANE_BACKEND, or auto]
    #[arg(long, value_parser = ["auto", "avx512", "avx2", "cranelift", "interpreter"], help_heading = "Device")]
    backend: Option<String>,
    /// Worker threads [default: $SOFTLANE_THREADS, or one for each CPU]
    #[arg(long, value_name = "N", help_heading = "Device")]
    threads: Option<NonZeroUsize>,
    /// Time limit for each dispatch or frame [default: $SOFTLANE_TIMEOUT, or 60]
    #[arg(long, value_name = "SECONDS", value_parser = crate::run::seconds, help_heading = "Device")]
    timeout: Option<Duration>,
    #[command(flatten)]
    checking: checking::Arguments,
}

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

impl Common {
    /// Compiles the shaders. Gives too the values of `--set` that were not for constants.
    fn compile(&self, sources: Vec<ShaderSource>) -> Result<(Pipeline, Vec<&Named>), Error> {
        let (mut values, mut prepared, mut declared) = (Vec::from_iter(&self.inputs.values), Vec::new(), Vec::new());
        // A number stands for a binding there, and a path for a member.
        let is_plain = |value: &&Named| !value.name.contains(['.', '[', ':']) && value.name.parse::<u32>().is_err();
        for mut source in sources {
            let candidates = Vec::from_iter(self.inputs.values.iter().filter(is_plain).chain(&self.constants));
            let own = if candidates.is_empty() { Vec::new() } else { source.constants()? };
            for constant in candidates.into_iter().filter(|it| own.iter().any(|other| other.is_named(&it.name))) {
                source = source.constant(&constant.name, &constant.value);
                values.retain(|value| !std::ptr::eq(*value, constant));
            }
            prepared.push(source);
            declared.extend(own);
        }
        self.constants.iter().try_for_each(|constant| Constant::find(&declared, &constant.name).map(drop))?;

        let mut pipeline = Pipeline::new(prepared)?;
        let config = Config::from_env_or(self.backend.as_deref(), self.threads).map_err(PipelineError::from)?;
        let timeout = self.timeout.or(config.timeout).or(Some(DEFAULT_TIMEOUT));
        pipeline.configure(Config { checks: self.checking.checks()?, timeout, ..config })?;
        Ok((pipeline, values))
    }

    /// Fails if an output would replace a file that the command reads.
    fn spare_inputs(&self, output: &Path, pipeline: &Pipeline, others: &[PathBuf]) -> Result<(), Error> {
        let inputs = || pipeline.files().chain(others).map(PathBuf::as_path).chain(self.inputs.files());
        [output].into_iter().chain(self.checking.output()).try_for_each(|it| softlane::spare_inputs(it, inputs()))
    }
}

/// What the runs of one command have to tell.
#[derive(Default)]
struct Runs {
    diagnostics: Diagnostics,
    warned: Vec<String>,
    /// Why one did not end.
    lost: Option<String>,
}

impl Runs {
    /// Notes how a run went, and tells whether it has results.
    fn note(&mut self, outcome: Result<(), PipelineError>, pipeline: &Pipeline) -> Result<bool, Error> {
        match outcome {
            Ok(()) | Err(PipelineError::Findings(_)) => {}
            Err(PipelineError::Lost(reason)) => self.lost = Some(reason),
            Err(error @ PipelineError::Unbound { .. }) => {
                return Err(Error::new(format!("{error}\ngive it with --set, --buffer, --texture or --zeros")));
            }
            Err(error) => return Err(error.into()),
        }
        let unset = Vec::from_iter(pipeline.unset().into_iter().filter(|name| !self.warned.contains(name)));
        if !unset.is_empty() {
            warn(format_args!("warning: zero was taken for `{}`, which nothing sets", unset.join("`, `")));
        }
        self.warned.extend(unset);
        self.diagnostics.merge(pipeline.diagnostics().clone());
        let timed_out = self.diagnostics.findings.iter().any(|it| it.kind == softlane::check::Kind::Timeout);
        Ok(self.lost.is_none() && !timed_out)
    }

    fn finish(self, common: &Common) -> Result<ExitCode, Error> {
        self.diagnostics.print();
        self.lost.iter().for_each(|reason| warn(format_args!("error: {reason}")));
        common.checking.save(&self.diagnostics)?;
        let is_sound = self.lost.is_none() && self.diagnostics.findings.is_empty();
        Ok(if is_sound { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

/// Reads one to `N` whole numbers between commas or `x`s. The rest are 1.
fn lengths<const N: usize>(text: &str) -> Result<[u32; N], String> {
    let numbers: Result<Vec<u32>, _> = text.split([',', 'x', 'X']).map(|number| number.trim().parse()).collect();
    let numbers = numbers.ok().filter(|numbers| numbers.len() <= N);
    let numbers = numbers.ok_or_else(|| format!("expected at most {N} whole numbers, between commas or `x`s"))?;
    Ok(std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1)))
}

/// In lower case.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// The bytes of a file that is no larger than a buffer can be.
fn read(path: &Path) -> Result<Vec<u8>, Error> {
    use std::io::Read;

    const LIMIT: u64 = i32::MAX as u64;
    let failure = |cause: &dyn std::fmt::Display| Error::new(format!("cannot read {}: {cause}", path.display()));
    let file = std::fs::File::open(path).map_err(|cause| failure(&cause))?;
    let (mut bytes, known) = (Vec::new(), file.metadata().map_or(0, |metadata| metadata.len()));
    if known > LIMIT || file.take(LIMIT + 1).read_to_end(&mut bytes).map_err(|it| failure(&it))? as u64 > LIMIT {
        return Err(failure(&"a file can have at most 2 GiB"));
    }
    Ok(bytes)
}
