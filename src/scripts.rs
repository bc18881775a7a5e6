//! Scripts as files.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use softlane_script::STACK_SIZE;

use crate::files::find_files;
use crate::{Driver, Error, Language, Options, Outcome, Replacement, Report, Script, read_text};

/// How long past its time-out a script may take to stop by itself, which lets it say where it was.
const GRACE: Duration = Duration::from_secs(2);

/// The scripts that `path` stands for: a file itself, or every script below a folder, sorted by name.
pub fn find_scripts(path: &Path) -> Result<Vec<PathBuf>, Error> {
    find_files(path, |path| Language::from_extension(path).is_some())
}

/// Reads, parses and runs a script. A compiler or driver that hangs or panics fails it, and the caller goes on.
pub fn run_file(path: &Path, driver: &Driver, options: &Options) -> Report {
    let (sender, receiver) = mpsc::channel();
    let (path, driver, timeout, options) = (path.to_owned(), driver.clone(), options.timeout, options.clone());
    let work = move || {
        let mut report = load_script(&path, &options.replacements)
            .map_or_else(|error| Outcome::Fail(error).into(), |script| script.run(&driver, &options));
        report.diagnostics.name_source(&path);
        // Nobody is listening once the time is up.
        let _ = sender.send(report);
    };
    let message = match thread::Builder::new().name("script".into()).stack_size(STACK_SIZE).spawn(work) {
        Err(cause) => format!("cannot start a thread: {cause}"),
        Ok(worker) => match receiver.recv_timeout(timeout.saturating_add(GRACE)) {
            Ok(report) => {
                let _ = worker.join();
                return report;
            }
            Err(RecvTimeoutError::Timeout) => format!("timed out after {} s", timeout.as_secs_f64()),
            Err(RecvTimeoutError::Disconnected) => "softlane panicked while running this script".into(),
        },
    };
    Outcome::Fail(Error::new(message)).into()
}

pub(crate) fn load_script(path: &Path, replacements: &[Replacement]) -> Result<Script, Error> {
    let text = Replacement::apply(replacements, &read_text(path)?)?;
    Script::parse(&text, Language::detect(path, &text), &path.with_file_name(""))
}
