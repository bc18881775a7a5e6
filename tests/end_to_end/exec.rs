//! `exec`, `info`, `completions` and `man`.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::process::{Output, output, softlane};
use crate::{DOUBLE, Folder};

/// A Vulkan program that finds its driver as the loader does.
const PROGRAM: &str = "\"$0\" run --driver \"$VK_DRIVER_FILES\" a.amber";

fn shell(options: &[&str], script: &str) -> Command {
    let mut command = softlane();
    command.arg("exec").args(options).args(["--", "sh", "-c", script, env!("CARGO_BIN_EXE_softlane")]);
    command
}

fn in_folder(options: &[&str], script: &str) -> Output {
    let folder = Folder::with(&[("a.amber", DOUBLE)]);
    output(shell(options, script).current_dir(folder.0.path()))
}

/// Starts a script, and reads the first line that it prints.
fn start(script: &str) -> (Child, String) {
    let mut child =
        shell(&[], script).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (child, line)
}

fn send(child: &Child, signal: Signal) {
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
}

#[test]
fn a_program_that_uses_the_driver_is_left_alone() {
    let ran = in_folder(&[], &format!("{PROGRAM}; echo trouble >&2; exit 7"));
    assert_eq!(
        (ran.status, &*ran.stdout, &*ran.stderr),
        (7, "PASS a.amber\n1 passed, 0 failed, 0 skipped\n", "trouble\n")
    );
}

#[test]
fn a_program_that_does_not_is_named() {
    let ran = in_folder(&[], "true");
    assert_eq!(ran.status, 0);
    assert!(ran.stderr.starts_with("warning: sh never opened the softlane driver\n"), "{}", ran.stderr);
    assert_eq!(output(softlane().args(["exec", "no-such-program"])).status, 127);
    assert_eq!(output(softlane().args(["exec", "/"])).status, 126);
}

#[test]
fn the_options_reach_the_program_and_other_drivers_do_not() {
    let script = "echo $SOFTLANE_THREADS $GALLIUM_DRIVER ${VK_ADD_DRIVER_FILES-none} $VK_ICD_FILENAMES";
    let ran = output(shell(&["--threads", "3", "--gl"], script).env("VK_ADD_DRIVER_FILES", "other.json"));
    assert_eq!(ran.stdout, format!("3 zink none {}", output(softlane().arg("icd")).stdout));
    assert_eq!(output(softlane().args(["exec", "echo", "--gl", "-x"])).stdout, "--gl -x\n");
}

#[test]
fn input_and_signals_are_passed_on() {
    let (mut child, _) = start("echo ready; read status; exit $status");
    child.stdin.take().unwrap().write_all(b"9\n").unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(9));

    let (mut child, _) = start("trap 'exit 42' USR1; echo ready; while :; do sleep 0.01; done");
    send(&child, Signal::SIGUSR1);
    assert_eq!(child.wait().unwrap().code(), Some(42));

    assert_eq!(output(&mut shell(&[], "kill -USR1 $PPID; sleep 0.2")).status, 0);

    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let (child, _) = start("echo ready; exec sleep 1000");
        send(&child, signal);
        // The output ends only when the program has gone too.
        assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(signal as i32));
    }
    assert_eq!(shell(&[], "kill -SEGV $$").output().unwrap().status.signal(), Some(Signal::SIGSEGV as i32));
}

#[test]
fn a_screenshot_that_is_not_taken_is_a_failure() {
    let ran = in_folder(&["--screenshot", "3=out.png"], PROGRAM);
    assert_eq!(
        (ran.status, &*ran.stderr),
        (1, "error: out.png was not written: the program did not present frame 3\n")
    );
    for (wrong, cause) in
        [("0=a.png", "first frame is 1"), ("a.png", "FRAME="), ("1=a.jpg", ".png"), ("1=no/a.png", "folder")]
    {
        let ran = in_folder(&["--screenshot", wrong], "echo ran");
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(cause), "{wrong}: {}", ran.stderr);
    }
}

#[test]
fn info_tells_what_is_there_and_what_is_missing() {
    let info = output(softlane().arg("info").env("SOFTLANE_THREADS", "5").env("SOFTLANE_BACKEND", "cranelift")).stdout;
    let manifest = format!("manifest: {}", output(softlane().arg("icd")).stdout);
    for part in [env!("CARGO_PKG_VERSION"), "back end: cranelift", "threads:  5\n", &manifest, "loader:"] {
        assert!(info.contains(part), "{part} is not in {info}");
    }

    let alone = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let command = alone.path().join("softlane");
    std::fs::hard_link(env!("CARGO_BIN_EXE_softlane"), &command).unwrap();
    for (arguments, status) in [("info", 0), ("icd", 2), ("exec true", 2)] {
        let ran = output(Command::new(&command).args(arguments.split(' ')));
        assert!(
            ran.status == status && (ran.stdout + ran.stderr.as_str()).contains("tarball, .deb and Python wheel"),
            "{arguments}"
        );
    }
}

#[test]
#[ignore = "needs root"]
fn another_users_driver_is_passed_over() {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let [command, driver] = ["softlane", "libvulkan_softlane.so"].map(|name| folder.path().join(name));
    std::fs::hard_link(env!("CARGO_BIN_EXE_softlane"), &command).unwrap();
    std::fs::write(&driver, "").unwrap();
    assert_eq!(output(Command::new(&command).arg("icd")).status, 0);
    std::os::unix::fs::chown(&driver, Some(12345), None).unwrap();
    assert_eq!(output(Command::new(&command).arg("icd")).status, 2);
}

#[test]
fn completions_and_man_pages_know_the_options() {
    for shell in ["bash", "fish", "zsh"] {
        assert!(output(softlane().args(["completions", shell])).stdout.contains("screenshot"), "{shell}");
    }
    assert!(output(softlane().arg("man")).stdout.contains(".TH softlane 1"));
    let folder = Folder::with(&[]);
    assert_eq!(output(softlane().arg("man").arg(folder.0.path())).status, 0);
    assert!(std::fs::read_to_string(folder.0.path().join("softlane-exec.1")).unwrap().contains("screenshot"));
}
