//! The sRGB curve, between linear floats and encoded numbers from 0 to 255. Its power parts are minimax polynomials.

use softlane_ir::{Builder, Value};

/// The slope of the curve's straight part, in encoded steps.
const TOE_SLOPE: f32 = 12.92 * 255.0;

/// Within 1.3e-5, and exact at both ends.
pub(super) fn decode(b: &Builder, encoded: Value) -> Value {
    let curve = [8.932594e-4, 1.3246312e-4, 7.776837e-6, 4.4558107e-8, -1.1205057e-10, 2.409675e-13, -2.3724673e-16];
    decode_with(b, encoded, &curve)
}

/// Within a third of an encoded step, and exact at both ends.
pub(super) fn decode_roughly(b: &Builder, encoded: Value) -> Value {
    decode_with(b, encoded, &[1.6919128e-3, 4.447264e-5, 1.0281984e-5, 1.9201154e-8])
}

fn decode_with(b: &Builder, encoded: Value, curve: &[f32]) -> Value {
    b.select(b.lt(encoded, 10.5), b.mul(encoded, 1.0 / TOE_SLOPE), b.polynomial(encoded, curve))
}

/// Within a hundredth of an encoded step.
pub(super) fn encode(b: &Builder, linear: Value) -> Value {
    let curve = [-11.467422, 424.90616, -758.7543, 2545.9543, -6031.3525, 9194.699, -8547.219, 4392.969, -954.74506];
    let linear = b.clamp(linear, 0.0, 1.0);
    b.select(b.le(linear, 0.0031308), b.mul(linear, TOE_SLOPE), b.polynomial(b.sqrt(linear), &curve))
}
