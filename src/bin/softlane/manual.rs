//! `softlane completions` and `softlane man`, which are made from the command's own definition.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use softlane::Error;

use crate::Command;

pub fn completions(shell: Shell) -> Result<(), Error> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "softlane", &mut script);
    written("the completions", io::stdout().write_all(&script))
}

/// Prints the main page, or writes it and one for each subcommand to a folder.
pub fn man(folder: Option<&Path>) -> Result<(), Error> {
    let Some(folder) = folder else {
        return written("the manual", clap_mangen::Man::new(Command::command()).render(&mut io::stdout()));
    };
    let pages = std::fs::create_dir_all(folder).and_then(|()| clap_mangen::generate_to(Command::command(), folder));
    written(&format!("to {}", folder.display()), pages)
}

fn written(what: &str, outcome: io::Result<()>) -> Result<(), Error> {
    match outcome {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => Err(Error::new(format!("cannot write {what}: {cause}"))),
        _ => Ok(()),
    }
}
