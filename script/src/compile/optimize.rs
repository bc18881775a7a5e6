//! Amber's `SHADER_OPTIMIZATION`, through `spirv-opt`.

use std::io::{self, Write};
use std::process::{Command, Output, Stdio};

use super::TargetEnv;
use crate::error::{Result, ensure, error};

const PROGRAM: &str = "spirv-opt";

pub fn is_installed() -> bool {
    Command::new(PROGRAM).arg("--version").output().is_ok()
}

pub fn run(words: Vec<u32>, passes: &[String], target: TargetEnv) -> Result<Vec<u32>> {
    if passes.is_empty() {
        return Ok(words);
    }
    let output = invoke(&words, passes, target).map_err(|cause| error!("cannot run {PROGRAM}: {cause}"))?;
    ensure!(output.status.success(), "{PROGRAM} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    let words: Vec<_> = output.stdout.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect();
    ensure!(words.first() == Some(&rspirv::spirv::MAGIC_NUMBER), "{PROGRAM} wrote no SPIR-V");
    Ok(words)
}

fn invoke(words: &[u32], passes: &[String], target: TargetEnv) -> io::Result<Output> {
    let mut command = Command::new(PROGRAM);
    command.arg(format!("--target-env={target}")).args(passes).args(["-", "-o", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    // It reads all of its input before it writes. If it leaves early instead, its status and message say why.
    let _ = child.stdin.take().map(|mut input| input.write_all(&bytes));
    child.wait_with_output()
}
