//! How the driver, in a program's process, tells `softlane exec` what became of it: one line for each event, appended
//! to the file that `SOFTLANE_JOURNAL` names.

use std::fs::OpenOptions;
use std::io::Write;

pub const VARIABLE: &str = "SOFTLANE_JOURNAL";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    Instance,
    Device,
    /// The screenshot at this place in `SOFTLANE_SCREENSHOT` was written, or could not be.
    Screenshot {
        index: usize,
        is_saved: bool,
    },
}

impl Event {
    pub(crate) fn record(self) {
        let Some(path) = std::env::var_os(VARIABLE) else { return };
        // One write keeps the lines of several processes apart. The file is gone if the program outlives `exec`.
        let _ = OpenOptions::new()
            .append(true)
            .open(path)
            .and_then(|mut file| file.write_all(format!("{self:?}\n").as_bytes()));
    }

    pub fn is_in(self, journal: &str) -> bool {
        let wanted = format!("{self:?}");
        journal.lines().any(|line| line == wanted)
    }
}
