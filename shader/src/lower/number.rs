//! How a lane holds each scalar. Narrow integers are zero-extended, and a half is the `F32` of the same value.

use softlane_ir::{Builder, Conversion, Op, Type, Value};

use crate::{Scalar, ScalarKind};

pub const HALF: Scalar = Scalar { kind: ScalarKind::Float, bits: 16 };
pub const SINGLE: Scalar = Scalar { kind: ScalarKind::Float, bits: 32 };

pub fn lane_type(scalar: Scalar) -> Type {
    match (scalar.kind, scalar.bits) {
        (ScalarKind::Bool, _) => Type::Bool,
        (ScalarKind::Float, 64) => Type::F64,
        (ScalarKind::Float, _) => Type::F32,
        _ => bits_type(scalar),
    }
}

/// The integer type that holds a scalar's bits.
pub fn bits_type(scalar: Scalar) -> Type {
    if scalar.bits == 64 { Type::I64 } else { Type::I32 }
}

pub fn is_integer(scalar: Scalar) -> bool {
    matches!(scalar.kind, ScalarKind::Signed | ScalarKind::Unsigned)
}

/// Wraps or rounds a result that was computed at the width of the lane.
pub fn fit(b: &Builder, scalar: Scalar, x: Value) -> Value {
    match (b.ty(x), scalar.bits) {
        (Type::F32, 16) => from_bits(b, HALF, b.convert(Conversion::FloatToHalf, x, Type::I32)),
        (Type::I32, bits @ (8 | 16)) => b.and(x, (1 << bits) - 1),
        _ => x,
    }
}

/// An integer with its sign extended over the lane.
pub fn signed(b: &Builder, scalar: Scalar, x: Value) -> Value {
    let spare = 32u32.saturating_sub(scalar.bits);
    b.shr_signed(b.shl(x, spare), spare)
}

/// An unsigned integer in another integer type.
pub fn resize(b: &Builder, x: Value, to: Type) -> Value {
    match (b.ty(x), to) {
        (Type::I32, Type::I64) => b.zero_extend(x),
        (Type::I64, Type::I32) => b.narrow(x),
        _ => x,
    }
}

/// A signed integer in another integer type.
pub fn resize_signed(b: &Builder, scalar: Scalar, x: Value, to: Type) -> Value {
    let x = signed(b, scalar, x);
    if (b.ty(x), to) == (Type::I32, Type::I64) { b.sign_extend(x) } else { resize(b, x, to) }
}

/// An `I32` index. Narrow ones follow their type's signedness, as compilers expect.
pub fn to_index(b: &Builder, scalar: Scalar, x: Value) -> Value {
    if scalar.kind == ScalarKind::Signed { resize_signed(b, scalar, x, Type::I32) } else { resize(b, x, Type::I32) }
}

/// `x`, with a NaN that the CPU may have made replaced by one that is the same everywhere.
pub fn canonical(b: &Builder, x: Value) -> Value {
    let ty = b.ty(x);
    let payload = if ty == Type::F64 { (1 << 51) - 1 } else { (1 << 22) - 1 };
    if !ty.is_float() || b.as_constant(x).is_some_and(|bits| bits & payload != 0) { x } else { b.canonical_nan(x) }
}

/// The bits that a scalar has in memory, zero-extended.
pub fn to_bits(b: &Builder, scalar: Scalar, x: Value) -> Value {
    match (scalar.kind, scalar.bits) {
        (ScalarKind::Bool, _) => b.select(x, 1, 0),
        (ScalarKind::Float, 16) => match b.producer(x) {
            Some((Op::Convert(Conversion::HalfToFloat), half)) if !is_rounded(b, half[0]) => half[0],
            _ => b.convert(Conversion::FloatToHalf, canonical(b, x), Type::I32),
        },
        _ => b.bitcast(canonical(b, x), bits_type(scalar)),
    }
}

fn is_rounded(b: &Builder, half: Value) -> bool {
    matches!(b.producer(half), Some((Op::Convert(Conversion::FloatToHalf), _)))
}

pub fn from_bits(b: &Builder, scalar: Scalar, bits: Value) -> Value {
    match (scalar.kind, scalar.bits) {
        (ScalarKind::Bool, _) => b.ne(bits, 0),
        (ScalarKind::Float, 16) => b.convert(Conversion::HalfToFloat, bits, Type::F32),
        _ => b.bitcast(bits, lane_type(scalar)),
    }
}

/// The low and high words of an `I64`.
pub fn split(b: &Builder, x: Value) -> [Value; 2] {
    [b.narrow(x), b.narrow(b.shr(x, 32))]
}

pub fn join(b: &Builder, [low, high]: [Value; 2]) -> Value {
    b.or(b.zero_extend(low), b.shl(b.zero_extend(high), 32))
}
