//! Linear filtering of 8-bit normalised formats in fixed point. One word holds a channel of two neighbouring texels, so
//! that one instruction weighs and adds both, and a channel that the shader ignores costs nothing.

use softlane_ir::{Builder, Value, ZERO_BYTE};

use super::Color;
use super::footprint::{Footprint, Taps};
use crate::codec::{Words, srgb};
use crate::{Format, Numeric};

/// The fraction bits of a position in texels. A weight is the low byte of such a position.
pub(super) const SUBTEXEL_BITS: u32 = 8;

/// What the weights of a footprint add up to.
const WHOLE: u32 = 1 << 14;

pub(super) fn suits(format: Format) -> bool {
    matches!(format.numeric(), Numeric::Unorm | Numeric::Srgb)
        && format.channels().iter().flatten().all(|channel| channel.bits == 8)
}

/// Filters along the first two axes, which leaves a colour for each slice. [`finish`] scales them.
pub(super) fn filter(b: &Builder, format: Format, footprint: &Footprint) -> Taps<Color> {
    const STEP: u32 = WHOLE >> SUBTEXEL_BITS;
    let right = b.bytes(footprint.weights[0], [0, ZERO_BYTE, 0, ZERO_BYTE]);
    let mut weights = Taps::from_elem(b.pair_add(b.pair_mul(right, (STEP << 16) + 0x1_0000 - STEP), WHOLE), 1);
    if let Some(&down) = footprint.weights.get(1) {
        let lower = b.pair_mul_high_unsigned(weights[0], b.bytes(down, [ZERO_BYTE, 0, ZERO_BYTE, 0]));
        weights = Taps::from_slice(&[b.pair_sub(weights[0], lower), lower]);
    }
    let filter_channel = |texels: &[Words], index: usize| {
        let Some(channel) = format.channels()[index] else { return b.value(if index == 3 { 1.0 } else { 0.0 }) };
        let rows = texels.chunks(2).zip(&weights).map(|(row, &weights)| {
            let (word, [left, right]) = side_by_side(b, [row[0][0], row[1][0]], channel.shift / 8);
            let values = match is_srgb(format, index) {
                true => srgb::decode_pair(b, b.bytes(word, [left, left, right, right])),
                false => b.bytes(word, [left, ZERO_BYTE, right, ZERO_BYTE]),
            };
            b.pair_dot(values, weights)
        });
        b.to_float(rows.reduce(|upper, lower| b.add(upper, lower)).expect("a footprint has a row"))
    };
    let slices = footprint.texels.chunks(2 * weights.len());
    slices.map(|texels| std::array::from_fn(|index| filter_channel(texels, index))).collect()
}

/// A weight as a float from 0 to 1.
pub(super) fn fraction(b: &Builder, weight: Value) -> Value {
    b.mul(b.to_float(b.and(weight, (1 << SUBTEXEL_BITS) - 1)), 1.0 / (1 << SUBTEXEL_BITS) as f32)
}

pub(super) fn finish(b: &Builder, format: Format, color: Color) -> Color {
    std::array::from_fn(|index| {
        let one = WHOLE * if is_srgb(format, index) { srgb::PAIR_ONE } else { 255 };
        if format.channels()[index].is_some() { b.mul(color[index], 1.0 / one as f32) } else { color[index] }
    })
}

fn is_srgb(format: Format, channel: usize) -> bool {
    format.numeric() == Numeric::Srgb && channel < 3
}

/// A word that holds one byte of both texels, and where the two are in it. The texels trade halves.
fn side_by_side(b: &Builder, [left, right]: [Value; 2], byte: u32) -> (Value, [u8; 2]) {
    let turned = b.bytes(right, [2, 3, 0, 1]);
    let trade = b.and(b.xor(left, turned), 0xffff_0000u32);
    (b.xor(if byte < 2 { left } else { turned }, trade), [byte as u8, byte as u8 ^ 2])
}
