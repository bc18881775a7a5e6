//! Upper bounds of indices, so that an access that cannot leave its array needs no check.

use softlane_ir::{Binary, Definition, Op, Value};

use super::Lowerer;

/// How many instructions back the analysis looks.
const DEPTH: u32 = 6;

impl Lowerer<'_> {
    /// Records that an `I32` is at most `bound` in every lane, active or not.
    pub fn assume_bound(&self, value: Value, bound: u32) {
        self.bounds.borrow_mut().insert(value, bound);
    }

    /// No lane of the unsigned `I32`, active or not, is above this.
    pub fn upper_bound(&self, value: Value) -> u32 {
        self.bound(value, DEPTH)
    }

    fn bound(&self, value: Value, depth: u32) -> u32 {
        let function = self.b.function();
        let inst = match function.values[value].definition {
            Definition::Constant(bits) => return bits as u32,
            Definition::Table(table) => {
                return function.tables[table].iter().fold(0, |most, &bits| most.max(bits as u32));
            }
            _ if let Some(&bound) = self.bounds.borrow().get(&value) => return bound,
            Definition::Inst(inst) if depth > 0 => &function.insts[inst],
            _ => return u32::MAX,
        };
        let operand = |index: usize| self.bound(inst.args[index], depth - 1);
        let amount = || function.constant(inst.args[1]).map(|bits| bits as u32 % 32);
        let is_natural = |value: Value| {
            let clamped = function.producer(value).filter(|inst| inst.op == Op::Binary(Binary::Max));
            self.bound(clamped.map_or(value, |inst| inst.args[1]), depth - 1) <= i32::MAX as u32
        };
        match inst.op {
            Op::Binary(Binary::Add | Binary::Or | Binary::Xor) => operand(0).saturating_add(operand(1)),
            Op::Binary(Binary::Mul) => operand(0).saturating_mul(operand(1)),
            Op::Binary(Binary::And | Binary::MinUnsigned) => operand(0).min(operand(1)),
            Op::Binary(Binary::Min) if is_natural(inst.args[0]) && is_natural(inst.args[1]) => {
                operand(0).min(operand(1))
            }
            Op::Binary(Binary::Shl) => amount().map_or(u32::MAX, |amount| operand(0).saturating_mul(1 << amount)),
            Op::Binary(Binary::Shr) => operand(0) >> amount().unwrap_or(0),
            Op::Select => operand(1).max(operand(2)),
            _ => u32::MAX,
        }
    }
}
