//! Powers and logarithms.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use softlane_ir::{Builder, Value};

use super::{ROUNDER, bits, from_bits, limit};

/// Exact for whole numbers.
pub fn exp2(b: &Builder, x: Value) -> Value {
    // The exponent fields of the two limits are those of zero and infinity.
    let x = limit(b, x, -127.0, 128.0);
    let whole = b.floor(x);
    let scale = from_bits(b, b.shl(bits(b, b.add(whole, ROUNDER + 127.0)), 23));
    let curve = [1.0, 0.6931513, 0.24016458, 0.055799585, 0.009017374, 0.0018670034];
    b.mul(b.polynomial(b.sub(x, whole), &curve), scale)
}

pub fn exp(b: &Builder, x: Value) -> Value {
    exp2(b, b.mul(x, LOG2_E))
}

/// Exact for powers of two.
pub fn log2(b: &Builder, x: Value) -> Value {
    // The second operand wins only if it is infinite or a NaN.
    let positive = b.max(log2_of_normal(b, x), b.sub(x, f32::MAX));
    b.select(b.lt(x, 0.0), f32::NAN, b.select(b.eq(x, 0.0), f32::NEG_INFINITY, positive))
}

pub fn log(b: &Builder, x: Value) -> Value {
    b.mul(log2(b, x), LN_2)
}

/// A negative base, for which the result is undefined, counts as zero unless the exponent is a whole constant.
pub fn pow(b: &Builder, x: Value, y: Value) -> Value {
    if let Some(power) = b.as_constant(y).and_then(|y| constant_power(b, x, f32::from_bits(y as u32))) {
        return power;
    }
    // A finite logarithm of zero makes `pow(0, 0)` one.
    exp2(b, b.mul(b.select(b.gt(x, 0.0), log2_of_normal(b, x), f32::MIN), y))
}

/// By squaring, for the exponents where that is cheaper.
fn constant_power(b: &Builder, x: Value, exponent: f32) -> Option<Value> {
    if exponent.abs() > 1024.0 || (2.0 * exponent).fract() != 0.0 {
        return None;
    }
    let whole = exponent.abs() as u32;
    let root = (exponent.fract() != 0.0).then(|| b.sqrt(b.max(x, 0.0)));
    let squares = (0..u32::BITS - whole.leading_zeros()).scan(x, |square, bit| {
        *square = if bit == 0 { x } else { b.mul(*square, *square) };
        Some((whole >> bit & 1 != 0).then_some(*square))
    });
    let power = squares.flatten().chain(root).reduce(|x, y| b.mul(x, y)).unwrap_or_else(|| b.value(1.0));
    Some(if exponent < 0.0 { b.div(1.0, power) } else { power })
}

fn log2_of_normal(b: &Builder, x: Value) -> Value {
    // Splits `x` into a power of two and a factor from √½ to √2.
    let centred = b.sub(bits(b, x), FRAC_1_SQRT_2.to_bits());
    let factor = from_bits(b, b.add(b.and(centred, 0x007f_ffff), FRAC_1_SQRT_2.to_bits()));
    let excess = b.sub(factor, 1.0);
    let curve = [1.4426949, -0.7213566, 0.4809331, -0.3601019, 0.28681156, -0.2500166, 0.23631704, -0.14529046];
    b.fma(b.polynomial(excess, &curve), excess, b.to_float(b.shr_signed(centred, 23)))
}
