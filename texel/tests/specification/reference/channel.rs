//! What a texel's bits stand for.

use softlane_texel::{Channel, Format, Numeric};

use super::Color;

pub fn decode(format: Format, texel: u128) -> Color {
    std::array::from_fn(|index| match format.channels()[index] {
        None => f64::from(index == 3),
        Some(channel) if format == Format::E5B9G9R9_UFLOAT_PACK32 => {
            f64::from(field(texel, channel)) * 2f64.powi((texel as u32 >> 27) as i32 - 15 - 9)
        }
        Some(channel) => value(numeric(format, index), channel.bits, field(texel, channel)),
    })
}

pub fn field(texel: u128, channel: Channel) -> u32 {
    (texel >> channel.shift) as u32 & (u32::MAX >> (32 - channel.bits))
}

pub fn numeric(format: Format, index: usize) -> Numeric {
    if format.numeric() == Numeric::Srgb && index == 3 { Numeric::Unorm } else { format.numeric() }
}

pub fn value(numeric: Numeric, bits: u32, field: u32) -> f64 {
    let (unsigned, signed) = (f64::from(field), f64::from((field << (32 - bits)) as i32 >> (32 - bits)));
    let largest = |bits: u32| 2f64.powi(bits as i32) - 1.0;
    match numeric {
        Numeric::Unorm => unsigned / largest(bits),
        Numeric::Snorm => (signed / largest(bits - 1)).max(-1.0),
        Numeric::Uscaled | Numeric::Uint => unsigned,
        Numeric::Sscaled | Numeric::Sint => signed,
        Numeric::Srgb => match unsigned / 255.0 {
            encoded @ ..=0.04045 => encoded / 12.92,
            encoded => ((encoded + 0.055) / 1.055).powf(2.4),
        },
        Numeric::Sfloat if bits == 32 => f32::from_bits(field).into(),
        Numeric::Sfloat => small_float(field & 0x7fff, 10).copysign(signed),
        Numeric::Ufloat => small_float(field, bits - 5),
    }
}

fn small_float(field: u32, mantissa_bits: u32) -> f64 {
    let fraction = f64::from(field % (1 << mantissa_bits)) / f64::from(1 << mantissa_bits);
    match field >> mantissa_bits {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
    }
}

pub fn shared_exponent(color: [f64; 3]) -> u32 {
    let color = color.map(|channel| channel.clamp(0.0, 511.0 / 512.0 * 65536.0));
    let largest = color.into_iter().fold(0.0, f64::max);
    let mantissa = |channel: f64, exponent: i32| (channel / 2f64.powi(exponent - 15 - 9) + 0.5) as u32;
    let exponent = if largest > 2f64.powi(-16) { largest.log2().floor() as i32 + 16 } else { 0 };
    let exponent = exponent + i32::from(mantissa(largest, exponent) == 512);
    color.into_iter().rfold(exponent as u32, |word, channel| word << 9 | mantissa(channel, exponent))
}
