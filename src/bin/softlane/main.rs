//! The `softlane` command.

mod checking;
mod diff;
mod exec;
mod info;
mod layout;
mod manual;
mod run;
mod shader;
mod source;
mod supervise;
mod tolerance;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// The exit status for a wrong call, as clap has it.
const WRONG_CALL: u8 = 2;

/// Runs GPU shaders on CPUs.
#[derive(Parser)]
#[command(name = "softlane", version)]
enum Command {
    /// Run AmberScript, VkScript and VkRunner scripts
    Run(Box<run::Arguments>),
    /// Show where the members of a shader's blocks lie, and check a host's struct against them
    Layout(layout::Arguments),
    /// Compare two pictures, or two folders of pictures
    Diff(diff::Arguments),
    /// Draw a picture with a fragment shader, or Shadertoy code
    Render(Box<shader::render::Arguments>),
    /// Run a compute shader on buffers from files
    Dispatch(Box<shader::dispatch::Arguments>),
    /// Run a program with softlane as its only Vulkan driver
    Exec(exec::Arguments),
    /// Print the path of a manifest for the Vulkan driver, for VK_DRIVER_FILES
    #[command(after_help = "Example:\n  VK_DRIVER_FILES=$(softlane icd) vulkaninfo --summary")]
    Icd,
    /// Show the version, the back end, and where the driver and the Vulkan loader are
    #[command(after_help = "Example:\n  SOFTLANE_THREADS=4 softlane info")]
    Info,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(softlane completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    #[command(after_help = "Example:\n  softlane man | man -l -")]
    Man {
        /// Write it to this folder instead, with a page for each subcommand
        folder: Option<std::path::PathBuf>,
    },
}

fn main() -> ExitCode {
    let status = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Layout(arguments) => layout::run(&arguments),
        Command::Diff(arguments) => diff::run(arguments),
        Command::Render(arguments) => shader::render::run(&arguments),
        Command::Dispatch(arguments) => shader::dispatch::run(&arguments),
        Command::Exec(arguments) => exec::run(&arguments),
        Command::Info => info::run().map(|()| ExitCode::SUCCESS),
        Command::Completions { shell } => manual::completions(shell).map(|()| ExitCode::SUCCESS),
        Command::Man { folder } => manual::man(folder.as_deref()).map(|()| ExitCode::SUCCESS),
        Command::Icd => softlane::icd_manifest().map(|path| say(path.display())).map(|()| ExitCode::SUCCESS),
    };
    status.unwrap_or_else(|error| {
        warn(format_args!("error: {error}"));
        ExitCode::from(WRONG_CALL)
    })
}

/// Prints a line to standard error.
fn warn(line: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Prints a line. A reader that has gone, such as `head`, is no reason to stop.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(io::stdout(), "{line}");
}

/// Prints a command's result. Losing that is an error, unless its reader has had enough.
fn print(write: impl FnOnce(&mut io::BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<(), softlane::Error> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(softlane::Error::new(format!("cannot print: {cause}")))
        }
        _ => Ok(()),
    }
}
