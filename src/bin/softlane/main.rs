//! The `softlane` command.

mod checking;
mod run;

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
    Run(run::Arguments),
    /// Print the path of a manifest for the Vulkan driver, for VK_DRIVER_FILES
    Icd,
}

fn main() -> ExitCode {
    let status = match Command::parse() {
        Command::Run(arguments) => run::run(&arguments),
        Command::Icd => softlane::icd_manifest().map(|path| say(path.display())).map(|()| ExitCode::SUCCESS),
    };
    status.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(WRONG_CALL)
    })
}

/// Prints a line. A reader that has gone, such as `head`, is no reason to stop.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(io::stdout(), "{line}");
}
