//! From a fragment's colour and the stored texel to the new texel: blending, logic operations and the write mask.

use std::mem::offset_of;

use softlane_ir::{Builder, Type, Value};
use softlane_texel::{Format, Numeric, Words, decode, encode};

use super::Param;
use crate::{BlendEquation, BlendFactor, BlendOp, ColorTarget, Dynamic, LogicOp};

type Color = [Value; 4];

/// `sources` are the bits of the shader's output for this target, and of its second one.
pub fn merge(b: &Builder, target: ColorTarget, logic_op: Option<LogicOp>, sources: [Color; 2], old: &[Value]) -> Words {
    let format = target.format;
    let new = match (logic_op, target.blend) {
        (Some(op), _) if !format.is_float() && format.numeric() != Numeric::Srgb => {
            encode(b, format, sources[0]).iter().zip(old).map(|(&new, &old)| logic(b, op, new, old)).collect()
        }
        (None, Some(blend)) if !format.is_integer() => {
            let constant = Param::Dynamic.fields(b, Type::F32, offset_of!(Dynamic, blend_constants));
            let [source, second, constant] = [sources[0], sources[1], constant].map(|it| in_range(b, format, it));
            let terms = Terms { source, second, constant, destination: decode(b, format, old) };
            encode(b, format, [0, 1, 2, 3].map(|i| terms.blend(b, if i < 3 { blend.color } else { blend.alpha }, i)))
        }
        _ => encode(b, format, sources[0]),
    };
    let (written, all) = (format.channel_bits(target.write_mask), format.channel_bits(0xf));
    let masked = |word: usize| match written[word] {
        bits if bits == all[word] => new[word],
        bits => b.or(b.and(new[word], bits), b.and(old[word], !bits)),
    };
    (0..new.len()).map(masked).collect()
}

fn logic(b: &Builder, op: LogicOp, source: Value, destination: Value) -> Value {
    let literal = |value, is_inverted| if is_inverted { b.not(value) } else { value };
    let rows = (0..4).filter(|row| op as u32 >> row & 1 != 0);
    let terms = rows.map(|row| b.and(literal(source, row & 2 != 0), literal(destination, row & 1 != 0)));
    terms.fold(b.value(0), |sum, term| b.or(sum, term))
}

/// Fixed-point targets clamp what goes into the equation.
fn in_range(b: &Builder, format: Format, color: Color) -> Color {
    color.map(|bits| match (format.numeric(), b.bitcast(bits, Type::F32)) {
        (Numeric::Unorm | Numeric::Srgb, value) => b.clamp(value, 0.0, 1.0),
        (Numeric::Snorm, value) => b.clamp(value, -1.0, 1.0),
        (_, value) => value,
    })
}

struct Terms {
    source: Color,
    second: Color,
    constant: Color,
    destination: Color,
}

impl Terms {
    fn blend(&self, b: &Builder, equation: BlendEquation, channel: usize) -> Value {
        let (source, destination) = (self.source[channel], self.destination[channel]);
        let (from_source, from_destination) = ((source, equation.source), (destination, equation.destination));
        let product = |(value, factor)| match factor {
            BlendFactor::Zero => b.value(0.0),
            BlendFactor::One => value,
            _ => b.mul(value, self.factor(b, factor, channel)),
        };
        let added_to = |(value, factor), other| match factor {
            BlendFactor::Zero => other,
            BlendFactor::One => b.add(value, other),
            _ => b.fma(value, self.factor(b, factor, channel), other),
        };
        match equation.op {
            BlendOp::Add => added_to(from_source, product(from_destination)),
            BlendOp::Subtract => b.sub(product(from_source), product(from_destination)),
            BlendOp::ReverseSubtract => b.sub(product(from_destination), product(from_source)),
            BlendOp::Min => b.min(source, destination),
            BlendOp::Max => b.max(source, destination),
        }
    }

    fn factor(&self, b: &Builder, factor: BlendFactor, channel: usize) -> Value {
        use BlendFactor::*;
        let value = match factor {
            Zero | One => b.value(0.0),
            SrcColor | OneMinusSrcColor => self.source[channel],
            SrcAlpha | OneMinusSrcAlpha => self.source[3],
            DstColor | OneMinusDstColor => self.destination[channel],
            DstAlpha | OneMinusDstAlpha => self.destination[3],
            ConstantColor | OneMinusConstantColor => self.constant[channel],
            ConstantAlpha | OneMinusConstantAlpha => self.constant[3],
            Src1Color | OneMinusSrc1Color => self.second[channel],
            Src1Alpha | OneMinusSrc1Alpha => self.second[3],
            SrcAlphaSaturate if channel == 3 => b.value(1.0),
            SrcAlphaSaturate => b.min(self.source[3], b.sub(1.0, self.destination[3])),
        };
        match factor {
            One
            | OneMinusSrcColor
            | OneMinusSrcAlpha
            | OneMinusDstColor
            | OneMinusDstAlpha
            | OneMinusConstantColor
            | OneMinusConstantAlpha
            | OneMinusSrc1Color
            | OneMinusSrc1Alpha => b.sub(1.0, value),
            _ => value,
        }
    }
}
