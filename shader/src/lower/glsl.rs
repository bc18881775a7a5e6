//! The extended instructions of GLSL.std.450.

use rspirv::spirv::GlslStd450Op as Glsl;
use smallvec::smallvec;
use softlane_ir::{Builder, Type, Value};

use super::item::{Scalars, zip};
use super::linear::{determinant, dot, inverse, wedge};
use super::number::{fit, is_integer, lane_type, resize, signed};
use super::{Lowerer, arithmetic};
use crate::error::{Result, malformed};
use crate::module::Instruction;
use crate::{Scalar, math};

type Function = fn(&Builder, Value) -> Value;

/// The functions of one float that exist for 32 bits and fewer.
fn elementary(op: Glsl) -> Option<Function> {
    Some(match op {
        Glsl::Radians => |b, x| b.mul(x, 1f32.to_radians()),
        Glsl::Degrees => |b, x| b.mul(x, 1f32.to_degrees()),
        Glsl::Sin => math::sin,
        Glsl::Cos => math::cos,
        Glsl::Tan => math::tan,
        Glsl::Asin => math::asin,
        Glsl::Acos => math::acos,
        Glsl::Atan => math::atan,
        Glsl::Sinh => math::sinh,
        Glsl::Cosh => math::cosh,
        Glsl::Tanh => math::tanh,
        Glsl::Asinh => math::asinh,
        Glsl::Acosh => math::acosh,
        Glsl::Atanh => math::atanh,
        Glsl::Exp => math::exp,
        Glsl::Log => math::log,
        Glsl::Exp2 => math::exp2,
        Glsl::Log2 => math::log2,
        _ => return None,
    })
}

/// The functions of one float of any width.
fn simple(op: Glsl) -> Option<Function> {
    Some(match op {
        Glsl::Round | Glsl::RoundEven => Builder::round_even,
        Glsl::Trunc => Builder::trunc,
        Glsl::FAbs => Builder::abs,
        Glsl::FSign => |b, x| b.select(b.gt(x, 0.0), 1.0, b.select(b.lt(x, 0.0), -1.0, x)),
        Glsl::Floor => Builder::floor,
        Glsl::Ceil => Builder::ceil,
        Glsl::Fract => |b, x| b.sub(x, b.floor(x)),
        Glsl::Sqrt => Builder::sqrt,
        Glsl::InverseSqrt => math::inverse_sqrt,
        _ => return None,
    })
}

/// The IR's minimum and maximum give their second operand for a NaN, so only a NaN there needs replacing.
pub fn ignoring_nan(b: &Builder, extreme: Value, x: Value, y: Value) -> Value {
    b.select(b.eq(y, y), extreme, x)
}

fn length(b: &Builder, x: &[Value]) -> Value {
    if let [only] = *x { b.abs(only) } else { b.sqrt(dot(b, x, x)) }
}

impl Lowerer<'_> {
    pub fn glsl(&self, instruction: Instruction) -> Result<Scalars> {
        use Glsl::*;
        let (op, operands) = (instruction.enumerant(1, Glsl::from_u32)?, instruction.skip(2));
        let value = match op {
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => return self.interpolate(op, operands),
            Modf | ModfStruct | Frexp | FrexpStruct => return self.parts(op, operands),
            _ if (PackSnorm4x8..=UnpackDouble2x32).contains(&op) => return self.packing(op, operands),
            SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp | FindILsb | FindSMsb | FindUMsb => {
                self.integer_function(op, operands)?
            }
            Length | Distance | Cross | Normalize | FaceForward | Reflect | Refract | Determinant | MatrixInverse => {
                self.geometric_function(op, operands)?
            }
            _ => self.float_function(op, operands)?,
        };
        let scalar = self.program.scalar(instruction.result_type)?;
        Ok(value.into_iter().map(|x| fit(self.b, scalar, resize(self.b, x, lane_type(scalar)))).collect())
    }

    fn each<const N: usize>(&self, operands: Instruction, function: impl Fn([Value; N]) -> Value) -> Result<Scalars> {
        zip(self.floats::<N>(operands)?.1.each_ref().map(|operand| &operand[..]), function)
    }

    fn float_function(&self, op: Glsl, operands: Instruction) -> Result<Scalars> {
        let (b, is_single) = (self.b, self.scalar_of(operands.id(0))?.bits <= 32);
        if let Some(function) = simple(op).or(elementary(op).filter(|_| is_single)) {
            return self.each(operands, |[x]| function(b, x));
        }
        let n_min = |x, y| ignoring_nan(b, b.min(x, y), x, y);
        let n_max = |x, y| ignoring_nan(b, b.max(x, y), x, y);
        // A constant goes second, where it also replaces a NaN, as it does on GPUs.
        let ordered = |x, y| if self.program.is_constant(operands.id(0)) { (y, x) } else { (x, y) };
        match op {
            Glsl::Atan2 if is_single => self.each(operands, |[y, x]| math::atan2(b, y, x)),
            // Halves overflow so soon that an infinite base matters.
            Glsl::Pow if self.scalar_of(operands.id(0))?.bits == 16 => self.each(operands, |[x, y]| {
                let limit = b.select(b.gt(y, 0.0), x, b.select(b.lt(y, 0.0), 0.0, 1.0));
                b.select(b.eq(x, f32::INFINITY), limit, math::pow(b, x, y))
            }),
            Glsl::Pow if is_single => self.each(operands, |[x, y]| math::pow(b, x, y)),
            Glsl::FMin => self.each(operands, |[x, y]| b.min(ordered(x, y).0, ordered(x, y).1)),
            Glsl::FMax => self.each(operands, |[x, y]| b.max(ordered(x, y).0, ordered(x, y).1)),
            Glsl::FClamp => self.each(operands, |[x, low, high]| b.clamp(x, low, high)),
            Glsl::NMin => self.each(operands, |[x, y]| n_min(x, y)),
            Glsl::NMax => self.each(operands, |[x, y]| n_max(x, y)),
            Glsl::NClamp => self.each(operands, |[x, low, high]| n_min(n_max(x, low), high)),
            // Exact at both ends.
            Glsl::FMix => self.each(operands, |[x, y, t]| b.fma(y, t, b.mul(x, b.sub(1.0, t)))),
            Glsl::Step => self.each(operands, |[edge, x]| b.select(b.lt(x, edge), b.zero(b.ty(x)), 1.0)),
            Glsl::SmoothStep => self.each(operands, |[low, high, x]| {
                let t = b.clamp(arithmetic::divide(b, b.sub(x, low), b.sub(high, low)), 0.0, 1.0);
                b.mul(b.mul(t, t), b.fma(t, -2.0, 3.0))
            }),
            Glsl::Fma => self.each(operands, |[x, y, z]| b.fma(x, y, z)),
            Glsl::Ldexp => {
                let ((_, [x]), exponent) = (self.floats(operands)?, self.exponents(operands)?);
                zip([&x, &exponent], |[x, exponent]| math::ldexp(b, x, exponent))
            }
            _ => Err(malformed!("{op:?} does not take these operands")),
        }
    }

    /// The second operand as signed `I32`s, saturated.
    fn exponents(&self, operands: Instruction) -> Result<Scalars> {
        let (b, (scalar, [exponent])) = (self.b, self.operands(operands.skip(1))?);
        if !is_integer(scalar) {
            return Err(malformed!("the exponent is not an integer"));
        }
        let saturate =
            |x| if scalar.bits == 64 { b.narrow(b.clamp(x, i32::MIN, i32::MAX)) } else { signed(b, scalar, x) };
        zip([&exponent], |[x]| saturate(x))
    }

    fn integer_function(&self, op: Glsl, operands: Instruction) -> Result<Scalars> {
        let (b, scalar) = (self.b, self.scalar_of(operands.id(0))?);
        if !is_integer(scalar) {
            return Err(malformed!("the operands are not integers"));
        }
        let is_signed =
            matches!(op, Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb);
        let operand = |index| {
            let value = self.typed(operands.id(index), lane_type(scalar))?;
            zip([&value], |[x]| if is_signed { signed(b, scalar, x) } else { x })
        };
        let (x, top) = (operand(0)?, lane_type(scalar).bits() - 1);
        let highest = |x| b.sub(top, b.leading_zeros(x));
        match op {
            Glsl::SAbs => zip([&x], |[x]| b.abs(x)),
            Glsl::SSign => zip([&x], |[x]| b.clamp(x, -1, 1)),
            Glsl::FindILsb => zip([&x], |[x]| b.select(b.eq(x, 0), -1, b.trailing_zeros(x))),
            Glsl::FindUMsb => zip([&x], |[x]| highest(x)),
            Glsl::FindSMsb => zip([&x], |[x]| highest(b.xor(x, b.shr_signed(x, top)))),
            Glsl::UMin => zip([&x, &operand(1)?], |[x, y]| b.min_unsigned(x, y)),
            Glsl::SMin => zip([&x, &operand(1)?], |[x, y]| b.min(x, y)),
            Glsl::UMax => zip([&x, &operand(1)?], |[x, y]| b.max_unsigned(x, y)),
            Glsl::SMax => zip([&x, &operand(1)?], |[x, y]| b.max(x, y)),
            Glsl::UClamp => {
                zip([&x, &operand(1)?, &operand(2)?], |[x, low, high]| b.min_unsigned(b.max_unsigned(x, low), high))
            }
            _ => zip([&x, &operand(1)?, &operand(2)?], |[x, low, high]| b.clamp(x, low, high)),
        }
    }

    fn geometric_function(&self, op: Glsl, operands: Instruction) -> Result<Scalars> {
        let (b, (_, [x])) = (self.b, self.floats(operands)?);
        let ty = b.ty(x[0]);
        let operand = |index| self.typed(operands.id(index), ty);
        match op {
            Glsl::Length => Ok(smallvec![length(b, &x)]),
            Glsl::Distance => Ok(smallvec![length(b, &zip([&x, &operand(1)?], |[x, y]| b.sub(x, y))?)]),
            Glsl::Cross => {
                let (x, y) = (self.array::<3>(operands.id(0), ty)?, self.array::<3>(operands.id(1), ty)?);
                Ok([[1, 2], [2, 0], [0, 1]]
                    .iter()
                    .map(|axes| wedge(b, axes.map(|at| x[at]), axes.map(|at| y[at])))
                    .collect())
            }
            Glsl::Normalize => {
                let scale = math::inverse_sqrt(b, dot(b, &x, &x));
                zip([&x], |[x]| b.mul(x, scale))
            }
            Glsl::FaceForward => {
                let faces = b.lt(dot(b, &operand(2)?, &operand(1)?), 0.0);
                zip([&x], |[x]| b.select(faces, x, b.neg(x)))
            }
            Glsl::Reflect => {
                let normal = operand(1)?;
                let scale = b.mul(dot(b, &normal, &x), -2.0);
                zip([&x, &normal], |[x, normal]| b.fma(scale, normal, x))
            }
            Glsl::Refract => {
                let (normal, ratio) = (operand(1)?, self.floats::<1>(operands.skip(2))?.1[0][0]);
                let ratio =
                    if b.ty(ratio) == ty { ratio } else { b.convert(softlane_ir::Conversion::FloatToFloat, ratio, ty) };
                let cosine = dot(b, &normal, &x);
                let k = b.fma(b.mul(ratio, ratio), b.fma(cosine, cosine, -1.0), 1.0);
                let scale = b.neg(b.fma(ratio, cosine, b.sqrt(k)));
                zip([&x, &normal], |[x, normal]| b.select(b.lt(k, 0.0), 0.0, b.fma(scale, normal, b.mul(ratio, x))))
            }
            _ if !matches!(x.len(), 4 | 9 | 16) => Err(malformed!("the matrix is not square")),
            Glsl::Determinant => Ok(smallvec![determinant(b, &x)]),
            _ => Ok(inverse(b, &x)),
        }
    }

    /// The functions with two results. The second goes through a pointer, or follows the first in a struct.
    fn parts(&self, op: Glsl, operands: Instruction) -> Result<Scalars> {
        let (b, (_, [x])) = (self.b, self.floats(operands)?);
        let has_pointer = matches!(op, Glsl::Modf | Glsl::Frexp);
        let second: Scalar = self.program.scalar(match has_pointer {
            true => self.program.pointee(self.type_of(operands.id(1)))?,
            false => self.program.part(operands.result_type, &[1])?.0,
        })?;
        let (mut firsts, seconds): (Scalars, Scalars) = x
            .into_iter()
            .map(|x| match op {
                Glsl::Modf | Glsl::ModfStruct => {
                    let whole = b.trunc(x);
                    let fraction = b.select(b.eq(x, whole), 0.0, b.abs(b.sub(x, whole)));
                    (with_sign_of(b, fraction, x), whole)
                }
                _ => {
                    let (significand, exponent) = math::frexp(b, x);
                    (significand, if second.bits == 64 { b.sign_extend(exponent) } else { fit(b, second, exponent) })
                }
            })
            .unzip();
        match has_pointer {
            true => self.store(&self.pointer(operands.id(1))?, &seconds)?,
            false => firsts.extend(seconds),
        }
        Ok(firsts)
    }
}

fn with_sign_of(b: &Builder, magnitude: Value, source: Value) -> Value {
    let bits = if b.ty(source) == Type::F64 { Type::I64 } else { Type::I32 };
    b.select(b.lt(b.bitcast(source, bits), 0), b.neg(magnitude), magnitude)
}
