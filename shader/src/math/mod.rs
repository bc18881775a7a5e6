//! The elementary functions of GLSL.std.450, as IR. They take `F32` unless they say otherwise.
//!
//! None branches, and none uses a hardware estimate, so each gives the same bits on every CPU. The polynomials are
//! minimax fits; `tests/math.rs` holds each function to its error bound.

mod exponential;
mod hyperbolic;
mod parts;

mod trigonometric;

use softlane_ir::{Builder, Type, Value};

pub use exponential::{exp, exp2, log, log2, pow};
pub use hyperbolic::{acosh, asinh, atanh, cosh, sinh, tanh};
pub use parts::{frexp, ldexp};

pub use trigonometric::{acos, asin, atan, atan2, cos, sin, tan};

/// Adding this to a small float rounds it to a whole number, which is then the low bits of the sum.
const ROUNDER: f32 = (3 << 22) as f32;

/// Of `F32` or `F64`. Two instructions on the divider beat the fifteen of Newton's method on the busy units.
pub fn inverse_sqrt(b: &Builder, x: Value) -> Value {
    b.div(1.0, b.sqrt(x))
}

fn bits(b: &Builder, x: Value) -> Value {
    b.bitcast(x, Type::I32)
}

fn from_bits(b: &Builder, bits: Value) -> Value {
    b.bitcast(bits, Type::F32)
}

/// `x`, negated where `source` has its sign bit set.
fn times_sign(b: &Builder, x: Value, source: Value) -> Value {
    from_bits(b, b.xor(bits(b, x), b.and(bits(b, source), i32::MIN)))
}

/// A clamp that keeps a NaN.
fn limit(b: &Builder, x: Value, low: f32, high: f32) -> Value {
    b.min(high, b.max(low, x))
}

/// `x + x³ P(x²)`
fn odd_series(b: &Builder, x: Value, coefficients: &[f32]) -> Value {
    let square = b.mul(x, x);
    b.fma(b.mul(x, square), b.polynomial(square, coefficients), x)
}
