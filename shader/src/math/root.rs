//! The inverse square root, of `F32` or `F64`.

use softlane_ir::{Builder, Type, Value};

use super::{bits, from_bits};

/// Exact for powers of four. A negative number, for which the result is undefined, counts as zero.
pub fn inverse_sqrt(b: &Builder, x: Value) -> Value {
    b.select(b.le(x, 0.0), f32::INFINITY, b.select(b.eq(x, f32::INFINITY), 0.0, inverse_sqrt_unguarded(b, x)))
}

/// As [`inverse_sqrt`] for positive, finite numbers, which is all that normalising a vector needs.
pub fn inverse_sqrt_unguarded(b: &Builder, x: Value) -> Value {
    if b.ty(x) == Type::F64 {
        return b.div(1.0, b.sqrt(x));
    }
    // This keeps off the divider, which a root and a quotient would hold for longer than these take.
    // Halving the exponent is right to 3.5%, a parabola corrects that to 3e-5, and Newton's step to the last place.
    let guess = from_bits(b, b.sub(0x5f37_5a86, b.shr(bits(b, x), 1)));
    let near = b.mul(guess, b.polynomial(b.mul(b.mul(x, guess), guess), &[1.8765988, -1.2521011, 0.37550244]));
    b.fma(b.mul(near, -0.5), b.fma(b.mul(x, near), near, -1.0), near)
}
