//! `softlane diff`.

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use serde_json::{Value, json};
use softlane::{Diff, Error, Pair, Relation};

use crate::{WRONG_CALL, print, say, tolerance, warn};

const EXAMPLES: &str = "Exit status: 0 if they match, 1 if they do not, 2 if they cannot be compared.

Examples:
  softlane diff expected.png actual.png -o heat.png
  softlane diff from-gpu/ rendered/ --tolerance 2 --max-pixels 0.1% --report report.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The expected picture, or a folder of them
    #[arg(value_name = "A")]
    expected: PathBuf,
    /// The actual picture, or a folder of them
    #[arg(value_name = "B")]
    actual: PathBuf,
    /// Write a heat map; for folders, a folder with one for each pair that differs
    #[arg(short, long, value_name = "OUT.png")]
    output: Option<PathBuf>,
    /// Write one page with the pictures and their differences
    #[arg(long, value_name = "OUT.html")]
    report: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tolerance: tolerance::Arguments,
}

pub fn run(Arguments { expected, actual, output, report, json, tolerance }: Arguments) -> Result<ExitCode, Error> {
    let in_folders = expected.is_dir();
    let pairs = Diff { expected, actual, tolerance: tolerance.get(), heat_map: output, report }.run()?;
    let is_incomparable = |pair: &Pair| matches!(pair.relation, Relation::Incomparable(_));
    for pair @ Pair { name, relation, .. } in &pairs {
        if is_incomparable(pair) {
            warn(format_args!("error: {}: {relation}", name.display()));
        } else if !json {
            say(format_args!("{} {}: {relation}", relation.name().to_uppercase(), name.display()));
        }
    }
    let matching = pairs.iter().filter(|pair| pair.relation.matches()).count();
    if json {
        let pictures = Value::from_iter(pairs.iter().map(Pair::to_json));
        print(|out| writeln!(out, "{:#}", json!({ "match": matching == pairs.len(), "pictures": pictures })))?;
    } else if in_folders {
        say(format_args!("{matching} of {} pictures match", pairs.len()));
    }
    Ok(if pairs.iter().any(is_incomparable) { WRONG_CALL } else { u8::from(matching < pairs.len()) }.into())
}
