//! `softlane run`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use softlane::check::{Checks, Diagnostics};
use softlane::suite::{self, Case, Dumps, Inputs, References, Shard, Suite, Totals};
use softlane::{Driver, Error, Options, Outcome, Replacement, TargetEnv, write_file};

use crate::{checking, print, say, tolerance, warn};

/// Each script's device has threads of its own, so more scripts at once gain nothing.
const MOST_JOBS: NonZeroUsize = NonZeroUsize::new(16).unwrap();

const EXAMPLES: &str = "Examples:
  softlane run shaders/
  softlane run scene.amber -i scene.png
  softlane run tests/ --reference references/ --update
  softlane run tests/ --reference references/ --report report.html --junit junit.xml --shard 1/4";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// Scripts, or folders to search for .amber, .vkscript, .shader_test and .vk_shader_test files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Target environment of shaders that name none, such as spv1.3 or vulkan1.1
    #[arg(short, long = "target-env", value_name = "ENV", default_value_t)]
    target: TargetEnv,
    /// Replace each TOKEN in the scripts with TEXT
    #[arg(short = 'D', long, value_name = "TOKEN=TEXT")]
    replace: Vec<Replacement>,
    /// Only parse the scripts
    #[arg(short, long, conflicts_with_all = ["reference", "image", "buffer"])]
    parse_only: bool,
    /// Code generator [default: $SOFTLANE_BACKEND, or auto]
    #[arg(long, value_parser = ["auto", "avx512", "avx2", "cranelift", "interpreter"])]
    backend: Option<String>,
    /// Worker threads of each script [default: $SOFTLANE_THREADS, or one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Scripts to run at once [default: one for each CPU, up to 16]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Run only the Kth of N shares of the scripts, counted from 1
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Time limit for each script
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Run on another Vulkan driver, which ignores --backend and --threads
    #[arg(long, value_name = "ICD.json")]
    driver: Option<PathBuf>,
    /// Exit with status 0 even if scripts are skipped
    #[arg(long)]
    allow_skip: bool,
    /// Amber's switch for running without validation layers, which softlane never loads
    #[arg(short = 'd', hide = true)]
    _no_layers: bool,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    references: ReferenceArguments,
    #[command(flatten)]
    checking: checking::Arguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Outputs {
    /// Write the picture that the last script drew: as PNG if the name ends in .png, or else as PPM
    #[arg(short, long, value_name = "OUT.png")]
    image: Vec<PathBuf>,
    /// The image to write for the -i at the same place
    #[arg(short = 'I', long, value_name = "NAME")]
    image_name: Vec<String>,
    /// Write buffers: as Amber's hexadecimal listing, or as raw bytes for a VkRunner script
    #[arg(short, long, value_name = "OUT")]
    buffer: Option<PathBuf>,
    /// A buffer to write, by its binding or its name [default: the first]
    #[arg(short = 'B', long, value_name = "[PIPELINE:][SET:]BINDING", requires = "buffer")]
    binding: Vec<String>,
    /// Write one page with each script's expected and actual picture
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "OUT.xml")]
    junit: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    /// Print only what fails or is skipped
    #[arg(short, long)]
    quiet: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reference images", mut_group("tolerances", |group| group.requires("reference")))]
struct ReferenceArguments {
    /// Compare each script's picture with the one stored in this folder
    #[arg(long, value_name = "DIR")]
    reference: Option<PathBuf>,
    /// Store the pictures of the scripts that pass as their references
    #[arg(long, requires = "reference")]
    update: bool,
    #[command(flatten)]
    tolerance: tolerance::Arguments,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let outputs = &arguments.outputs;
    let mut dumps = Dumps::new(&outputs.image, &outputs.image_name, outputs.buffer.as_deref(), &outputs.binding)?;
    let mut scripts = find_all(&arguments.paths)?;
    arguments.spare(scripts.iter().chain(&arguments.driver))?;
    let suite = arguments.suite(&dumps)?;
    if let Some(references) = &suite.references {
        references.keep_apart(&scripts)?;
        arguments.spare(scripts.iter().map(|script| references.path_of(script)))?;
    }
    if let Some(shard) = arguments.shard {
        scripts = shard.select(scripts);
    }

    let bar = progress_bar(scripts.len(), outputs.quiet);
    let (mut cases, mut diagnostics) = (Vec::new(), Diagnostics::default());
    suite.run(&scripts, |mut case| {
        arguments.spare(case.report.inputs.iter().map(PathBuf::as_path).chain(case.written()))?;
        bar.suspend(|| outputs.print(&case));
        bar.inc(1);
        dumps.take_from(&mut case);
        if arguments.checking.output().is_some() {
            diagnostics.merge(case.report.diagnostics.clone());
        }
        cases.push(case);
        Ok(())
    })?;
    bar.finish_and_clear();

    let totals = Totals::of(&cases);
    // One output that cannot be written is no reason to lose the others.
    let written = [
        print(|out| match outputs {
            Outputs { json: true, .. } => writeln!(out, "{:#}", suite::json(&cases)),
            Outputs { quiet: true, .. } => Ok(()),
            _ => writeln!(out, "{totals}"),
        }),
        outputs.junit.as_ref().map_or(Ok(()), |path| write_file(path, suite::junit(&cases).as_bytes())),
        outputs.report.as_ref().map_or(Ok(()), |path| write_file(path, suite::html(&cases).as_bytes())),
        arguments.checking.save(&diagnostics),
        dumps.write(totals.passed == cases.len()),
    ];
    written.into_iter().collect::<Result<(), _>>()?;
    let is_success = totals.failed == 0 && (totals.skipped == 0 || arguments.allow_skip);
    Ok(if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn find_all(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let scripts = paths.iter().map(|path| softlane::find_scripts(path)).collect::<Result<Vec<_>, _>>()?.concat();
    if scripts.is_empty() {
        let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(Error::new(format!("no script found in {}", places.join(", "))));
    }
    Ok(scripts)
}

/// It shows only if standard error is a terminal.
fn progress_bar(scripts: usize, quiet: bool) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} scripts, {elapsed}").expect("a valid template");
    if quiet || scripts < 2 { ProgressBar::hidden() } else { ProgressBar::new(scripts as u64).with_style(style) }
}

impl Arguments {
    fn suite(&self, dumps: &Dumps) -> Result<Suite, Error> {
        let checks = self.checking.checks()?;
        let driver = match &self.driver {
            Some(_) if Ok(checks) != Checks::from_env() => {
                return Err(Error::new(
                    "checks and traces need softlane's own driver, so they cannot go with --driver",
                ));
            }
            Some(manifest) => Driver::from_manifest(manifest)?,
            None => softlane::builtin_driver(self.backend.as_deref(), self.threads, checks)?,
        };
        let options = dumps.ask(Options {
            target: self.target,
            timeout: self.timeout,
            parse_only: self.parse_only,
            replacements: self.replace.clone(),
            ..Options::default()
        });
        let ReferenceArguments { reference, update, tolerance } = &self.references;
        let references =
            reference.clone().map(|folder| References { folder, tolerance: tolerance.get(), update: *update });
        let cpus = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        let jobs = self.jobs.unwrap_or(cpus.min(MOST_JOBS));
        Ok(Suite { driver, options, references, jobs, for_page: self.outputs.report.is_some() })
    }

    /// Fails if an output would replace one of these files.
    fn spare(&self, inputs: impl IntoIterator<Item = impl AsRef<std::path::Path>>) -> Result<(), Error> {
        let (inputs, Outputs { image, buffer, report, junit, .. }) = (Inputs::from_iter(inputs), &self.outputs);
        let paths = image.iter().chain(buffer).chain(report).chain(junit).map(PathBuf::as_path);
        paths.chain(self.checking.output()).try_for_each(|output| inputs.spare(output))
    }
}

impl Outputs {
    fn print(&self, case: &Case) {
        case.report.diagnostics.print();
        let path = case.path.display();
        match &case.report.outcome {
            _ if self.json => {}
            Outcome::Pass if self.quiet => {}
            Outcome::Pass => say(format_args!("PASS {path}")),
            Outcome::Fail(_) => say(format_args!("FAIL {path}")),
            Outcome::Skip(reason) => say(format_args!("SKIP {path}: {reason}")),
        }
        if let Some(explanation) = case.explanation() {
            warn(format_args!("  {explanation}"));
        }
        if let Some(reference) = case.written().filter(|_| !self.quiet) {
            warn(format_args!("  wrote {}", reference.display()));
        }
    }
}
