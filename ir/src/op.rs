//! The instruction set. [`crate::eval`] is the exact definition of every lane-wise operation.

use crate::{Table, Type};

/// What an instruction does. Operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `[x]`
    Unary(Unary),
    /// `[x, y]`, of one type.
    Binary(Binary),
    /// `[x, y]`, giving a `Bool`.
    Compare(Condition),
    /// `[x]`, giving the result's type.
    Convert(Conversion),
    /// `[x, y, z]`: `x * y + z`, rounded once.
    Fma,
    /// `[condition, if_true, if_false]`
    Select,

    /// `[x]`: a uniform value in every lane. Only lowering makes it.
    Splat,
    /// `[x]`: lane `i` of each quad takes that quad's lane `self.0[i]`. Not for `Bool`.
    QuadSwizzle([u8; 4]),
    /// `[x, lane]`: each lane takes lane `lane % lanes` of `x`, which has 32 bits.
    Permute,
    /// `[x, lane]`: the uniform value of lane `lane % lanes`, which is uniform. Not for `Bool`.
    Extract,
    /// `[x]`: a uniform `I64` with a bit for each lane, active or not, where `x` is true.
    Ballot,
    /// `[x]`: whether `x` is true in any lane, active or not. Uniform.
    Any,
    /// `[bits]`: the inverse of `Ballot`. Bits past the last lane are ignored.
    FromBits,
    /// `[]`: the lanes that have reached this point. Lowering removes it.
    Active,
    /// `[]`: the uniform `I32` number of the running batch. Lowering removes it.
    Batch,
    /// `[]`: waits for all batches. Lowering removes it.
    Barrier,

    /// `[base, offset, guard]`, giving [`Access::count`] results.
    Load(Access),
    /// `[base, offset, guard, values..]`. Where lanes overlap, the highest wins.
    Store(Access),
    /// `[base, offset, guard, value, expected]`, giving the old value. Sequentially consistent, but an
    /// [`AtomicOp::Apply`] that changes nothing may be a plain load.
    Atomic(AtomicOp, Access),
    /// `[]`: other threads see no later access before an earlier one, except a load before a store.
    Fence,
    /// `[function, a, b, c, d]`, all uniform `I64`s: calls a [`HostFunction`], once for all lanes. It may do so even if
    /// none is active. An `If` around a call counts as seldom taken.
    Call,
}

/// What [`Op::Call`] calls. It runs in the default floating-point mode, and may read what the kernel has stored.
pub type HostFunction = unsafe extern "C" fn(u64, u64, u64, u64);

impl Op {
    /// Whether the results depend on the operands alone, so that the instruction may move or merge.
    pub fn is_pure(self) -> bool {
        match self {
            Self::Load(access) => access.flags.contains(MemoryFlags::INVARIANT),
            Self::Active => false,
            _ => !self.has_effect(),
        }
    }

    /// Whether the instruction must run even if nothing uses its results.
    pub fn has_effect(self) -> bool {
        matches!(self, Self::Store(_) | Self::Atomic(..) | Self::Fence | Self::Barrier | Self::Call)
    }

    /// Whether each lane's result depends on that lane's operands alone.
    pub fn is_lanewise(self) -> bool {
        matches!(
            self,
            Self::Unary(_) | Self::Binary(_) | Self::Compare(_) | Self::Convert(_) | Self::Fma | Self::Select
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// Of a `Bool`, or of each bit of an integer.
    Not,
    /// Of a float it flips the sign bit and nothing else.
    Neg,
    /// Of a float it clears the sign bit and nothing else.
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    /// Byte `i` of an `I32` takes its byte `self.0[i]`, or zero for [`ZERO_BYTE`].
    Bytes([u8; 4]),
}

/// The selector of [`Unary::Bytes`] that gives zero.
pub const ZERO_BYTE: u8 = 0x80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Float or signed. Integer division by zero gives zero, and overflow wraps.
    Div,
    DivUnsigned,
    /// The upper half of a signed product.
    MulHigh,
    MulHighUnsigned,
    /// Float or signed: `if x < y { x } else { y }`, so a NaN on either side gives `y`.
    Min,
    /// Float or signed: `if x > y { x } else { y }`.
    Max,
    MinUnsigned,
    MaxUnsigned,
    And,
    Or,
    Xor,
    /// Shifts take their amount modulo the width.
    Shl,
    ShrSigned,
    Shr,
    /// The `Pair` operations treat an `I32` as two 16-bit integers, and wrap.
    PairAdd,
    PairSub,
    PairMul,
    PairMulHighUnsigned,
    /// `(x * y + 0x4000) >> 15` of each signed half.
    PairMulQ15,
    /// The sum of the two signed halves' products, in 32 bits.
    PairDot,
}

impl Binary {
    pub fn is_commutative(self, ty: Type) -> bool {
        match self {
            Self::Sub | Self::Div | Self::DivUnsigned | Self::Shl | Self::ShrSigned | Self::Shr | Self::PairSub => {
                false
            }
            Self::Min | Self::Max => !ty.is_float(),
            _ => true,
        }
    }
}

/// Comparisons of floats are false if either side is a NaN, except `Ne`. `Bool`s are not compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Eq,
    Ne,
    /// Float or signed.
    Lt,
    Le,
    LtUnsigned,
    LeUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// Between an integer and a float of the same width.
    Bitcast,
    SignExtend,
    ZeroExtend,
    /// `I64` to `I32`.
    Narrow,
    SignedToFloat,
    UnsignedToFloat,
    /// Rounds towards zero. A NaN or a value out of range gives the most negative integer.
    FloatToSigned,
    /// As `FloatToSigned`, but rounds to the nearest, ties to even.
    RoundToSigned,
    /// Between `F32` and `F64`.
    FloatToFloat,
    /// From the low 16 bits of an `I32` to `F32`. Keeps the half's denormals.
    HalfToFloat,
    /// From `F32` to a zero-extended `I32`, rounding to even. Produces the half's denormals.
    FloatToHalf,
}

/// After lowering, `Apply` remains only for `And`, `Or` and `Xor`, and only if nothing reads its result.
/// `ApplyToFloats` does not remain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Add,
    Exchange,
    CompareExchange,
    /// Combines the old value with the operand.
    Apply(Binary),
    /// Adds, or takes the minimum or the maximum, as floats. Those two prefer a number to a NaN.
    ApplyToFloats(Binary),
}

/// How a memory instruction touches memory.
///
/// A lane's address is the uniform `I64` `base`, plus its signed `I32` `offset`, plus `displacement`. No alignment
/// is assumed. The 16 bytes at `base` must always be readable, so that idle lanes have somewhere to point.
///
/// Before lowering, `guard` is the `I32` number of valid bytes from `base`, or [`UNBOUNDED`]. After lowering it is
/// the `Bool` mask of lanes that take part. The others touch nothing, and read zero. A `Uniform` load and a `Table`
/// access may instead keep a uniform number of bytes, which then decides alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The type of every element: 32 or 64 bits.
    pub ty: Type,
    pub width: Width,
    /// How many consecutive elements each lane moves: up to four if they are 32-bit words, otherwise one.
    pub count: u8,
    pub displacement: i32,
    pub pattern: Pattern,
    pub flags: MemoryFlags,
}

/// The `guard` of an access that its author has kept in bounds.
pub const UNBOUNDED: u32 = u32::MAX;

impl Access {
    /// The bytes that one lane touches.
    pub fn bytes(self) -> u32 {
        u32::from(self.count)
            * match self.width {
                Width::U8 => 1,
                Width::U16 => 2,
                Width::Full => self.ty.bits() / 8,
            }
    }
}

/// The size of an element in memory. Narrow elements are zero-extended to `I32` and truncated from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    U8,
    U16,
    Full,
}

/// How the addresses of the lanes relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pattern {
    /// Nothing is known. Lowering turns it into `Uniform`, `Table` or `Rows` where it can.
    Scattered,
    /// One scalar access: every operand and result is uniform. Only lowering makes it.
    Uniform,
    /// `offset` is uniform, and each lane adds its entry of the table, which is not negative. Only lowering makes it.
    Table(Table),
    /// As `Scattered`, with a promise: in each row of this many lanes, the offset of a lane, active or not, is that of
    /// the row's first plus the lane's entry of the table, which is not negative. Only lowering makes it.
    Rows(u8, Table),
    /// `offset` is the same in the four lanes of each quad, active or not. For loads.
    QuadUniform,
    /// As `QuadUniform`, but lane `i` of the quad adds `4 * i`. For single 32-bit words.
    QuadContiguous,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MemoryFlags: u8 {
        /// Nothing writes the memory while the kernel runs, and the load is safe wherever its operands are known,
        /// whatever conditions surround it. It may be merged with others and hoisted.
        const INVARIANT = 1;
        /// The addresses of inactive lanes are valid too, so a load needs no mask.
        const ALL_LANES_VALID = 2;
        /// No other thread uses the memory, so atomics need no lock. With `ALL_LANES_VALID`, a masked store may
        /// read, blend and write back, in the order of the quads.
        const EXCLUSIVE = 4;
    }
}
