//! Calls the `softlane` command as its users do.

use std::process::Command;

pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn softlane() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_softlane"));
    command.env_remove("SOFTLANE_BACKEND").env_remove("SOFTLANE_THREADS").env_remove("SOFTLANE_DUMP");
    command
}

pub fn output(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    let status = output.status.code().unwrap_or_else(|| panic!("{command:?} was killed:\n{stdout}{stderr}"));
    Output { status, stdout, stderr }
}
