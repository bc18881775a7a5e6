//! Strings and numbers as words.

use crate::data::{Kind, Number, Scalar, half_toward_zero, hex_float_bits};
use crate::error::{Result, error};

pub fn string(text: &str, words: &mut Vec<u32>) -> Result<()> {
    let quoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
    let mut escaped = quoted.ok_or_else(|| error!("expected a string, found `{text}`"))?.bytes();
    let mut bytes = Vec::new();
    while let Some(byte) = escaped.next() {
        bytes.extend(if byte == b'\\' { escaped.next() } else { Some(byte) });
    }
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    words.extend(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes));
    Ok(())
}

pub fn number(text: &str, scalar: Scalar, words: &mut Vec<u32>) -> Result<()> {
    let bits = match text.strip_prefix('!') {
        Some(raw) => integer(raw, Scalar { kind: Kind::Uint, ..scalar }),
        None if scalar.kind == Kind::Float => float(text, scalar.bits),
        None => integer(text, scalar),
    };
    let kind = match scalar.kind {
        Kind::Uint => "unsigned integer",
        Kind::Sint => "integer",
        Kind::Float => "float",
    };
    let bits = bits.ok_or_else(|| error!("`{text}` is no {kind} of {} bits", scalar.bits))?;
    words.push(bits as u32);
    words.extend((scalar.bits == 64).then_some((bits >> 32) as u32));
    Ok(())
}

/// A signed integer comes back sign-extended.
fn integer(text: &str, scalar: Scalar) -> Option<u64> {
    let value = match (text.strip_prefix('0').map(|octal| u64::from_str_radix(octal, 8)), Number::parse(text)?) {
        (Some(Ok(octal)), _) => octal.into(),
        (_, Number::Int(value)) => value,
        (_, Number::Float(_)) => return None,
    };
    let stored = scalar.cast(Number::Int(value)).to_i128();
    let is_bit_pattern = text.starts_with("0x") && value >> scalar.bits == 0;
    (stored == value || is_bit_pattern).then_some(stored as u64)
}

fn float(text: &str, bits: u32) -> Option<u64> {
    let single = || text.parse().ok().filter(|value: &f32| value.is_finite());
    hex_float_bits(text, bits).or_else(|| match bits {
        16 => single().map(|value| half_toward_zero(value).to_bits().into()),
        32 => single().map(|value| value.to_bits().into()),
        64 => text.parse().ok().filter(|value: &f64| value.is_finite()).map(f64::to_bits),
        _ => None,
    })
}
