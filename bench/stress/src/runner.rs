//! The parent process: it launches one child per trial, watches it and prints the outcome.

use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use crate::trials::{Kind, SOAK, Trial};
use crate::{child, process};

const TIMEOUT: Duration = Duration::from_secs(60);
/// How long a child may live on after its verdict.
const EXIT_TIMEOUT: Duration = Duration::from_secs(2);
/// The cap is on resident memory, so that a driver is free to reserve address space.
const MEMORY_CAP_MIB: u64 = 2048;

/// A temporary directory that is removed on drop.
struct Scratch(PathBuf);

impl Scratch {
    fn new() -> io::Result<Self> {
        let path = env::temp_dir().join(format!("vkstress-{}", std::process::id()));
        let _ = fs::remove_dir_all(&path);
        fs::create_dir(&path)?;
        fs::write(path.join(child::JOURNAL), "")?;
        Ok(Self(path))
    }

    /// The child's last step, and its verdict with the detail if there is one yet.
    fn journal(&self) -> io::Result<(String, Option<(String, String)>)> {
        let mut step = String::new();
        for line in fs::read_to_string(self.0.join(child::JOURNAL))?.lines() {
            match line.split_once(' ') {
                Some(("step", name)) => step = name.into(),
                Some((verdict, detail)) => return Ok((step, Some((verdict.into(), detail.into())))),
                None => {}
            }
        }
        Ok((step, None))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
    OverCap,
}

fn launch(manifest: &Path, trial: &Trial, scratch: &Scratch) -> io::Result<Child> {
    let mut command = Command::new(env::current_exe()?);
    command
        .args([child::FLAG, trial.name])
        .env("VK_DRIVER_FILES", manifest)
        .env("VK_ICD_FILENAMES", manifest)
        .env("VK_LOADER_LAYERS_DISABLE", "~implicit~")
        .env("TMPDIR", &scratch.0)
        .env("XDG_CACHE_HOME", &scratch.0)
        .stdout(io::stderr());
    let die_with_parent = || match unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    };
    unsafe { command.pre_exec(die_with_parent) }.spawn()
}

fn watch(mut child: Child, scratch: &Scratch, timeout: Duration) -> io::Result<End> {
    let (start, mut verdict_seen) = (Instant::now(), None);
    let end = loop {
        if let Some(status) = child.try_wait()? {
            return Ok(End::Exited(status));
        }
        if verdict_seen.is_none() && scratch.journal()?.1.is_some() {
            verdict_seen = Some(Instant::now());
        }
        let (since, limit) = verdict_seen.map_or((start, timeout), |seen| (seen, EXIT_TIMEOUT));
        if since.elapsed() > limit {
            break End::TimedOut(limit);
        }
        if process::status(child.id(), "VmRSS").is_some_and(|kib| kib > MEMORY_CAP_MIB << 10) {
            break End::OverCap;
        }
        thread::sleep(Duration::from_millis(10));
    };
    child.kill()?;
    child.wait()?;
    Ok(end)
}

fn describe(status: ExitStatus) -> String {
    match status.signal() {
        Some(libc::SIGABRT) => "SIGABRT".into(),
        Some(libc::SIGFPE) => "SIGFPE".into(),
        Some(libc::SIGSEGV) => "SIGSEGV".into(),
        _ => status.to_string(),
    }
}

/// Runs one trial and returns its outcome and detail.
fn attempt(manifest: &Path, trial: &Trial) -> io::Result<(String, String)> {
    let scratch = Scratch::new()?;
    let timeout = if trial.kind == Kind::Soak { SOAK + TIMEOUT } else { TIMEOUT };
    let end = watch(launch(manifest, trial, &scratch)?, &scratch, timeout)?;
    let (step, verdict) = scratch.journal()?;
    let place = match &verdict {
        Some((kind, detail)) if kind != "panic" => format!("process exit, after: {kind} {detail}"),
        _ => step,
    };
    let (outcome, problem) = match (end, verdict) {
        (_, Some((kind, message))) if kind == "panic" => ("fail", message),
        (End::Exited(status), Some(verdict)) if status.success() => return Ok(verdict),
        (End::Exited(status), _) => ("crash", describe(status)),
        (End::TimedOut(limit), _) => ("hang", format!("still running after {} s", limit.as_secs())),
        (End::OverCap, _) => ("fail", format!("RSS above {MEMORY_CAP_MIB} MiB")),
    };
    Ok((outcome.into(), format!("{problem} [{place}]")))
}

/// Runs the trials and returns whether all of them passed.
pub fn run(manifest: &Path, trials: &[&Trial]) -> io::Result<bool> {
    let mut passed = 0;
    for trial in trials {
        let start = Instant::now();
        let (outcome, detail) = attempt(manifest, trial)?;
        writeln!(io::stdout(), "{} {outcome} {detail} ({:.1} s)", trial.name, start.elapsed().as_secs_f64())?;
        passed += usize::from(outcome == "pass");
    }
    writeln!(io::stdout(), "RESULT {passed}/{}", trials.len())?;
    Ok(passed == trials.len())
}
