//! Runs a program as if it had been started in this process's place.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitCode, ExitStatus};

use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{self, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;

/// The signals that stop a job.
const STOPS: [Signal; 3] = [Signal::SIGTSTP, Signal::SIGTTIN, Signal::SIGTTOU];

/// Waits for the program to end, and passes on to it every signal that a process sends here.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    // Blocking needs no handlers, so the program inherits which signals are ignored, as under `nohup`.
    let inherited = SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
    let signals = SignalFd::with_flags(&SigSet::all(), SfdFlags::SFD_CLOEXEC)?;
    // A process that ignores this one cannot learn how its children end.
    restore_default(Signal::SIGCHLD)?;
    // SAFETY: both are plain system calls, which are safe between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            // SIGKILL cannot be passed on, but the kernel can repeat it.
            prctl::set_pdeathsig(Signal::SIGKILL)?;
            Ok(inherited.thread_set_mask()?)
        });
    }
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        let Some(received) = signals.read_signal()? else { continue };
        let (number, is_from_a_process) = (received.ssi_signo.cast_signed(), received.ssi_code <= 0);
        // What the terminal sends goes to the whole group, so the program has it already.
        // Nor does the program want its own back.
        if is_from_a_process && received.ssi_pid != child.id() {
            // SAFETY: a plain system call. `nix` has no names for the real-time signals.
            unsafe { nix::libc::kill(child.id().cast_signed(), number) };
        }
        if Signal::try_from(number).is_ok_and(|signal| STOPS.contains(&signal)) {
            signal::kill(Pid::this(), Signal::SIGSTOP)?;
        }
    }
}

/// Ends as the program did: dies of the same signal, or gives the same status.
pub fn end_like(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal().and_then(|number| Signal::try_from(number).ok()) {
        // The program's core dump is the one to keep. If any of this fails, the status below says the same.
        let _ = setrlimit(Resource::RLIMIT_CORE, 0, 0);
        let _ = restore_default(signal);
        let _ = signal::raise(signal).and_then(|()| SigSet::from(signal).thread_unblock());
    }
    ExitCode::from(status.code().or(status.signal().map(|number| 128 + number)).unwrap_or(1) as u8)
}

fn restore_default(signal: Signal) -> nix::Result<()> {
    // SAFETY: no handler is installed.
    unsafe { signal::signal(signal, SigHandler::SigDfl) }.map(drop)
}
