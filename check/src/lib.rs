//! The checker: a sanitizer for shaders, and what prints and traces them.

mod diagnostics;
mod finding;
mod render;
mod settings;

pub use diagnostics::{Diagnostics, Inbox, LOG_VARIABLE};
pub use finding::{Command, CommandKind, Finding, Invocation, Kind, Occurrence, Source};
pub use settings::{Checks, Coordinates, Level};
