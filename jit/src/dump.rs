//! Machine code for people and profilers to read.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Write as _};

/// One line for each instruction, with its offset.
#[cfg(target_arch = "x86_64")]
pub fn disassemble(code: &[u8]) -> String {
    use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter};
    let (mut formatter, mut text) = (IntelFormatter::new(), String::new());
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    for instruction in Decoder::new(64, code, DecoderOptions::NONE) {
        _ = write!(text, "{:#8x}  ", instruction.ip());
        formatter.format(&instruction, &mut text);
        text.push('\n');
    }
    text
}

/// One line for each word, with its offset.
#[cfg(not(target_arch = "x86_64"))]
pub fn disassemble(code: &[u8]) -> String {
    let mut text = String::new();
    for (index, &word) in code.as_chunks().0.iter().enumerate() {
        _ = writeln!(text, "{:#8x}  .inst {:#010x}", 4 * index, u32::from_le_bytes(word));
    }
    text
}

/// The file in which Linux's `perf` looks for the names of generated functions.
#[derive(Debug)]
pub struct PerfMap(File);

impl PerfMap {
    pub fn open() -> io::Result<Self> {
        File::options().create(true).append(true).open(format!("/tmp/perf-{}.map", std::process::id())).map(Self)
    }

    pub fn add(&self, name: &str, code: &[u8]) {
        // One write keeps the line whole among threads. A profile that lacks a name is no reason to fail.
        _ = (&self.0).write_all(format!("{:x} {:x} {name}\n", code.as_ptr().addr(), code.len()).as_bytes());
    }
}
