//! Makes random programs whose results do not depend on the order of their batches.

use softlane_ir::Binary::{self, *};
use softlane_ir::Type::{self, Bool, F32, F64, I32, I64};
use softlane_ir::{AtomicOp, Condition, Conversion, Op, Pattern, Unary, Width};

use crate::common::Random;
use crate::program::Expression::{self, Apply, Constant};
use crate::program::{Place, Program, REGION, Statement, VARIABLES};

pub fn program(seed: u64) -> Program {
    let mut random = Random(seed);
    let (lanes, batches) = (random.pick(&[8, 16, 16, 32, 32, 64]), random.pick(&[1, 1, 2, 3]));
    let mut generator = Generator { random, lanes, loops: 0, budget: 40, first_free_label: 0 };
    let barriers = generator.random.below(2) == 0;
    let mut body: Vec<_> = (0..VARIABLES.len()).map(|index| generator.set(index)).collect();
    body.extend((0..3).flat_map(|_| generator.statements(barriers)));
    Program { lanes, batches, body }
}

/// Who agrees on a value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Scope {
    Call,
    /// The lanes of a batch, unless they have parted ways.
    Batch,
    Lane,
}

struct Generator {
    random: Random,
    lanes: u32,
    loops: usize,
    budget: usize,
    /// Jumps to the labels before this one could skip a barrier.
    first_free_label: usize,
}

fn int(bits: i32) -> Expression {
    Constant(I32, u64::from(bits as u32))
}

fn binary(op: Binary, x: Expression, y: Expression) -> Expression {
    Apply(Op::Binary(op), x.ty(), vec![x, y])
}

/// Replaces a NaN, whose bits may differ between back ends, with zero.
pub fn comparable(x: Expression) -> Expression {
    let (ty, is_number) = (x.ty(), Apply(Op::Compare(Condition::Eq), Bool, vec![x.clone(), x.clone()]));
    match ty {
        F32 | F64 => Apply(Op::Select, ty, vec![is_number, x, Constant(ty, 0)]),
        Bool => Apply(Op::Select, I32, vec![x, int(1), int(0)]),
        I32 | I64 => x,
    }
}

impl Generator {
    fn statements(&mut self, barriers: bool) -> Vec<Statement> {
        let count = self.budget.min(1 + self.random.below(4));
        self.budget -= count;
        (0..count).map(|_| self.statement(barriers)).collect()
    }

    fn statement(&mut self, barriers: bool) -> Statement {
        let scope = self.random.pick(&[Scope::Call, Scope::Batch, Scope::Lane, Scope::Lane]);
        let (labels, keeps_barriers) = (1 + 2 * self.loops, barriers && scope == Scope::Call);
        let outer = self.first_free_label;
        if barriers {
            self.first_free_label = labels;
        }
        let statement = match self.random.below(14) {
            0..=2 => {
                let condition = self.expression(Bool, scope, 2);
                let mut then = self.statements(keeps_barriers);
                if !barriers && labels > self.first_free_label && self.random.below(2) == 0 {
                    then.push(Statement::Jump(labels - 1 - self.random.below(labels - self.first_free_label)));
                }
                let otherwise = if self.random.below(2) == 0 { self.statements(keeps_barriers) } else { Vec::new() };
                Statement::If(condition, then, otherwise)
            }
            3 | 4 if self.loops < 3 => {
                let count = binary(And, self.expression(I32, scope, 2), int(3));
                let count = if self.random.below(3) == 0 { int(self.random.below(6) as i32) } else { count };
                self.loops += 1;
                let body = self.statements(keeps_barriers);
                self.loops -= 1;
                Statement::Loop(count, body)
            }
            5 | 6 => {
                let (place, ty, count) = self.transfer(true);
                Statement::Load(place, (0..count).map(|_| self.variable(ty, Scope::Lane)).collect())
            }
            7 | 8 => {
                let (place, ty, count) = self.transfer(false);
                Statement::Store(place, (0..count).map(|_| comparable(self.expression(ty, scope, 1))).collect())
            }
            9 => self.atomic(scope),
            10 | 11 if barriers => Statement::Rotate(self.variable(I32, Scope::Lane), self.random.below(40) as u32),
            _ => {
                let index = self.random.below(VARIABLES.len());
                self.set(index)
            }
        };
        self.first_free_label = outer;
        statement
    }

    fn set(&mut self, index: usize) -> Statement {
        let scope = if index < VARIABLES.len() / 2 { Scope::Batch } else { Scope::Lane };
        Statement::Set(index, self.expression(VARIABLES[index], scope, 3))
    }

    fn atomic(&mut self, scope: Scope) -> Statement {
        use AtomicOp::{Add, CompareExchange, Exchange};
        let other = AtomicOp::Apply(self.random.pick(&[Min, Max, MinUnsigned, MaxUnsigned, And, Or, Xor]));
        let op = self.random.pick(&[Add, Add, Exchange, CompareExchange, other, other, other]);
        let (ty, of_offset) = (self.random.pick(&[I32, I32, I64]), self.random.pick(&[Scope::Batch, Scope::Lane]));
        let offset = binary(And, self.expression(I32, of_offset, 2), int(0x78));
        let (limit, private) = (self.random.pick(&[None, Some(100)]).map(int), self.random.below(2) == 0);
        let place = Place { offset, displacement: 8, limit, pattern: Pattern::Scattered, width: Width::Full, private };
        Statement::Atomic(op, place, self.variable(ty, Scope::Lane), [(); 2].map(|()| self.expression(ty, scope, 1)))
    }

    /// Where a load or a store goes, and the type and number of its elements.
    fn transfer(&mut self, is_load: bool) -> (Place, Type, usize) {
        let (mut ty, mut width) = (self.random.pick(&[I32, I32, I32, F32, F32, I64, F64]), Width::Full);
        let mut count = if ty.bits() == 32 { self.random.pick(&[1, 1, 1, 2, 3, 4]) } else { 1 };
        if ty == I32 && count == 1 {
            width = self.random.pick(&[Width::Full, Width::Full, Width::U8, Width::U16]);
        }
        let (mut pattern, lane) = (Pattern::Scattered, || Expression::Lane);
        let stride = self.random.pick(&[1, 2, 4, 4, 4, 8, 12, 16, 20, 4 * count as i32, 4 * count as i32]);
        let shift = self.random.pick(&[1, 2, 3, 4]);
        let [column, row] = [binary(And, lane(), int((1 << shift) - 1)), binary(Shr, lane(), int(shift))];
        let (mut scope, kind) = (Scope::Batch, self.random.below(12));
        let of_lane = match kind {
            0 => int(0),
            1 => binary(And, self.expression(I32, Scope::Lane, 2), int(0x3ff)),
            2 => binary(Mul, binary(Sub, int(self.lanes as i32), lane()), int(stride)),
            3 => binary(Add, binary(Mul, column.clone(), int(stride)), binary(Mul, row.clone(), int(48))),
            4 => binary(Mul, self.random.pick(&[&column, &row]).clone(), int(stride)),
            5 | 6 => {
                (pattern, scope) = (Pattern::QuadUniform, Scope::Call);
                if kind == 6 || !is_load {
                    (pattern, ty, width, count) = (Pattern::QuadContiguous, I32, Width::Full, 1);
                }
                let quad = binary(Add, binary(Shr, lane(), int(2)), int(1));
                binary(And, binary(Mul, quad, binary(Or, Expression::Argument(0), int(16))), int(0x3f0))
            }
            7 | 8 => {
                let pitch = binary(And, self.expression(I32, Scope::Call, 1), int(0x1c));
                binary(
                    Add,
                    binary(Mul, column.clone(), int(stride * i32::from(kind == 7))),
                    binary(Mul, row.clone(), pitch),
                )
            }
            9 if self.loops > 0 => binary(Mul, Expression::Walker(self.random.below(self.loops)), int(stride)),
            _ => binary(Mul, lane(), int(stride)),
        };
        let mut offset = binary(Add, of_lane, binary(And, self.expression(I32, scope, 1), int(0x1fc)));
        let limit = match self.random.below(5) {
            0 => Some(int(self.random.below(900) as i32)),
            1 => Some(binary(And, Expression::Argument(1), int(0x3ff))),
            2 => Some(int(REGION as i32)),
            _ => None,
        };
        if limit.is_some() && pattern == Pattern::Scattered && self.random.below(6) == 0 {
            // Offsets that wrap round, so that lanes far apart are in bounds.
            let stride = self.random.pick(&[1 << 26, 1 << 29, i32::MIN, -4]);
            offset = binary(Add, offset, binary(Mul, self.random.pick(&[&column, &row]).clone(), int(stride)));
        }
        if limit.is_some() {
            offset = binary(Add, offset, int(self.random.pick(&[0, 0, 0, -40, -300, 3600, i32::MAX - 300])));
        }
        let (displacement, private) = (self.random.pick(&[0, 0, 4, 130]), limit.is_none() && self.random.below(3) == 0);
        (Place { offset, displacement, limit, pattern, width, private }, ty, count)
    }

    fn variable(&mut self, ty: Type, scope: Scope) -> usize {
        let half = VARIABLES.len() / 2;
        let first = if scope == Scope::Lane { half } else { 0 };
        self.random.pick(&(first..first + half).filter(|&index| VARIABLES[index] == ty).collect::<Vec<_>>())
    }

    fn leaf(&mut self, ty: Type, scope: Scope) -> Expression {
        let small = self.random.below(40) as i32 - 8;
        match (self.random.below(10), ty) {
            (0..=2, _) if scope > Scope::Call => Expression::Variable(self.variable(ty, scope)),
            (3, _) if scope > Scope::Call => Expression::Variable(self.variable(ty, Scope::Batch)),
            (4 | 5, I32) if scope == Scope::Lane => Expression::Lane,
            (4, I32) if scope == Scope::Batch => Expression::Batch,
            (5 | 6, I32) if self.loops > 0 => Expression::Counter(self.random.below(self.loops)),
            (0..=7, I32) => Expression::Argument(self.random.below(2) as u32),
            (0..=7, I64) => Apply(Op::Convert(Conversion::SignExtend), ty, vec![self.leaf(I32, scope)]),
            (0..=7, F32 | F64) => Apply(Op::Convert(Conversion::SignedToFloat), ty, vec![self.leaf(I32, scope)]),
            (0..=8, Bool) => {
                let bit = binary(And, self.leaf(I32, scope), int(1 << self.random.below(3)));
                Apply(Op::Compare(Condition::Ne), ty, vec![bit, int(0)])
            }
            (_, F32) => Constant(ty, (small as f32 / 4.0).to_bits().into()),
            (_, F64) => Constant(ty, (f64::from(small) / 4.0).to_bits()),
            _ => Constant(ty, small as u64 & ty.all_ones()),
        }
    }

    fn expression(&mut self, ty: Type, scope: Scope, depth: u32) -> Expression {
        use Condition::{Eq, Le, LeUnsigned, Lt, LtUnsigned, Ne};
        use Conversion::{FloatToFloat, FloatToSigned, Narrow, UnsignedToFloat, ZeroExtend};
        use Unary::{Abs, CountOnes, Floor, Neg, Not, Sqrt};
        if depth == 0 || self.random.below(6) == 0 {
            return self.leaf(ty, scope);
        }
        let (random, convert) = (&mut self.random, |(conversion, from)| (Op::Convert(conversion), vec![from]));
        let (op, operands) = match (random.below(12), ty) {
            (0, Bool) if scope > Scope::Call => return Expression::Any(self.expression(ty, Scope::Lane, 1).into()),
            (0, _) if scope > Scope::Call => return Expression::First(self.expression(ty, Scope::Lane, 1).into()),
            (1, _) => (Op::Select, vec![Bool, ty, ty]),
            (2, Bool) => (Op::Unary(Not), vec![ty]),
            (3 | 4, Bool) => (Op::Binary(random.pick(&[And, Or, Xor])), vec![ty; 2]),
            (6 | 7, Bool) => (Op::Compare(random.pick(&[Eq, Ne, Lt, Le])), vec![random.pick(&[F32, F32, F64]); 2]),
            (_, Bool) => {
                let condition = random.pick(&[Eq, Ne, Lt, Le, LtUnsigned, LeUnsigned]);
                (Op::Compare(condition), vec![random.pick(&[I32, I32, I32, I64]); 2])
            }
            (2, I32) => convert(random.pick(&[(Narrow, I64), (FloatToSigned, F32), (FloatToSigned, F64)])),
            (2, I64) => convert((ZeroExtend, I32)),
            (2, _) => {
                convert(random.pick(&[(UnsignedToFloat, I32), (FloatToFloat, if ty == F32 { F64 } else { F32 })]))
            }
            (3, I32 | I64) => (Op::Unary(random.pick(&[Not, Neg, Abs, CountOnes])), vec![ty]),
            (4 | 5, I32 | I64) => {
                (Op::Binary(random.pick(&[Min, Max, MinUnsigned, MaxUnsigned, Shl, Shr, ShrSigned])), vec![ty; 2])
            }
            (6, I32) => (Op::Binary(random.pick(&[Div, DivUnsigned, MulHigh, PairAdd])), vec![ty; 2]),
            (_, I32 | I64) => (Op::Binary(random.pick(&[Add, Add, Sub, Mul, And, Or, Xor])), vec![ty; 2]),
            (3 | 4, _) => (Op::Unary(random.pick(&[Neg, Neg, Abs, Sqrt, Floor])), vec![ty]),
            (5..=7, _) => (Op::Fma, vec![ty; 3]),
            _ => (Op::Binary(random.pick(&[Add, Sub, Mul, Div, Min, Max])), vec![ty; 2]),
        };
        Apply(op, ty, operands.into_iter().map(|ty| self.expression(ty, scope, depth - 1)).collect())
    }
}
