//! The sRGB curve, between linear floats and encoded numbers from 0 to 255. Its power parts are minimax polynomials.

use softlane_ir::{Builder, Value};

/// The slope of the curve's straight part, in encoded steps.
const TOE_SLOPE: f32 = 12.92 * 255.0;

/// Within 1.3e-5, and exact at both ends.
pub(super) fn decode(b: &Builder, encoded: Value) -> Value {
    let curve = [8.932594e-4, 1.3246312e-4, 7.776837e-6, 4.4558107e-8, -1.1205057e-10, 2.409675e-13, -2.3724673e-16];
    b.select(b.lt(encoded, 10.5), b.mul(encoded, 1.0 / TOE_SLOPE), b.polynomial(encoded, &curve))
}

/// What [`decode_pair`] gives for one.
pub(crate) const PAIR_ONE: u32 = 255 << 7;

/// Decodes two 16-bit fractions at once, within 0.002 and half an encoded step, and exactly at both ends.
pub(crate) fn decode_pair(b: &Builder, encoded: Value) -> Value {
    let both = |coefficient: u32| b.value(coefficient * 0x1_0001);
    let times = |sum| b.pair_mul_high_unsigned(sum, encoded);
    // Horner's rule, with the signs arranged so that no step is negative.
    let tail = b.pair_sub(both(52918), times(b.pair_sub(both(48545), times(both(19034)))));
    times(b.pair_add(both(2157), times(b.pair_add(both(7079), times(tail)))))
}

/// Within a hundredth of an encoded step.
pub(super) fn encode(b: &Builder, linear: Value) -> Value {
    let curve = [-11.467422, 424.90616, -758.7543, 2545.9543, -6031.3525, 9194.699, -8547.219, 4392.969, -954.74506];
    let linear = b.clamp(linear, 0.0, 1.0);
    b.select(b.le(linear, 0.0031308), b.mul(linear, TOE_SLOPE), b.polynomial(b.sqrt(linear), &curve))
}
