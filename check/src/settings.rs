//! What to check and trace, and how that is written in flags and environment variables.

use std::fmt;
use std::str::FromStr;

use softlane_shader::probe::Probes;

/// How much is checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    Off,
    /// All that needs no record of earlier accesses.
    Bounds,
    /// Also races, and reads of memory that nothing wrote.
    All,
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            "0" | "off" | "false" => Ok(Self::Off),
            "bounds" => Ok(Self::Bounds),
            "1" | "all" | "on" | "true" => Ok(Self::All),
            _ => Err("expected `bounds`, `all` (or 1) or `off` (or 0)"),
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Off => "off",
            Self::Bounds => "bounds",
            Self::All => "all",
        })
    }
}

/// Whole numbers, written with commas between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Coordinates<const N: usize>(pub [u32; N]);

impl<const N: usize> FromStr for Coordinates<N> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<u32>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
        numbers.map(Self).ok_or_else(|| format!("expected {N} whole numbers, as in {}", Self([0; N])))
    }
}

impl<const N: usize> fmt::Display for Coordinates<N> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0.map(|number| number.to_string()).join(","))
    }
}

/// What a device checks and traces. By default, nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checks {
    pub level: Level,
    /// Whether a NaN or an infinity that reaches an output is a finding.
    pub nan: bool,
    /// The global ID of a compute invocation whose loads and stores are listed.
    pub trace_invocation: Option<Coordinates<3>>,
    /// A pixel whose fragments are listed.
    pub trace_pixel: Option<Coordinates<2>>,
}

impl From<Level> for Checks {
    fn from(level: Level) -> Self {
        Self { level, ..Self::default() }
    }
}

const LEVEL: &str = "SOFTLANE_CHECK";
const NAN: &str = "SOFTLANE_CHECK_NAN";
const INVOCATION: &str = "SOFTLANE_TRACE_INVOCATION";
const PIXEL: &str = "SOFTLANE_TRACE_PIXEL";

impl Checks {
    /// Reads `SOFTLANE_CHECK`, `SOFTLANE_CHECK_NAN`, `SOFTLANE_TRACE_INVOCATION` and `SOFTLANE_TRACE_PIXEL`.
    pub fn from_env() -> Result<Self, String> {
        Ok(Self {
            level: variable(LEVEL)?.unwrap_or_default(),
            nan: variable::<String>(NAN)?.is_some_and(|text| text.parse() != Ok(Level::Off)),
            trace_invocation: variable(INVOCATION)?,
            trace_pixel: variable(PIXEL)?,
        })
    }

    /// The probes that shaders need for these.
    pub fn probes(self) -> Probes {
        Probes {
            faults: self.level >= Level::Bounds,
            history: self.level == Level::All,
            nan: self.nan,
            invocation: self.trace_invocation.map(|id| id.0),
            pixel: self.trace_pixel.map(|pixel| pixel.0),
        }
    }

    /// The variables from which [`Self::from_env`] reads these settings.
    pub fn to_env(self) -> Vec<(&'static str, String)> {
        let variables = [
            Some((LEVEL, self.level.to_string())),
            self.nan.then(|| (NAN, "1".into())),
            self.trace_invocation.map(|id| (INVOCATION, id.to_string())),
            self.trace_pixel.map(|pixel| (PIXEL, pixel.to_string())),
        ];
        variables.into_iter().flatten().collect()
    }
}

fn variable<T: FromStr<Err: fmt::Display>>(name: &str) -> Result<Option<T>, String> {
    match std::env::var_os(name).unwrap_or_default().to_string_lossy().trim() {
        "" => Ok(None),
        text => text.parse().map(Some).map_err(|error| format!("{name}={text}: {error}")),
    }
}
