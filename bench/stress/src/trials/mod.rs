//! The trials. A wrong result panics; a figure that is out of bounds is an `Err` with the figures.

mod concurrency;
mod geometry;
mod host;
mod input;
mod lifetime;
mod program;
mod scale;

use std::time::Duration;

/// The detail of a pass or of a failure.
pub type Verdict = Result<String, String>;

pub struct Trial {
    pub name: &'static str,
    pub kind: Kind,
    pub run: fn() -> Verdict,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Check,
    /// It compares times, so a busy machine can fail it.
    Timed,
    /// It lasts for [`SOAK`], and runs only when it is named.
    Soak,
}

pub const SOAK: Duration = Duration::from_secs(600);

impl Trial {
    const fn new(name: &'static str, run: fn() -> Verdict) -> Self {
        Self { name, kind: Kind::Check, run }
    }
}

pub const ALL: &[Trial] = &[
    Trial::new("reload", lifetime::reload),
    Trial::new("churn", lifetime::churn),
    Trial::new("threads", concurrency::threads),
    Trial::new("timeline", concurrency::timeline),
    Trial::new("idle", host::idle),
    Trial::new("fp-env", host::fp_env),
    Trial::new("small-stack", host::small_stack),
    Trial::new("out-of-memory", host::out_of_memory),
    Trial::new("robust", input::robust),
    Trial::new("wild-local", input::wild_local),
    Trial::new("geometry", geometry::geometry),
    Trial { kind: Kind::Timed, ..Trial::new("big-draw", scale::big_draw) },
    Trial { kind: Kind::Timed, ..Trial::new("big-shader", scale::big_shader) },
    Trial::new("cache-data", input::cache_data),
    Trial::new("exit", lifetime::exit),
    Trial { kind: Kind::Soak, ..Trial::new("soak", concurrency::soak) },
];

fn judge(passed: bool, detail: String) -> Verdict {
    if passed { Ok(detail) } else { Err(detail) }
}
