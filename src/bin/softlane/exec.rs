//! `softlane exec`.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::num::NonZeroUsize;
use std::path::{self, Path};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{fs, io};

use softlane::Error;
use softlane::check::{self, Diagnostics};
use softlane_vulkan::Screenshot;
use softlane_vulkan::journal::{self, Event};
use tempfile::{NamedTempFile, TempPath};

use crate::{checking, info, supervise, warn};

/// The loader's variables that would add drivers, or hide this one.
const OTHER_DRIVERS: [&str; 3] = ["VK_ADD_DRIVER_FILES", "VK_LOADER_DRIVERS_SELECT", "VK_LOADER_DRIVERS_DISABLE"];

/// These turn off the layers that choose among a desktop's GPUs.
const GPU_CHOOSERS: [&str; 3] =
    ["NODEVICE_SELECT", "DISABLE_LAYER_NV_OPTIMUS_1", "DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1"];

/// Mesa, and in it Zink, which takes a CPU device only when asked for software.
const ZINK: [(&str, &str); 5] = [
    ("__GLX_VENDOR_LIBRARY_NAME", "mesa"),
    ("MESA_LOADER_DRIVER_OVERRIDE", "zink"),
    ("GALLIUM_DRIVER", "zink"),
    ("LIBGL_ALWAYS_SOFTWARE", "1"),
    ("SOFTLANE_DEVICE_TYPE", "cpu"),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:
  softlane exec -- pytest tests/
  softlane exec --screenshot 10=cube.png -- vkcube --c 10
  softlane exec --check -- ./app
  softlane exec --gl -- glxgears")]
pub struct Arguments {
    /// Code generator [default: $SOFTLANE_BACKEND, or auto]
    #[arg(long, value_parser = ["auto", "avx512", "avx2", "cranelift", "interpreter"])]
    backend: Option<String>,
    /// Worker threads [default: $SOFTLANE_THREADS, or one for each CPU]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Lose the device if one submission runs longer [default: $SOFTLANE_TIMEOUT, or no limit]
    #[arg(long, value_name = "SECONDS", value_parser = crate::run::seconds)]
    timeout: Option<Duration>,
    /// Send OpenGL to softlane too, through Mesa's Zink
    #[arg(long)]
    gl: bool,
    /// Report this kind of device, for programs that pass over CPUs [default: $SOFTLANE_DEVICE_TYPE, or cpu]
    #[arg(long, value_name = "TYPE", value_parser = ["cpu", "integrated", "discrete"], conflicts_with = "gl")]
    device_type: Option<String>,
    /// Save a presented frame; the first is 1. May be repeated
    #[arg(long = "screenshot", value_name = "FRAME=OUT.png")]
    screenshots: Vec<Screenshot>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    checking: checking::Arguments,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode, Error> {
    let checks = arguments.checking.checks()?;
    // Wrong settings are refused here, not somewhere inside the program.
    softlane::builtin_driver(arguments.backend.as_deref(), arguments.threads, checks)?;
    arguments.checking.output().map_or(Ok(()), |json| softlane::spare_inputs(json, &arguments.command))?;
    let (journal, log) = (temporary_file()?, temporary_file()?);
    let mut command = command(arguments)?;
    command.envs(checks.to_env()).env(journal::VARIABLE, &journal).env(check::LOG_VARIABLE, &log);

    let status = match supervise::run(&mut command) {
        Ok(status) => status,
        Err(cause) => {
            warn(format_args!("error: cannot run {}: {cause}", arguments.command[0].display()));
            // As a shell does.
            return Ok(ExitCode::from(if cause.kind() == ErrorKind::NotFound { 127 } else { 126 }));
        }
    };
    let unread = |cause: io::Error| Error::new(format!("cannot read what the driver reported: {cause}"));
    let (events, diagnostics) =
        (fs::read_to_string(&journal).map_err(unread)?, Diagnostics::read_log(&log).map_err(unread)?);
    // Dying of the program's signal would leave them behind.
    drop((journal, log));

    explain_disuse(arguments, &events);
    let has_screenshots = has_screenshots(&arguments.screenshots, &events);
    arguments.checking.save(&diagnostics)?;
    let findings = diagnostics.findings.len();
    if findings > 0 {
        warn(format_args!("softlane: {findings} finding{}", if findings == 1 { "" } else { "s" }));
    }
    let has_failed = findings > 0 || !has_screenshots;
    Ok(if status.success() && has_failed { ExitCode::FAILURE } else { supervise::end_like(status) })
}

fn temporary_file() -> Result<TempPath, Error> {
    let file = NamedTempFile::with_prefix("softlane-");
    file.map(NamedTempFile::into_temp_path)
        .map_err(|cause| Error::new(format!("cannot make a temporary file: {cause}")))
}

fn command(arguments: &Arguments) -> Result<Command, Error> {
    let manifest = softlane::icd_manifest()?;
    if manifest.to_string_lossy().contains(':') {
        return Err(Error::new(format!("the Vulkan loader cannot read a path with a colon: {}", manifest.display())));
    }
    let mut command = Command::new(&arguments.command[0]);
    command.args(&arguments.command[1..]);
    command.env("VK_DRIVER_FILES", &manifest).env("VK_ICD_FILENAMES", &manifest);
    command.envs(GPU_CHOOSERS.map(|name| (name, "1")));
    for name in OTHER_DRIVERS {
        command.env_remove(name);
    }
    command.envs(arguments.timeout.map(|limit| ("SOFTLANE_TIMEOUT", limit.as_secs_f64().to_string())));
    command.envs(arguments.backend.as_ref().map(|name| ("SOFTLANE_BACKEND", name)));
    command.envs(arguments.threads.map(|count| ("SOFTLANE_THREADS", count.to_string())));
    command.envs(arguments.device_type.as_ref().map(|name| ("SOFTLANE_DEVICE_TYPE", name)));
    if arguments.gl {
        command.envs(ZINK);
    }
    if !arguments.screenshots.is_empty() {
        let lines = arguments.screenshots.iter().map(|screenshot| anchor(screenshot, &arguments.command));
        command.env(Screenshot::VARIABLE, lines.collect::<Result<Vec<_>, _>>()?.join("\n"));
    }
    Ok(command)
}

/// The screenshot with its full path, since the program may change its folder.
fn anchor(screenshot: &Screenshot, command: &[OsString]) -> Result<String, Error> {
    let refuse =
        |cause: &dyn std::fmt::Display| Error::new(format!("cannot write {}: {cause}", screenshot.path.display()));
    let path = path::absolute(&screenshot.path).map_err(|cause| refuse(&cause))?;
    if !path.parent().is_some_and(Path::is_dir) {
        return Err(refuse(&"its folder does not exist"));
    }
    softlane::spare_inputs(&path, command)?;
    Ok(Screenshot { path, frame: screenshot.frame }.to_string())
}

/// A program that falls back to something else seems to work, and then has tested nothing.
fn explain_disuse(arguments: &Arguments, events: &str) {
    let program = arguments.command[0].display();
    if !Event::Instance.is_in(events) {
        warn(format_args!("warning: {program} never opened the softlane driver"));
        if let Err(missing) = info::loader() {
            warn(format_args!("  the Vulkan loader is {missing}"));
        } else if arguments.gl {
            warn("  --gl needs Mesa's Zink (Debian: libgl1-mesa-dri), and most programs a display such as xvfb-run's");
        }
    } else if !Event::Device.is_in(events) {
        warn(format_args!("warning: {program} found softlane but made no device on it"));
        warn("  if it passes over CPU devices, try --device-type integrated");
    }
}

fn has_screenshots(screenshots: &[Screenshot], events: &str) -> bool {
    let mut has_all = true;
    for (index, Screenshot { frame, path }) in screenshots.iter().enumerate() {
        let [has_failed, is_saved] = [false, true].map(|is_saved| Event::Screenshot { index, is_saved }.is_in(events));
        if !has_failed && !is_saved {
            warn(format_args!("error: {} was not written: the program did not present frame {frame}", path.display()));
        }
        has_all &= is_saved && !has_failed;
    }
    has_all
}
