//! Loads, stores and atomics. They act for the lanes that have come to them.

use smallvec::SmallVec;

use super::{Builder, Operand};
use crate::{Access, AtomicOp, MemoryFlags, Op, Pattern, Type, UNBOUNDED, Value, Width};

/// Where each lane reads or writes: see [`Access`].
#[derive(Clone, Copy, Debug)]
pub struct Address {
    pub base: Value,
    pub offset: Option<Value>,
    pub displacement: i32,
    pub limit: Option<Value>,
    pub pattern: Pattern,
    pub flags: MemoryFlags,
}

impl Address {
    /// `base` is a uniform pointer.
    pub fn new(base: Value) -> Self {
        let (pattern, flags) = (Pattern::Scattered, MemoryFlags::empty());
        Self { base, offset: None, displacement: 0, limit: None, pattern, flags }
    }

    /// A field of a structure that does not change while the kernel runs.
    pub fn field(base: Value, offset: usize) -> Self {
        Self::new(base).plus(offset as i32).invariant().all_lanes_valid()
    }

    /// Sets the `I32` offset in bytes, which may differ between lanes.
    pub fn offset(self, offset: Value) -> Self {
        Self { offset: Some(offset), ..self }
    }

    pub fn plus(self, bytes: i32) -> Self {
        Self { displacement: self.displacement + bytes, ..self }
    }

    /// Allows only the first `size` bytes from the base, fewer than 2 GiB. A lane whose offset is negative, or whose
    /// access does not fit whole, reads zero and writes nothing. The displacement must not be negative.
    pub fn within(self, size: Value) -> Self {
        Self { limit: Some(size), ..self }
    }

    /// [`MemoryFlags::INVARIANT`]
    pub fn invariant(self) -> Self {
        Self { flags: self.flags | MemoryFlags::INVARIANT, ..self }
    }

    /// [`MemoryFlags::ALL_LANES_VALID`]
    pub fn all_lanes_valid(self) -> Self {
        Self { flags: self.flags | MemoryFlags::ALL_LANES_VALID, ..self }
    }

    /// [`MemoryFlags::EXCLUSIVE`]
    pub fn exclusive(self) -> Self {
        Self { flags: self.flags | MemoryFlags::EXCLUSIVE, ..self }
    }

    /// [`Pattern::QuadUniform`]
    pub fn quad_uniform(self) -> Self {
        Self { pattern: Pattern::QuadUniform, ..self }
    }

    /// [`Pattern::QuadContiguous`]
    pub fn quad_contiguous(self) -> Self {
        Self { pattern: Pattern::QuadContiguous, ..self }
    }

    fn access(self, ty: Type, width: Width, count: usize) -> Access {
        debug_assert!(count == 1 || (matches!(count, 2..=4) && ty.bits() == 32));
        Access {
            ty,
            width,
            count: count as u8,
            displacement: self.displacement,
            pattern: self.pattern,
            flags: self.flags,
        }
    }
}

impl Builder {
    pub fn load(&self, ty: Type, address: Address) -> Value {
        self.load_words(ty, 1, address)[0]
    }

    /// Loads up to four consecutive 32-bit words in each lane, which costs little more than one.
    pub fn load_words(&self, ty: Type, count: usize, address: Address) -> SmallVec<[Value; 4]> {
        self.access(Op::Load(address.access(ty, Width::Full, count)), address, &[], ty, count)
    }

    /// Loads a zero-extended `I32`.
    pub fn load_narrow(&self, width: Width, address: Address) -> Value {
        self.access(Op::Load(address.access(Type::I32, width, 1)), address, &[], Type::I32, 1)[0]
    }

    pub fn store(&self, address: Address, value: impl Operand) {
        self.store_words(address, &[self.value(value)]);
    }

    /// Stores up to four consecutive 32-bit words in each lane. They take the type of the first.
    pub fn store_words(&self, address: Address, values: &[Value]) {
        let ty = self.ty(values[0]);
        let values: SmallVec<[Value; 4]> = values.iter().map(|&value| self.bitcast(value, ty)).collect();
        self.access(Op::Store(address.access(ty, Width::Full, values.len())), address, &values, ty, 0);
    }

    /// Stores the low bits of an `I32`.
    pub fn store_narrow(&self, width: Width, address: Address, value: Value) {
        self.access(Op::Store(address.access(Type::I32, width, 1)), address, &[value], Type::I32, 0);
    }

    /// Applies `op` to an integer, lane after lane, and gives the old values. Unless the memory is exclusive, a
    /// misaligned address counts as out of bounds.
    pub fn atomic(&self, op: AtomicOp, address: Address, value: Value) -> Value {
        self.atomic_with(op, address, value, value)
    }

    /// Stores `value` where the old value, which is returned, equals `expected`.
    pub fn compare_exchange(&self, address: Address, value: Value, expected: Value) -> Value {
        self.atomic_with(AtomicOp::CompareExchange, address, value, expected)
    }

    /// Acquires and releases: see [`Op::Fence`].
    pub fn fence(&self) {
        self.inst(Op::Fence, &[], Type::Bool, 0);
    }

    fn atomic_with(&self, op: AtomicOp, address: Address, value: Value, expected: Value) -> Value {
        let ty = self.ty(value);
        self.access(Op::Atomic(op, address.access(ty, Width::Full, 1)), address, &[value, expected], ty, 1)[0]
    }

    fn access(&self, op: Op, address: Address, values: &[Value], ty: Type, count: usize) -> SmallVec<[Value; 4]> {
        let offset = address.offset.unwrap_or_else(|| self.zero(Type::I32));
        let limit = address.limit.unwrap_or_else(|| self.value(UNBOUNDED));
        let args: SmallVec<[Value; 8]> = [address.base, offset, limit].iter().chain(values).copied().collect();
        self.inst(op, &args, ty, count as u32)
    }
}
