//! The circular functions and their inverses.

use std::f32::consts::{FRAC_1_PI, FRAC_PI_2, PI};

use softlane_ir::{Builder, Value};

use super::{ROUNDER, bits, from_bits, limit, odd_series, times_sign};

/// Never outside `[-1, 1]`, even for angles whose spacing exceeds a turn.
pub fn sin(b: &Builder, x: Value) -> Value {
    let angle = Angle::reduce(b, x);
    angle.turn(b, limit(b, angle.sin(b), -1.0, 1.0))
}

/// Never outside `[-1, 1]`.
pub fn cos(b: &Builder, x: Value) -> Value {
    let angle = Angle::reduce(b, x);
    angle.turn(b, angle.cos(b))
}

pub fn tan(b: &Builder, x: Value) -> Value {
    let angle = Angle::reduce(b, x);
    b.div(angle.sin(b), angle.cos(b))
}

/// Whole half turns, and a rest of at most a quarter turn.
struct Angle {
    /// With [`ROUNDER`] added.
    half_turns: Value,
    rest: Value,
}

impl Angle {
    fn reduce(b: &Builder, x: Value) -> Self {
        const PI_EXCESS: f32 = (PI as f64 - std::f64::consts::PI) as f32;
        let half_turns = b.fma(x, FRAC_1_PI, ROUNDER);
        let count = b.sub(half_turns, ROUNDER);
        Self { half_turns, rest: b.fma(count, PI_EXCESS, b.fma(count, -PI, x)) }
    }

    fn sin(&self, b: &Builder) -> Value {
        odd_series(b, self.rest, &[-0.1666666, 0.008333069, -0.00019809777, 2.6060957e-6])
    }

    fn cos(&self, b: &Builder) -> Value {
        // Only a huge angle leaves a rest that meets the bound.
        let square = b.min(4.0, b.mul(self.rest, self.rest));
        b.polynomial(square, &[1.0, -0.4999993, 0.041663963, -0.0013855709, 2.3189034e-5])
    }

    /// Negates `x` once for each half turn.
    fn turn(&self, b: &Builder, x: Value) -> Value {
        from_bits(b, b.xor(bits(b, x), b.shl(bits(b, self.half_turns), 31)))
    }
}

pub fn asin(b: &Builder, x: Value) -> Value {
    let near_zero = odd_series(b, x, &[0.1666558, 0.07540547, 0.040033817, 0.04995572]);
    let size = b.abs(x);
    b.select(b.le(size, 0.5), near_zero, times_sign(b, b.sub(FRAC_PI_2, acos_of_positive(b, size)), x))
}

pub fn acos(b: &Builder, x: Value) -> Value {
    let acute = acos_of_positive(b, b.abs(x));
    b.select(b.lt(x, 0.0), b.sub(PI, acute), acute)
}

fn acos_of_positive(b: &Builder, x: Value) -> Value {
    let curve = [FRAC_PI_2, -0.21459009, 0.08879652, -0.048948083, 0.027149294, -0.011349949, 0.0023597162];
    b.mul(b.sqrt(b.sub(1.0, x)), b.polynomial(x, &curve))
}

pub fn atan(b: &Builder, x: Value) -> Value {
    let size = b.abs(x);
    times_sign(b, acute_angle(b, b.min(size, b.div(1.0, size)), b.gt(size, 1.0)), x)
}

/// The origin, where the result is undefined, gives zero.
pub fn atan2(b: &Builder, y: Value, x: Value) -> Value {
    let (height, width) = (b.abs(y), b.abs(x));
    let longer = b.max(b.max(height, width), f32::MIN_POSITIVE);
    // Two infinities make a NaN, which the bound replaces.
    let acute = acute_angle(b, b.min(b.div(b.min(height, width), longer), 1.0), b.gt(height, width));
    times_sign(b, b.select(b.lt(x, 0.0), b.sub(PI, acute), acute), y)
}

/// The angle whose tangent, or where `steep` whose cotangent, is `slope`, from 0 to 1.
fn acute_angle(b: &Builder, slope: Value, steep: Value) -> Value {
    let curve = [-0.33332393, 0.19974229, -0.14041406, 0.09968672, -0.060205743, 0.024735773, -0.004822975];
    let shallow = odd_series(b, slope, &curve);
    b.select(steep, b.sub(FRAC_PI_2, shallow), shallow)
}
