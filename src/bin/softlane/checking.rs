//! The flags that check and trace shaders, for every subcommand that runs some.

use std::path::{Path, PathBuf};

use softlane::Error;
use softlane::check::{Checks, Coordinates, Diagnostics, Level};

#[derive(clap::Args)]
#[group(id = "checking")]
#[command(next_help_heading = "Checking")]
pub struct Arguments {
    /// Find mistakes in shaders: `bounds`, or `all`, which adds races and unwritten memory [default: $SOFTLANE_CHECK]
    #[arg(long, value_name = "LEVEL", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    check: Option<Level>,
    /// Find the first NaN or infinity that reaches an output
    #[arg(long)]
    check_nan: bool,
    /// Write the findings, the printed output and the traces as JSON too
    #[arg(long, value_name = "OUT.json")]
    check_json: Option<PathBuf>,
    /// List the loads and stores of the compute invocation with this global ID
    #[arg(long, value_name = "X,Y,Z")]
    trace_invocation: Option<Coordinates<3>>,
    /// List each fragment at this pixel, and the test that rejected it
    #[arg(long, value_name = "X,Y")]
    trace_pixel: Option<Coordinates<2>>,
}

impl Arguments {
    /// What the flags ask for, and where they are silent, the environment.
    pub fn checks(&self) -> Result<Checks, Error> {
        let environment = Checks::from_env().map_err(Error::new)?;
        Ok(Checks {
            level: self.check.unwrap_or(environment.level),
            nan: self.check_nan || environment.nan,
            trace_invocation: self.trace_invocation.or(environment.trace_invocation),
            trace_pixel: self.trace_pixel.or(environment.trace_pixel),
        })
    }

    /// The file that [`Self::save`] would write, which must not be an input.
    pub fn output(&self) -> Option<&Path> {
        self.check_json.as_deref()
    }

    /// Writes the file of `--check-json`, if that was given.
    pub fn save(&self, diagnostics: &Diagnostics) -> Result<(), Error> {
        let Some(path) = &self.check_json else { return Ok(()) };
        let text = serde_json::to_string_pretty(diagnostics).expect("findings are plain data") + "\n";
        softlane::write_file(path, text.as_bytes())
    }
}
