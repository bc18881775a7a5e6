//! The checker: a sanitizer for shaders, and what prints and traces them.
//!
//! The front end builds [probes](softlane_shader::probe) into a shader's code, and a device passes their messages to its
//! [`Checker`]. That makes [`Finding`]s of them (`faults`), follows accesses to shared memory (`history`), or prints
//! (`output`). Nothing here knows of Vulkan, of the IR or of threads.

mod checker;
mod diagnostics;
mod faults;
mod finding;
mod history;
mod lane;
mod output;
mod printf;
mod render;
mod settings;
mod tally;

pub use checker::{Checker, Run, Sites};
pub use diagnostics::{Diagnostics, Inbox, LOG_VARIABLE};
pub use faults::{missing_set, short_index_buffer, unfed_inputs};
pub use finding::{Command, CommandKind, Finding, Invocation, Kind, Occurrence, Source};
pub use settings::{Checks, Coordinates, Level};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// After a panic the device is lost, and what was found until then is still worth telling.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
