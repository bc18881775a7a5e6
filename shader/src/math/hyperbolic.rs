//! The hyperbolic functions. Near zero, where the exponential forms cancel, the odd ones use their series.

use std::f32::consts::LOG2_E;

use softlane_ir::{Builder, Value};

use super::{exp2, log, odd_series, times_sign};

pub fn sinh(b: &Builder, x: Value) -> Value {
    let half = half_exp(b, b.abs(x));
    odd(b, x, &[1.0 / 6.0, 1.0 / 120.0], b.sub(half, b.div(0.25, half)))
}

pub fn cosh(b: &Builder, x: Value) -> Value {
    let half = half_exp(b, b.abs(x));
    b.add(half, b.div(0.25, half))
}

pub fn tanh(b: &Builder, x: Value) -> Value {
    let growth = exp2(b, b.mul(b.abs(x), 2.0 * LOG2_E));
    odd(b, x, &[-1.0 / 3.0, 2.0 / 15.0], b.sub(1.0, b.div(2.0, b.add(growth, 1.0))))
}

pub fn asinh(b: &Builder, x: Value) -> Value {
    let size = b.abs(x);
    // The bound takes over where the square overflows.
    let root = b.min(b.add(size, 1.0), b.sqrt(b.fma(x, x, 1.0)));
    odd(b, x, &[-1.0 / 6.0, 3.0 / 40.0], log(b, b.add(size, root)))
}

pub fn acosh(b: &Builder, x: Value) -> Value {
    log(b, b.add(x, b.min(x, b.sqrt(b.fma(x, x, -1.0)))))
}

pub fn atanh(b: &Builder, x: Value) -> Value {
    let size = b.abs(x);
    odd(b, x, &[1.0 / 3.0, 1.0 / 5.0], b.mul(log(b, b.div(b.add(size, 1.0), b.sub(1.0, size))), 0.5))
}

/// `exp(x) / 2`, which stays finite a little longer than `exp(x)`.
fn half_exp(b: &Builder, x: Value) -> Value {
    exp2(b, b.fma(x, LOG2_E, -1.0))
}

/// An odd function, from its series and from its value at `|x|`.
fn odd(b: &Builder, x: Value, series: &[f32], of_size: Value) -> Value {
    b.select(b.lt(b.abs(x), 0.1), odd_series(b, x, series), times_sign(b, of_size, x))
}
