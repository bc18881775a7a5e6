//! One number, between its bits, Rust and JSON.

use std::fmt;

use half::f16;
use serde_json::Value;
use softlane_shader::{Scalar, ScalarKind};

/// A number on its way to or from a shader.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// A whole number, or a Boolean as 0 or 1.
    Integer(i128),
    /// Any other.
    Float(f64),
}

impl Number {
    /// Reads the little-endian scalar at the start of `bytes`.
    pub(crate) fn read(ty: Scalar, bytes: &[u8]) -> Self {
        let bits = bytes[..ty.bytes() as usize].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - ty.bits;
        match (ty.kind, ty.bits) {
            (ScalarKind::Bool, _) => Self::Integer((bits != 0).into()),
            (ScalarKind::Unsigned, _) => Self::Integer(bits.into()),
            (ScalarKind::Signed, _) => Self::Integer(((bits << unused) as i64 >> unused).into()),
            (ScalarKind::Float, 16) => Self::Float(f16::from_bits(bits as u16).into()),
            (ScalarKind::Float, 32) => Self::Float(f32::from_bits(bits as u32).into()),
            (ScalarKind::Float, _) => Self::Float(f64::from_bits(bits)),
        }
    }

    /// Writes it at the start of `bytes`, if the type can hold it. Floats are rounded, but do not overflow.
    pub(crate) fn write(self, ty: Scalar, bytes: &mut [u8]) -> Option<()> {
        let bits = if ty.kind == ScalarKind::Float { self.float_bits(ty.bits) } else { self.integer_bits(ty) };
        let size = ty.bytes() as usize;
        bytes[..size].copy_from_slice(&bits?.to_le_bytes()[..size]);
        Some(())
    }

    fn float_bits(self, width: u32) -> Option<u64> {
        let number = match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
        };
        let (bits, is_finite) = match width {
            16 => (f16::from_f64(number).to_bits().into(), f16::from_f64(number).is_finite()),
            32 => ((number as f32).to_bits().into(), (number as f32).is_finite()),
            _ => (number.to_bits(), number.is_finite()),
        };
        (is_finite == number.is_finite()).then_some(bits)
    }

    fn integer_bits(self, ty: Scalar) -> Option<u64> {
        let number = match self {
            Self::Integer(number) => number,
            Self::Float(number) => (number.fract() == 0.0).then_some(number as i128)?,
        };
        let lowest = if ty.kind == ScalarKind::Signed { -1 << (ty.bits - 1) } else { 0 };
        (lowest..lowest + (1 << ty.bits)).contains(&number).then_some(number as u64)
    }

    /// GLSL stores a `bool` in a block as a `uint`, so any number may be given as a Boolean.
    pub(crate) fn from_json(value: &Value) -> Option<Self> {
        match value {
            Value::Bool(value) => Some(Self::Integer((*value).into())),
            Value::Number(number) => number.as_i128().map(Self::Integer).or(number.as_f64().map(Self::Float)),
            Value::String(text) => text.parse().ok().filter(|number: &f64| !number.is_finite()).map(Self::Float),
            _ => None,
        }
    }

    /// The JSON for a number that was read from a `ty`.
    pub(crate) fn json(self, ty: Scalar) -> Value {
        match self {
            Self::Integer(number) if ty.kind == ScalarKind::Bool => (number != 0).into(),
            Self::Integer(number) => serde_json::Number::from_i128(number).into(),
            Self::Float(number) if !number.is_finite() => number.to_string().replace("inf", "Infinity").into(),
            Self::Float(number) if ty.bits == 64 => number.into(),
            // 0.1 rather than 0.10000000149011612, wherever that reads back as the same bits.
            Self::Float(number) => {
                let short = format!("{:e}", number as f32).parse().ok();
                short.filter(|&short: &f64| short as f32 == number as f32).unwrap_or(number).into()
            }
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(number) => write!(f, "{number}"),
            Self::Float(number) => write!(f, "{number:?}"),
        }
    }
}
