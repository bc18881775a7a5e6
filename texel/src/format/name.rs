//! Reads a format's layout from its name, at compile time.

use super::{Aspects, Channel, Description, Numeric};

const NUMERIC_NAMES: [(&str, Numeric); 9] = [
    ("_UNORM", Numeric::Unorm),
    ("_SNORM", Numeric::Snorm),
    ("_USCALED", Numeric::Uscaled),
    ("_SSCALED", Numeric::Sscaled),
    ("_UINT", Numeric::Uint),
    ("_SINT", Numeric::Sint),
    ("_UFLOAT", Numeric::Ufloat),
    ("_SFLOAT", Numeric::Sfloat),
    ("_SRGB", Numeric::Srgb),
];

/// A component is a letter and a bit count. They are listed from the lowest address up, or in `_PACK` formats from
/// the most significant bit of each word down. Depth and stencil are the first channel of their planes.
pub(super) const fn parse(name: &str) -> Description {
    let name = name.as_bytes();
    let mut channels = [None; 4];
    let mut aspects = Aspects::empty();
    let mut numeric = None;
    let mut packed_bits = None;
    let (mut at, mut total) = (0, 0);
    while at < name.len() {
        if let Some((found, length)) = numeric_at(name, at) {
            if numeric.is_none() {
                numeric = Some(found);
            }
            at += length;
        } else if matches_at(name, at, "_PACK") {
            packed_bits = Some(total);
            break;
        } else if matches_at(name, at, "_2PACK") {
            packed_bits = Some(total / 2);
            break;
        } else if name[at] == b'_' {
            at += 1;
        } else {
            let (index, aspect) = component(name[at]);
            let mut bits = 0;
            at += 1;
            while name[at].is_ascii_digit() {
                bits = bits * 10 + (name[at] - b'0') as u32;
                at += 1;
            }
            if !aspect.is_empty() && channels[index].is_none() {
                channels[index] = Some(Channel { shift: total, bits });
            }
            aspects = aspects.union(aspect);
            total += bits;
        }
    }
    let mut index = 0;
    while let Some(word) = packed_bits
        && index < 4
    {
        if let Some(channel) = &mut channels[index] {
            channel.shift = channel.shift / word * word + word - channel.shift % word - channel.bits;
        }
        index += 1;
    }
    Description { bytes: total / 8, numeric: numeric.unwrap(), aspects, channels, compression: None, ycbcr: None }
}

const fn component(letter: u8) -> (usize, Aspects) {
    match letter {
        b'R' => (0, Aspects::COLOR),
        b'G' => (1, Aspects::COLOR),
        b'B' => (2, Aspects::COLOR),
        b'A' => (3, Aspects::COLOR),
        b'D' => (0, Aspects::DEPTH),
        b'S' => (0, Aspects::STENCIL),
        b'X' | b'E' => (0, Aspects::empty()),
        _ => panic!("unknown component in a format's name"),
    }
}

const fn numeric_at(name: &[u8], at: usize) -> Option<(Numeric, usize)> {
    let mut index = 0;
    while index < NUMERIC_NAMES.len() {
        let (word, numeric) = NUMERIC_NAMES[index];
        if matches_at(name, at, word) {
            return Some((numeric, word.len()));
        }
        index += 1;
    }
    None
}

const fn matches_at(name: &[u8], at: usize, word: &str) -> bool {
    let word = word.as_bytes();
    let mut index = 0;
    while index < word.len() && at + index < name.len() && name[at + index] == word[index] {
        index += 1;
    }
    index == word.len()
}
