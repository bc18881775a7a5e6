//! `softlane run`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use image::{ImageFormat, RgbaImage};
use same_file::is_same_file;
use softlane::check::Diagnostics;
use softlane::{Driver, Error, Options, Outcome, TargetEnv};

use crate::{checking, say};

#[derive(clap::Args)]
pub struct Arguments {
    /// Scripts, or folders to search for .amber, .vkscript, .shader_test and .vk_shader_test files
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Target environment of shaders that name none, such as spv1.3 or vulkan1.1
    #[arg(short, long = "target-env", value_name = "ENV", default_value_t)]
    target: TargetEnv,
    /// Write the picture that the last script drew
    #[arg(short, long, value_name = "OUT.png")]
    image: Option<PathBuf>,
    /// Code generator [default: $SOFTLANE_BACKEND, or auto]
    #[arg(long, value_parser = ["auto", "avx512", "avx2", "cranelift", "interpreter"])]
    backend: Option<String>,
    /// Worker threads [default: $SOFTLANE_THREADS, or one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Time limit for each script
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    timeout: Duration,
    /// Run on another Vulkan driver, which ignores --backend and --threads
    #[arg(long, value_name = "ICD.json")]
    driver: Option<PathBuf>,
    /// Exit with status 0 even if scripts are skipped
    #[arg(long)]
    allow_skip: bool,
    #[command(flatten)]
    checking: checking::Arguments,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let scripts = find_all(&arguments.paths)?;
    spare_inputs(arguments, scripts.iter().chain(&arguments.driver))?;
    let driver = match &arguments.driver {
        Some(manifest) => Driver::from_manifest(manifest)?,
        None => {
            softlane::builtin_driver(arguments.backend.as_deref(), arguments.threads, arguments.checking.checks()?)?
        }
    };
    let options = Options { target: arguments.target, timeout: arguments.timeout, picture: arguments.image.is_some() };

    let (mut passed, mut failed, mut skipped) = (0, 0, 0);
    let (mut picture, mut diagnostics) = (None, Diagnostics::default());
    for path in &scripts {
        let report = softlane::run_file(path, &driver, &options);
        spare_inputs(arguments, &report.inputs)?;
        picture = report.picture.or(picture);
        report.diagnostics.print();
        diagnostics.merge(report.diagnostics);
        match report.outcome {
            Outcome::Pass => {
                passed += 1;
                say(format_args!("PASS {}", path.display()));
            }
            Outcome::Fail(error) => {
                failed += 1;
                say(format_args!("FAIL {}", path.display()));
                explain(path, &error);
            }
            Outcome::Skip(reason) => {
                skipped += 1;
                say(format_args!("SKIP {}: {reason}", path.display()));
            }
        }
    }
    say(format_args!("{passed} passed, {failed} failed, {skipped} skipped"));

    arguments.checking.save(&diagnostics)?;
    match (&arguments.image, picture) {
        (Some(path), Some(picture)) => save(&picture, path)?,
        (Some(path), None) if passed == scripts.len() => {
            return Err(Error::new(format!("no script drew a picture for {}", path.display())));
        }
        _ => {}
    }
    Ok(if failed == 0 && (skipped == 0 || arguments.allow_skip) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn find_all(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let scripts = paths.iter().map(|path| softlane::find_scripts(path)).collect::<Result<Vec<_>, _>>()?.concat();
    if scripts.is_empty() {
        let places: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        return Err(Error::new(format!("no script found in {}", places.join(", "))));
    }
    Ok(scripts)
}

/// Fails if the picture would replace one of these files, under any name.
fn spare_inputs<'a>(arguments: &Arguments, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<(), Error> {
    let inputs: Vec<_> = inputs.into_iter().collect();
    arguments.checking.output().map_or(Ok(()), |json| softlane::spare_inputs(json, &inputs))?;
    let Some(image) = &arguments.image else { return Ok(()) };
    // Comparing opens both files, which would wait for ever on a pipe.
    let is_same = |input: &&PathBuf| image.is_file() && input.is_file() && is_same_file(image, input).unwrap_or(false);
    let Some(input) = inputs.into_iter().find(is_same) else { return Ok(()) };
    Err(Error::new(format!("-i {} would overwrite the input {}", image.display(), input.display())))
}

/// Prints the cause of a failure, and the line of the script that it concerns.
fn explain(path: &Path, error: &Error) {
    let Some(line) = error.line else { return eprintln!("  {}: {error}", path.display()) };
    eprintln!("  {}:{line}: {error}", path.display());
    if let Some(source) = softlane::read_text(path).unwrap_or_default().lines().nth(line.saturating_sub(1)) {
        eprintln!("    {line} | {:.200}", source.trim());
    }
}

fn save(picture: &RgbaImage, path: &Path) -> Result<(), Error> {
    let saved = picture.save_with_format(path, ImageFormat::Png);
    saved.map_err(|cause| Error::new(format!("cannot write {}: {cause}", path.display())))
}
