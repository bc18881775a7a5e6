//! Vector operands. The allocator cannot remake a value, so constants stay in memory wherever an instruction allows.

use iced_x86::Code;
use smallvec::SmallVec;
use softlane_ir::{Definition, Type, Value};

use super::{Parts, Selector};
use crate::x86::Isa;
use crate::x86::forms::{BROADCASTD, BROADCASTQ, Form, LOAD, ZERO};
use crate::x86::inst::{Arg, Mem, Reg, Size, args};
use crate::x86::machine::Writes;

/// Where a vector is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Reg(Reg),
    /// These 64 bits, repeated.
    Repeated(u64),
    Pool(Mem),
}

impl Source {
    pub const ZERO: Self = Self::Repeated(0);
    pub const ONES: Self = Self::Repeated(u64::MAX);

    pub fn constant(ty: Type, bits: u64) -> Self {
        Self::Repeated(match ty.bits() {
            1 => bits.wrapping_neg(),
            32 => bits << 32 | bits,
            _ => bits,
        })
    }
}

impl From<Reg> for Source {
    fn from(reg: Reg) -> Self {
        Self::Reg(reg)
    }
}

fn repeats_words(bits: u64) -> bool {
    bits == bits.rotate_left(32)
}

impl Selector<'_> {
    /// One part of a value that is not in a general register.
    pub(super) fn source(&mut self, value: Value, part: usize) -> Source {
        let (function, ty) = (self.function, self.function.ty(value));
        let count = self.lanes_in_part(ty);
        let lane = |lane: usize| match function.values[value].definition {
            Definition::Table(table) => function.tables[table][part * count + lane],
            _ => function.constant(value).expect("it is known"),
        };
        match function.values[value].definition {
            Definition::Inst(_) | Definition::Label(_) => Source::Reg(self.values[value].parts[part]),
            _ if ty == Type::Bool && self.isa == Isa::Avx512 => {
                let bits: u16 = (0..count).map(|index| (lane(index) as u16) << index).sum();
                let bits = self.m.constant(&bits.to_le_bytes());
                Source::Reg(self.m.compute(Code::VEX_Kmovw_kr_km16, Size::Mask, args![bits]))
            }
            Definition::Constant(bits) => Source::constant(ty, bits),
            _ if ty == Type::Bool => self.table(Type::I32, |index| lane(index).wrapping_neg()),
            _ => self.table(ty, lane),
        }
    }

    /// A constant vector.
    pub(super) fn table(&mut self, ty: Type, entry: impl Fn(usize) -> u64) -> Source {
        let entries = (0..self.lanes_in_part(ty)).map(entry);
        let bytes: SmallVec<[u8; 64]> =
            entries.flat_map(|bits| bits.to_le_bytes().into_iter().take(ty.bits() as usize / 8)).collect();
        Source::Pool(self.m.constant(&bytes))
    }

    pub(super) fn part(&mut self, value: Value, part: usize) -> Reg {
        let source = self.source(value, part);
        self.in_register(source)
    }

    pub(super) fn in_register(&mut self, source: impl Into<Source>) -> Reg {
        let full = self.isa.full();
        match (source.into(), self.constant) {
            (Source::Reg(reg), _) => reg,
            (Source::Pool(mem), _) => self.m.compute(LOAD, full, args![mem]),
            (Source::Repeated(bits), Some((known, reg))) if bits == known => reg,
            (Source::Repeated(bits), _) => {
                let reg = self.m.reg(full);
                let (form, size) = if repeats_words(bits) { (BROADCASTD, 4) } else { (BROADCASTQ, 8) };
                if bits == 0 {
                    self.clear(reg);
                } else {
                    let mem = self.m.constant(&bits.to_le_bytes()[..size]);
                    self.m.push(form, args![reg, mem]);
                }
                self.constant = Some((bits, reg));
                self.m.define(reg, Writes::Late)
            }
        }
    }

    /// Zeroes a vector within the node being made.
    pub(super) fn clear(&mut self, reg: Reg) {
        self.m.push(ZERO, args![reg.xmm(), reg.xmm(), reg.xmm()]);
    }

    /// The last source of `form`, which may be in memory.
    pub(super) fn anywhere(&mut self, source: impl Into<Source>, form: Form) -> Arg {
        match source.into() {
            Source::Reg(reg) => Arg::Spillable(reg),
            Source::Pool(mem) => Arg::Mem(mem),
            Source::Repeated(bits)
                if self.isa == Isa::Avx512 && (form.element == 8 || form.element == 4 && repeats_words(bits)) =>
            {
                Arg::Broadcast(self.m.constant(&bits.to_le_bytes()[..form.element.into()]))
            }
            Source::Repeated(bits) => {
                let vector = [bits.to_le_bytes(); 8];
                Arg::Mem(self.m.constant(&vector.as_flattened()[..self.isa.bytes()]))
            }
        }
    }

    /// Makes each part of `result` from the same parts of `operands`. Equal parts, as of a splat, are made once.
    pub(super) fn each_part<const N: usize>(
        &mut self,
        result: Value,
        operands: [Value; N],
        mut make: impl FnMut(&mut Self, [Source; N]) -> Reg,
    ) -> Parts {
        let (mut parts, mut previous) = (Parts::new(), None);
        for part in 0..self.part_count(result) {
            let sources = operands.map(|operand| self.source(operand, part));
            parts.push(if previous == Some(sources) { parts[part - 1] } else { make(self, sources) });
            previous = Some(sources);
        }
        parts
    }

    /// `form x`, with an immediate if the form has one.
    pub(super) fn unary(&mut self, form: Form, x: impl Into<Source>, immediate: Option<u8>) -> Reg {
        let x = self.anywhere(x, form);
        self.with_immediate(form, self.isa.full(), &[x], immediate)
    }

    pub(super) fn binary(&mut self, form: Form, x: impl Into<Source>, y: impl Into<Source>) -> Reg {
        self.binary_to(self.isa.full(), form, [x.into(), y.into()], None)
    }

    pub(super) fn binary_to(&mut self, size: Size, form: Form, [x, y]: [Source; 2], immediate: Option<u8>) -> Reg {
        let sources = [Arg::Reg(self.in_register(x)), self.anywhere(y, form)];
        self.with_immediate(form, size, &sources, immediate)
    }

    pub(super) fn commutative(&mut self, form: Form, x: impl Into<Source>, y: impl Into<Source>) -> Reg {
        let (x, y) = (x.into(), y.into());
        let (x, y) = if matches!(x, Source::Reg(_)) { (x, y) } else { (y, x) };
        let (x, y, result) = (self.in_register(x), self.anywhere(y, form), self.m.reg(self.isa.full()));
        self.m.push(form, args![result, x, y]);
        self.m.define(result, Writes::Commuting)
    }

    /// `form x, y, immediate`.
    pub(super) fn shuffle(&mut self, form: Form, x: Reg, y: Reg, immediate: u8) -> Reg {
        self.binary_to(self.isa.full(), form, [x.into(), y.into()], Some(immediate))
    }

    fn with_immediate(&mut self, form: Form, size: Size, sources: &[Arg], immediate: Option<u8>) -> Reg {
        let sources: SmallVec<[Arg; 3]> = sources.iter().copied().chain(immediate.map(Arg::Imm8)).collect();
        self.m.compute(form, size, &sources)
    }
}
