//! One number, between its bits and JSON.

use half::f16;
use serde_json::{Number, Value};
use softlane_shader::{Scalar, ScalarKind};

/// The bits of `value`, if the type can hold it. Floats are rounded, but do not overflow.
pub fn encode(scalar: Scalar, value: &Value) -> Option<u64> {
    if scalar.kind == ScalarKind::Float {
        let special = || value.as_str()?.parse().ok().filter(|number: &f64| !number.is_finite());
        let number = value.as_f64().or_else(special)?;
        let (bits, is_finite) = match scalar.bits {
            16 => (f16::from_f64(number).to_bits().into(), f16::from_f64(number).is_finite()),
            32 => ((number as f32).to_bits().into(), (number as f32).is_finite()),
            _ => (number.to_bits(), number.is_finite()),
        };
        return (is_finite == number.is_finite()).then_some(bits);
    }
    // GLSL stores a `bool` in a block as a `uint`.
    let whole = || value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i128);
    let integer = value.as_bool().map(i128::from).or_else(|| value.as_number()?.as_i128()).or_else(whole)?;
    let lowest = if scalar.kind == ScalarKind::Signed { -1 << (scalar.bits - 1) } else { 0 };
    (lowest..lowest + (1 << scalar.bits)).contains(&integer).then_some(integer as u64)
}

/// `bytes` are those of the scalar alone, in little-endian order.
pub fn decode(scalar: Scalar, bytes: &[u8]) -> Value {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - scalar.bits;
    match (scalar.kind, scalar.bits) {
        (ScalarKind::Bool, _) => (bits != 0).into(),
        (ScalarKind::Unsigned, _) => bits.into(),
        (ScalarKind::Signed, _) => ((bits << unused) as i64 >> unused).into(),
        (ScalarKind::Float, 16) => short_float(f16::from_bits(bits as u16).to_f32()),
        (ScalarKind::Float, 32) => short_float(f32::from_bits(bits as u32)),
        (ScalarKind::Float, _) => float(f64::from_bits(bits)),
    }
}

/// 0.1 rather than 0.10000000149011612, wherever that reads back as the same bits.
fn short_float(number: f32) -> Value {
    let short = format!("{number:e}").parse().ok().filter(|&short: &f64| short as f32 == number);
    float(short.unwrap_or(number.into()))
}

/// JSON has no numbers that are not finite, so those are strings.
pub fn float(number: f64) -> Value {
    Number::from_f64(number).map_or_else(|| number.to_string().replace("inf", "Infinity").into(), Value::Number)
}
