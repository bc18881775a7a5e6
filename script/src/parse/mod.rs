//! Script text to the model.

mod amber;
mod names;
mod replace;
mod shapes;
mod tokens;
mod vkscript;

use std::path::Path;

pub use self::replace::Replacement;
use crate::error::{Result, ensure, error};
use crate::model::{Origin, Script, Source, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    AmberScript,
    /// Amber's dialect of the VkRunner language.
    VkScript,
    VkRunner,
}

impl Language {
    /// The language that the extension of `path` stands for, in either case.
    pub fn from_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "amber" => Some(Self::AmberScript),
            "vkscript" => Some(Self::VkScript),
            "shader_test" | "vk_shader_test" => Some(Self::VkRunner),
            _ => None,
        }
    }

    /// The language of a file. As in Amber, the text decides between AmberScript and VkScript.
    pub fn detect(path: &Path, text: &str) -> Self {
        let first_statement = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        let has_sections = first_statement.is_some_and(|line| line.starts_with('['));
        match Self::from_extension(path) {
            _ if text.starts_with("#!amber") => Self::AmberScript,
            Some(Self::VkRunner) => Self::VkRunner,
            Some(Self::AmberScript) if !has_sections => Self::AmberScript,
            _ => Self::VkScript,
        }
    }
}

impl Script {
    /// Parses `text`. The files that it names are looked for in `folder`.
    pub fn parse(text: &str, language: Language, folder: &Path) -> Result<Self> {
        let text = clean(text);
        ensure!(!text.trim().is_empty(), "the script is empty");
        match language {
            Language::AmberScript => amber::parse(&text, folder),
            dialect => vkscript::parse(&text, dialect),
        }
    }
}

/// Reads UTF-8, or UTF-16 with a byte order mark, and gives it Unix line ends.
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode_text(&read(path)?))
}

/// As [`read_text`], for the bytes of a file.
pub fn decode_text(bytes: &[u8]) -> String {
    clean(&encoding_rs::UTF_8.decode(bytes).0)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).map_err(|cause| error!("cannot read {}: {cause}", path.display()))
}

fn clean(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n").replace('\0', " ")
}

/// A vertex shader that copies location 0 to the position.
fn passthrough() -> Source {
    Source::Assembly(Text {
        text: include_str!("passthrough.spvasm").into(),
        origin: Origin::File("passthrough".into()),
    })
}

/// SPIR-V from its little-endian bytes.
fn binary(bytes: &[u8]) -> Result<Source> {
    let (words, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "SPIR-V is made of 4-byte words, but this shader has {} bytes", bytes.len());
    Ok(Source::Binary(words.iter().copied().map(u32::from_le_bytes).collect()))
}

/// Numbers in hexadecimal, with or without `0x`.
fn hexadecimal<T: TryFrom<u64>>(text: &str, first_line: usize) -> Result<Vec<T>> {
    tokens::Tokens::new(text, first_line).parse(|tokens| {
        let mut values = Vec::new();
        while tokens.next_line() {
            let word = tokens.word("a hexadecimal number")?;
            let value = u64::from_str_radix(word.trim_start_matches("0x"), 16).ok().and_then(|v| v.try_into().ok());
            values.push(value.ok_or_else(|| error!("`{word}` is not a hexadecimal number of the right size"))?);
            tokens.eat(",");
        }
        Ok(values)
    })
}
