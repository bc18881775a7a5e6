//! What each lane-wise operation means, bit for bit. The constant folder and the interpreter both call this.
//!
//! Float arithmetic reads denormal operands as zero and flushes denormal results to zero, keeping the sign. The sign
//! and payload of a computed NaN are not defined; [`crate::Builder::canonical_nan`] fixes them where they can be seen.

use half::f16;

use crate::{Binary, Condition, Conversion, Op, Type, Unary};

/// Evaluates a lane-wise `op` on zero-extended bits. `from` is the type of the last operand, `to` that of the result.
#[inline]
pub fn lanewise(op: Op, from: Type, to: Type, args: &[u64]) -> u64 {
    match op {
        Op::Unary(op) => unary(op, from, args[0]),
        Op::Binary(op) => binary(op, from, args[0], args[1]),
        Op::Compare(condition) => compare(condition, from, args[0], args[1]).into(),
        Op::Convert(conversion) => convert(conversion, from, to, args[0]),
        Op::Fma => fma(from, args[0], args[1], args[2]),
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        _ => unreachable!("{op:?} is not lane-wise"),
    }
}

/// A float operand, widened. Sums, products, quotients and roots of `f32`s round rightly by way of `f64`.
#[inline]
fn read(ty: Type, bits: u64) -> f64 {
    let (value, smallest) = match ty {
        Type::F32 => (f32::from_bits(bits as u32).into(), f32::MIN_POSITIVE.into()),
        _ => (f64::from_bits(bits), f64::MIN_POSITIVE),
    };
    if value.abs() < smallest { 0f64.copysign(value) } else { value }
}

/// A float result. It is flushed if it would be too small after rounding with an unlimited exponent.
#[inline]
fn write(ty: Type, value: f64) -> u64 {
    let zero = 0f64.copysign(value);
    match ty {
        Type::F32 if ((value * 4.0) as f32).abs() < f32::MIN_POSITIVE * 4.0 => (zero as f32).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ if value.is_subnormal() => zero.to_bits(),
        _ => value.to_bits(),
    }
}

#[inline]
pub fn unary(op: Unary, ty: Type, x: u64) -> u64 {
    let sign = 1 << (ty.bits() - 1);
    let float = |function: fn(f64) -> f64| write(ty, function(read(ty, x)));
    ty.all_ones()
        & match op {
            Unary::Not => !x,
            Unary::Neg if ty.is_float() => x ^ sign,
            Unary::Neg => x.wrapping_neg(),
            Unary::Abs if ty.is_float() => x & !sign,
            Unary::Abs => ty.sign_extend(x).unsigned_abs(),
            Unary::Sqrt => float(f64::sqrt),
            Unary::Floor => float(f64::floor),
            Unary::Ceil => float(f64::ceil),
            Unary::Trunc => float(f64::trunc),
            Unary::RoundEven => float(f64::round_ties_even),
            Unary::LeadingZeros => (x.leading_zeros() + ty.bits() - 64).into(),
            Unary::TrailingZeros => x.trailing_zeros().min(ty.bits()).into(),
            Unary::CountOnes => x.count_ones().into(),
            Unary::Bytes(selectors) => {
                let bytes = (x as u32).to_le_bytes();
                u32::from_le_bytes(selectors.map(|from| bytes.get(usize::from(from)).copied().unwrap_or(0))).into()
            }
        }
}

#[inline]
pub fn binary(op: Binary, ty: Type, x: u64, y: u64) -> u64 {
    if ty.is_float() {
        return write(ty, float_binary(op, read(ty, x), read(ty, y)));
    }
    let (signed_x, signed_y) = (ty.sign_extend(x), ty.sign_extend(y));
    let amount = y as u32 % ty.bits();
    let half = |bits: u64, shift: u32| i64::from((bits >> shift) as i16);
    let pairs = |function: fn(i64, i64) -> i64| {
        let [low, high] = [0, 16].map(|shift| u64::from(function(half(x, shift), half(y, shift)) as u16));
        low | high << 16
    };
    ty.all_ones()
        & match op {
            Binary::Add => x.wrapping_add(y),
            Binary::Sub => x.wrapping_sub(y),
            Binary::Mul => x.wrapping_mul(y),
            Binary::Div | Binary::DivUnsigned if y == 0 => 0,
            Binary::Div => signed_x.wrapping_div(signed_y) as u64,
            Binary::DivUnsigned => x / y,
            Binary::MulHigh => ((i128::from(signed_x) * i128::from(signed_y)) >> ty.bits()) as u64,
            Binary::MulHighUnsigned => ((u128::from(x) * u128::from(y)) >> ty.bits()) as u64,
            Binary::Min => signed_x.min(signed_y) as u64,
            Binary::Max => signed_x.max(signed_y) as u64,
            Binary::MinUnsigned => x.min(y),
            Binary::MaxUnsigned => x.max(y),
            Binary::And => x & y,
            Binary::Or => x | y,
            Binary::Xor => x ^ y,
            Binary::Shl => x << amount,
            Binary::ShrSigned => (signed_x >> amount) as u64,
            Binary::Shr => x >> amount,
            Binary::PairAdd => pairs(|x, y| x + y),
            Binary::PairSub => pairs(|x, y| x - y),
            Binary::PairMul => pairs(|x, y| x * y),
            Binary::PairMulHighUnsigned => pairs(|x, y| ((x & 0xffff) * (y & 0xffff)) >> 16),
            Binary::PairMulQ15 => pairs(|x, y| (x * y + 0x4000) >> 15),
            Binary::PairDot => (half(x, 0) * half(y, 0) + half(x, 16) * half(y, 16)) as u64,
        }
}

#[inline]
fn float_binary(op: Binary, x: f64, y: f64) -> f64 {
    match op {
        Binary::Add => x + y,
        Binary::Sub => x - y,
        Binary::Mul => x * y,
        Binary::Div => x / y,
        Binary::Min if x < y => x,
        Binary::Max if x > y => x,
        Binary::Min | Binary::Max => y,
        _ => unreachable!("{op:?} of floats"),
    }
}

#[inline]
pub fn fma(ty: Type, x: u64, y: u64, z: u64) -> u64 {
    let (x, y, z) = (read(ty, x), read(ty, y), read(ty, z));
    let wide = x.mul_add(y, z);
    // Rounding twice can be wrong here, so the wide result only decides whether to flush.
    if ty == Type::F32 && wide.abs() >= f32::MIN_POSITIVE.into() {
        return (x as f32).mul_add(y as f32, z as f32).to_bits().into();
    }
    write(ty, wide)
}

#[inline]
pub fn compare(condition: Condition, ty: Type, x: u64, y: u64) -> bool {
    let order = match condition {
        _ if ty.is_float() => read(ty, x).partial_cmp(&read(ty, y)),
        Condition::LtUnsigned | Condition::LeUnsigned => Some(x.cmp(&y)),
        _ => Some(ty.sign_extend(x).cmp(&ty.sign_extend(y))),
    };
    match condition {
        Condition::Eq => order.is_some_and(|order| order.is_eq()),
        Condition::Ne => order.is_none_or(|order| order.is_ne()),
        Condition::Lt | Condition::LtUnsigned => order.is_some_and(|order| order.is_lt()),
        Condition::Le | Condition::LeUnsigned => order.is_some_and(|order| order.is_le()),
    }
}

#[inline]
pub fn convert(conversion: Conversion, from: Type, to: Type, x: u64) -> u64 {
    let to_signed = |whole: f64| {
        let most_negative = 1u64 << (to.bits() - 1);
        if whole.abs() < most_negative as f64 { whole as i64 as u64 } else { most_negative }
    };
    to.all_ones()
        & match conversion {
            Conversion::Bitcast | Conversion::ZeroExtend | Conversion::Narrow => x,
            Conversion::SignExtend => from.sign_extend(x) as u64,
            Conversion::SignedToFloat if to == Type::F32 => (from.sign_extend(x) as f32).to_bits().into(),
            Conversion::SignedToFloat => (from.sign_extend(x) as f64).to_bits(),
            Conversion::UnsignedToFloat if to == Type::F32 => (x as f32).to_bits().into(),
            Conversion::UnsignedToFloat => (x as f64).to_bits(),
            Conversion::FloatToSigned => to_signed(read(from, x).trunc()),
            Conversion::RoundToSigned => to_signed(read(from, x).round_ties_even()),
            Conversion::FloatToFloat => write(to, read(from, x)),
            Conversion::HalfToFloat => f16::from_bits(x as u16).to_f32().to_bits().into(),
            Conversion::FloatToHalf => f16::from_f32(f32::from_bits(x as u32)).to_bits().into(),
        }
}
