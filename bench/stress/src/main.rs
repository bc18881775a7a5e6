//! Stress trials for CPU Vulkan drivers. Each trial runs in a child process of its own.

mod child;
mod glsl;
mod gpu;
mod probe;
mod process;
mod random;
mod runner;
mod trials;

use std::error::Error;
use std::process::ExitCode;

use trials::{Kind, Trial};

fn usage() -> String {
    let names: Vec<_> = trials::ALL.iter().map(|trial| trial.name).collect();
    format!("usage: vkstress ICD.json [--untimed | NAME...]\ntrials: {}", names.join(" "))
}

fn find(name: &str) -> Result<&'static Trial, String> {
    trials::ALL.iter().find(|trial| trial.name == name).ok_or_else(|| format!("no trial is named {name}\n{}", usage()))
}

fn run(arguments: &[String]) -> Result<bool, Box<dyn Error>> {
    match arguments {
        [flag, name] if flag == child::FLAG => child::run(find(name)?),
        [manifest, names @ ..] if !manifest.starts_with('-') => {
            let manifest = std::fs::canonicalize(manifest).map_err(|error| format!("{manifest}: {error}"))?;
            let trials = match names {
                [] => trials::ALL.iter().filter(|trial| trial.kind != Kind::Soak).collect(),
                [flag] if flag == "--untimed" => trials::ALL.iter().filter(|trial| trial.kind == Kind::Check).collect(),
                _ => names.iter().map(|name| find(name)).collect::<Result<Vec<_>, _>>()?,
            };
            Ok(runner::run(&manifest, &trials)?)
        }
        _ => Err(usage().into()),
    }
}

fn main() -> ExitCode {
    match run(&std::env::args().skip(1).collect::<Vec<_>>()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}
