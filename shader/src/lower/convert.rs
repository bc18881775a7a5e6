//! Conversions between scalar types, and reinterpretation of bits.

use rspirv::spirv::{Decoration, FPRoundingMode, Op};
use softlane_ir::{Builder, Conversion, Type, Value};

use super::Lowerer;
use super::item::Scalars;
use super::number::{HALF, bits_type, fit, from_bits, is_integer, lane_type, resize, resize_signed, signed, to_bits};
use crate::error::{Result, malformed};
use crate::module::Instruction;
use crate::{Scalar, ScalarKind};

impl Lowerer<'_> {
    pub fn convert(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, (from, [value])) = (self.b, self.operands(instruction)?);
        let to = self.program.scalar(instruction.result_type)?;
        if instruction.op == Op::Bitcast {
            return reinterpret(b, &value, from, to);
        }
        let rounding = self.program.decorations(instruction.result).get(Decoration::FPRoundingMode);
        let truncates = rounding == Some(FPRoundingMode::RTZ as u32) && to == HALF;
        let (ty, is_float) = (lane_type(to), |scalar: Scalar| scalar.kind == ScalarKind::Float);
        let convert = |x| {
            Some(match instruction.op {
                Op::ConvertFToS if is_float(from) && is_integer(to) => b.convert(Conversion::FloatToSigned, x, ty),
                Op::ConvertFToU if is_float(from) && is_integer(to) => float_to_unsigned(b, x, to),
                Op::ConvertSToF if is_integer(from) && is_float(to) => {
                    b.convert(Conversion::SignedToFloat, signed(b, from, x), ty)
                }
                Op::ConvertUToF if is_integer(from) && is_float(to) => {
                    // The signed conversion is the cheaper one.
                    let is_small = from.bits < 32 || from.bits == 32 && self.upper_bound(x) <= i32::MAX as u32;
                    b.convert(if is_small { Conversion::SignedToFloat } else { Conversion::UnsignedToFloat }, x, ty)
                }
                Op::UConvert | Op::ConvertPtrToU | Op::ConvertUToPtr if is_integer(from) && is_integer(to) => {
                    resize(b, x, ty)
                }
                Op::SConvert if is_integer(from) && is_integer(to) => resize_signed(b, from, x, ty),
                Op::FConvert if is_float(from) && is_float(to) => {
                    let x = if b.ty(x) == ty { x } else { b.convert(Conversion::FloatToFloat, x, ty) };
                    if truncates { truncate_to_half(b, x) } else { x }
                }
                Op::QuantizeToF16 if b.ty(x) == Type::F32 => {
                    let signed_zero = b.bitcast(b.and(b.bitcast(x, Type::I32), i32::MIN), Type::F32);
                    b.select(b.lt(b.abs(x), half::f16::MIN_POSITIVE.to_f32()), signed_zero, fit(b, HALF, x))
                }
                _ => return None,
            })
        };
        // Even a half holds every byte exactly.
        let fit = |x| if from.bits == 8 && is_float(to) { x } else { fit(b, to, x) };
        let converted = value.into_iter().map(|x| convert(x).map(fit)).collect::<Option<_>>();
        converted.ok_or_else(|| malformed!("the conversion does not fit its types"))
    }
}

fn float_to_unsigned(b: &Builder, x: Value, to: Scalar) -> Value {
    let ty = lane_type(to);
    let to_signed = |x| b.convert(Conversion::FloatToSigned, x, ty);
    let low = to_signed(x);
    if to.bits < 32 {
        return low;
    }
    // A value past the signed range gives just the top bit, and the rest comes from the value without that bit.
    let rest = to_signed(b.sub(x, (1u64 << (to.bits - 1)) as f32));
    b.or(low, b.and(rest, b.shr_signed(low, to.bits - 1)))
}

fn truncate_to_half(b: &Builder, x: Value) -> Value {
    let nearest = b.convert(Conversion::FloatToHalf, x, Type::I32);
    let overshoots = b.gt(b.abs(from_bits(b, HALF, nearest)), b.abs(x));
    from_bits(b, HALF, b.select(overshoots, b.sub(nearest, 1), nearest))
}

/// The same bits as other scalars. Earlier components hold the lower bits.
pub fn reinterpret(b: &Builder, value: &[Value], from: Scalar, to: Scalar) -> Result<Scalars> {
    if !(value.len() as u32 * from.bits).is_multiple_of(to.bits) {
        return Err(malformed!("the types differ in size"));
    }
    let (bits, ty): (Scalars, _) = (value.iter().map(|&x| to_bits(b, from, x)).collect(), bits_type(to));
    let bits: Scalars = if to.bits >= from.bits {
        let place = |(shift, &part): (u32, &Value)| b.shl(resize(b, part, ty), shift);
        let whole = |parts: &[Value]| {
            (0..).step_by(from.bits as usize).zip(parts).map(place).fold(b.zero(ty), |all, part| b.or(all, part))
        };
        bits.chunks((to.bits / from.bits) as usize).map(whole).collect()
    } else {
        let unsigned = Scalar { kind: ScalarKind::Unsigned, ..to };
        let part = |x: Value, shift: u32| fit(b, unsigned, resize(b, b.shr(x, shift), ty));
        bits.iter().flat_map(|&x| (0..from.bits).step_by(to.bits as usize).map(move |shift| part(x, shift))).collect()
    };
    Ok(bits.into_iter().map(|bits| from_bits(b, to, bits)).collect())
}
