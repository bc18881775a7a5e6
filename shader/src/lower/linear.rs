//! Vectors and matrices.

use rspirv::spirv::Op;
use smallvec::smallvec;
use softlane_ir::{Builder, Value};

use super::Lowerer;
use super::convert::reinterpret;
use super::item::Scalars;
use super::number::{fit, is_integer, lane_type, resize, resize_signed, signed};
use crate::error::{Result, malformed};
use crate::module::{Id, Instruction};
use crate::program::TypeKind;
use crate::{Scalar, ScalarKind};

fn sum_of_products(b: &Builder, fused: bool, mut pairs: impl Iterator<Item = (Value, Value)>) -> Value {
    let (x, y) = pairs.next().expect("a vector has components");
    pairs.fold(b.mul(x, y), |sum, (x, y)| if fused { b.fma(x, y, sum) } else { b.add(sum, b.mul(x, y)) })
}

pub fn dot(b: &Builder, x: &[Value], y: &[Value]) -> Value {
    sum_of_products(b, true, x.iter().copied().zip(y.iter().copied()))
}

/// `x₀ y₁ - x₁ y₀`. It is not fused, so that equal products cancel.
pub fn wedge(b: &Builder, x: [Value; 2], y: [Value; 2]) -> Value {
    b.sub(b.mul(x[0], y[1]), b.mul(x[1], y[0]))
}

/// The determinant of a square matrix, by columns. The builder merges the minors that cofactors share.
pub fn determinant(b: &Builder, matrix: &[Value]) -> Value {
    match *matrix {
        [only] => only,
        [x0, x1, y0, y1] => wedge(b, [x0, x1], [y0, y1]),
        _ => sum_of_products(b, true, (0..matrix.len().isqrt()).map(|row| (matrix[row], cofactor(b, matrix, 0, row)))),
    }
}

fn cofactor(b: &Builder, matrix: &[Value], column: usize, row: usize) -> Value {
    let size = matrix.len().isqrt();
    let rest = (0..matrix.len()).filter(|at| at / size != column && at % size != row);
    let minor = determinant(b, &rest.map(|at| matrix[at]).collect::<Scalars>());
    if (column + row).is_multiple_of(2) { minor } else { b.neg(minor) }
}

pub fn inverse(b: &Builder, matrix: &[Value]) -> Scalars {
    let (size, scale) = (matrix.len().isqrt(), b.div(1.0, determinant(b, matrix)));
    (0..matrix.len()).map(|at| b.mul(cofactor(b, matrix, at % size, at / size), scale)).collect()
}

impl Lowerer<'_> {
    pub fn linear(&self, instruction: Instruction) -> Result<Scalars> {
        let b = self.b;
        if instruction.op == Op::Transpose {
            let (matrix, columns) = (self.data(instruction.id(0))?, self.columns(instruction.id(0))?);
            return Ok((0..matrix.len())
                .map(|at| matrix[at % columns * (matrix.len() / columns) + at / columns])
                .collect());
        }
        let (scalar, [x, y]) = self.floats(instruction)?;
        // Each is a product of matrices, with vectors as rows or columns. This is the size that they share.
        let inner = match instruction.op {
            Op::MatrixTimesScalar => return self.pairwise(instruction.op, scalar, &x, &y),
            Op::OuterProduct => 1,
            Op::Dot | Op::VectorTimesMatrix => x.len(),
            _ => self.columns(instruction.id(0))?,
        };
        if !y.len().is_multiple_of(inner) {
            return Err(malformed!("the operands differ in size"));
        }
        let (rows, fused) = (x.len() / inner, self.may_contract(instruction));
        let entry = |column: &[Value], row: usize| {
            fit(
                b,
                scalar,
                sum_of_products(b, fused, x[row..].iter().step_by(rows).copied().zip(column.iter().copied())),
            )
        };
        Ok(y.chunks(inner).flat_map(|column| (0..rows).map(|row| entry(column, row))).collect())
    }

    pub fn floats<const N: usize>(&self, instruction: Instruction) -> Result<(Scalar, [Scalars; N])> {
        let operands = self.operands(instruction)?;
        if operands.0.kind == ScalarKind::Float { Ok(operands) } else { Err(malformed!("the operands are not floats")) }
    }

    fn columns(&self, matrix: Id) -> Result<usize> {
        match self.program.ty(self.type_of(matrix))?.kind {
            TypeKind::Matrix { count, .. } => Ok(count as usize),
            _ => Err(malformed!("{matrix} is not a matrix")),
        }
    }

    pub fn integer_dot(&self, instruction: Instruction) -> Result<Scalars> {
        let (b, op, result) = (self.b, instruction.op, self.program.scalar(instruction.result_type)?);
        let (ty, (mut scalar, mut vectors)) = (lane_type(result), self.operands::<2>(instruction)?);
        if !is_integer(result) || !is_integer(scalar) {
            return Err(malformed!("the operands are not integers"));
        }
        if vectors[0].len() == 1 {
            let byte = Scalar { bits: 8, ..scalar };
            vectors = [reinterpret(b, &vectors[0], scalar, byte)?, reinterpret(b, &vectors[1], scalar, byte)?];
            scalar = byte;
        }
        let signs = [!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat)];
        let widen = |x, is_signed| if is_signed { resize_signed(b, scalar, x, ty) } else { resize(b, x, ty) };
        let pairs = vectors[0].iter().zip(&vectors[1]).map(|(&x, &y)| (widen(x, signs[0]), widen(y, signs[1])));
        let sum = fit(b, result, sum_of_products(b, false, pairs));
        if op < Op::SDotAccSat {
            return Ok(smallvec![sum]);
        }
        let (start, most) = (self.single(instruction.id(2), ty)?, u64::MAX >> (64 - result.bits));
        let total = fit(b, result, b.add(start, sum));
        Ok(smallvec![if signs[0] {
            let is_negative = |x| b.lt(signed(b, result, x), 0);
            let overflows = is_negative(b.and(b.xor(total, start), b.xor(total, sum)));
            b.select(overflows, b.select(is_negative(sum), b.constant(ty, most / 2 + 1), most / 2), total)
        } else {
            b.select(b.lt_unsigned(total, start), most, total)
        }])
    }
}
