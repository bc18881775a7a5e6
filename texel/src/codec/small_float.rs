//! Floats with a five-bit exponent: halves, the unsigned 10- and 11-bit ones, and three that share an exponent.

use softlane_ir::{Builder, Conversion, Type, Value};

const BIAS: u32 = 15;
const F32_BIAS: u32 = 127;
const F32_MANTISSA: u32 = 23;
const SHARED_MANTISSA: u32 = 9;

/// Reads the low 16 bits.
pub(super) fn from_half(b: &Builder, bits: Value) -> Value {
    b.convert(Conversion::HalfToFloat, bits, Type::F32)
}

/// Rounds to the nearest finite value. Negative numbers give zero; infinity and NaN are kept.
pub(super) fn to_unsigned(b: &Builder, value: Value, mantissa: u32) -> Value {
    let (infinity, dropped) = (31u32 << mantissa, F32_MANTISSA - mantissa);
    let positive = b.max(value, 0.0);
    let rebiased = b.sub(b.bitcast(positive, Type::I32), ((F32_BIAS - BIAS) << F32_MANTISSA) - (1 << (dropped - 1)));
    let normal = b.min(b.shr(rebiased, dropped), infinity - 1);
    let denormal = b.round_to_int(b.mul(positive, (1u32 << (BIAS - 1 + mantissa)) as f32));
    let finite = b.select(b.lt(positive, 1.0 / (1 << (BIAS - 1)) as f32), denormal, normal);
    b.select(b.lt(value, f32::INFINITY), finite, b.select(b.eq(value, value), infinity, infinity | 1 << (mantissa - 1)))
}

/// What one step of a mantissa is worth in a word with a shared exponent.
pub(super) fn shared_scale(b: &Builder, word: Value) -> Value {
    power_of_two(b, b.sub(b.shr(word, 3 * SHARED_MANTISSA), BIAS + SHARED_MANTISSA))
}

pub(super) fn to_shared_exponent(b: &Builder, color: [Value; 3]) -> Value {
    const LARGEST: f32 = 511.0 * 128.0;
    let color = color.map(|channel| b.clamp(channel, 0.0, LARGEST));
    let brightest = b.max(b.max(color[0], color[1]), color[2]);
    // Adding half a step carries into the exponent exactly when the mantissa would round up to 512.
    let rounded = b.add(b.bitcast(brightest, Type::I32), 1 << (F32_MANTISSA - SHARED_MANTISSA));
    let exponent = b.max(b.sub(b.shr(rounded, F32_MANTISSA), F32_BIAS - BIAS - 1), 0);
    let scale = power_of_two(b, b.sub(BIAS + SHARED_MANTISSA, exponent));
    let mantissas = color.map(|channel| b.to_int(b.fma(channel, scale, 0.5)));
    mantissas.into_iter().rfold(exponent, |word, mantissa| b.or(b.shl(word, SHARED_MANTISSA), mantissa))
}

fn power_of_two(b: &Builder, exponent: Value) -> Value {
    b.bitcast(b.shl(b.add(exponent, F32_BIAS), F32_MANTISSA), Type::F32)
}
