//! Numbers as scripts write them, and the scalar types that hold them.

use std::fmt;

use half::f16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Int(i128),
    Float(f64),
}

impl Number {
    /// Reads a decimal or hexadecimal integer or float.
    pub fn parse(text: &str) -> Option<Self> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let integer = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        match integer {
            Ok(magnitude) => Some(Self::Int(sign * i128::from(magnitude))),
            Err(_) => text.parse().ok().or(hex_float_bits(text, 64).map(f64::from_bits)).map(Self::Float),
        }
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub fn to_i128(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::Float(value) => value as i128,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Int(value) => write!(f, "{value}"),
            // The short spelling of a 32-bit float is the one that the script's author wrote.
            Self::Float(value) if f64::from(value as f32) == value => write!(f, "{:?}", value as f32),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Uint,
    Sint,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    pub bits: u32,
}

impl Scalar {
    pub const fn new(kind: Kind, bits: u32) -> Self {
        Self { kind, bits }
    }

    pub fn size(self) -> usize {
        self.bits as usize / 8
    }

    /// The bits of `number` in this type. Integers wrap and floats round to nearest.
    pub fn encode(self, number: Number) -> u64 {
        match (self.kind, self.bits) {
            (Kind::Float, 16) => f16::from_f64(number.to_f64()).to_bits().into(),
            (Kind::Float, 32) => (number.to_f64() as f32).to_bits().into(),
            (Kind::Float, _) => number.to_f64().to_bits(),
            _ => number.to_i128() as u64 & (u64::MAX >> (64 - self.bits)),
        }
    }

    pub fn decode(self, bits: u64) -> Number {
        let unused = 64 - self.bits;
        match (self.kind, self.bits) {
            (Kind::Uint, _) => Number::Int((bits << unused >> unused).into()),
            (Kind::Sint, _) => Number::Int(((bits << unused) as i64 >> unused).into()),
            (Kind::Float, 16) => Number::Float(f16::from_bits(bits as u16).to_f64()),
            (Kind::Float, 32) => Number::Float(f32::from_bits(bits as u32).into()),
            (Kind::Float, _) => Number::Float(f64::from_bits(bits)),
        }
    }

    /// The value that this type holds for `number`.
    pub fn cast(self, number: Number) -> Number {
        self.decode(self.encode(number))
    }

    /// Reads the scalar at the start of `bytes`.
    pub fn read(self, bytes: &[u8]) -> Number {
        let mut word = [0; 8];
        word[..self.size()].copy_from_slice(&bytes[..self.size()]);
        self.decode(u64::from_le_bytes(word))
    }
}

/// Narrows as Amber and `spirv-as` do.
pub fn half_toward_zero(value: f32) -> f16 {
    let nearest = f16::from_f32(value);
    if nearest.to_f32().abs() > value.abs() { f16::from_bits(nearest.to_bits() - 1) } else { nearest }
}

/// The bits of a literal such as `-0x1.8p+3` as a float of `width` bits. One more than the largest exponent spells
/// infinities and NaNs, as in SPIR-V assembly.
pub fn hex_float_bits(text: &str, width: u32) -> Option<u64> {
    let (fraction_bits, bias): (i64, i64) = match width {
        16 => (10, 15),
        32 => (23, 127),
        _ => (52, 1023),
    };
    let text = text.to_ascii_lowercase();
    let sign = u64::from(text.starts_with('-')) << (width - 1);
    let (digits, exponent) = text.trim_start_matches(['-', '+']).strip_prefix("0x")?.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let Some(top) = significand.checked_ilog2() else { return Some(sign) };
    let biased = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64 + i64::from(top) + bias;
    if biased > 2 * bias + 1 {
        return None;
    }
    let shift = 127 - fraction_bits + (1 - biased).max(0);
    let kept = (significand << (127 - top)).checked_shr(shift.min(128) as u32).unwrap_or(0) as u64;
    Some(sign | (biased.max(0) as u64) << fraction_bits | kept & ((1 << fraction_bits) - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_keep_their_kind() {
        assert_eq!(Number::parse("-0x10"), Some(Number::Int(-16)));
        assert_eq!(Number::parse("18446744073709551615"), Some(Number::Int(u64::MAX.into())));
        assert_eq!(Number::parse("-.5e1"), Some(Number::Float(-5.0)));
        assert_eq!(Number::parse("0x1.8p1"), Some(Number::Float(3.0)));
        assert_eq!(Number::parse("1.0f"), None);
    }

    #[test]
    fn integers_wrap_to_their_type() {
        assert_eq!(Scalar::new(Kind::Sint, 8).cast(Number::Int(200)), Number::Int(-56));
        assert_eq!(Scalar::new(Kind::Uint, 16).cast(Number::Int(-1)), Number::Int(65535));
    }
}
