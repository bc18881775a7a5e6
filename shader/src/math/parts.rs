//! Between a float, `F32` or `F64`, and its significand and `I32` exponent.

use softlane_ir::{Builder, Type, Value};

/// How a float type lays out its bits.
struct Encoding {
    integer: Type,
    fraction_bits: i32,
    bias: i32,
}

impl Encoding {
    fn of(ty: Type) -> Self {
        match ty {
            Type::F64 => Self { integer: Type::I64, fraction_bits: 52, bias: 1023 },
            _ => Self { integer: Type::I32, fraction_bits: 23, bias: 127 },
        }
    }
}

pub fn ldexp(b: &Builder, x: Value, exponent: Value) -> Value {
    let ty = b.ty(x);
    let Encoding { integer, fraction_bits, bias } = Encoding::of(ty);
    let power_of_two = |exponent: Value| {
        let field = b.add(exponent, bias);
        b.bitcast(b.shl(if integer == Type::I64 { b.zero_extend(field) } else { field }, fraction_bits), ty)
    };
    // One factor could not reach from the smallest float to the largest.
    let exponent = b.clamp(exponent, -2 * bias, 2 * bias);
    let half = b.shr_signed(exponent, 1);
    b.mul(b.mul(x, power_of_two(half)), power_of_two(b.sub(exponent, half)))
}

/// A significand whose size is in `[0.5, 1)`, and the exponent. Zero, infinity and NaN give themselves and zero.
pub fn frexp(b: &Builder, x: Value) -> (Value, Value) {
    let ty = b.ty(x);
    let Encoding { integer, fraction_bits, bias } = Encoding::of(ty);
    let bits = b.bitcast(x, integer);
    let exponent = b.sub(b.and(b.shr(bits, fraction_bits), 2 * bias + 1), bias - 1);
    let significand = b.bitcast(b.sub(bits, b.shl(exponent, fraction_bits)), ty);
    let exponent = if integer == Type::I64 { b.narrow(exponent) } else { exponent };
    let is_normal = b.lt_unsigned(b.add(exponent, bias - 2), 2 * bias);
    // The product flushes a denormal.
    (b.select(is_normal, significand, b.mul(x, 1.0)), b.select(is_normal, exponent, 0))
}
