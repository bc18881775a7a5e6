//! The comparisons of samplers and of the depth and stencil tests.

use softlane_ir::{Builder, Value};

/// In the order of `VkCompareOp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl CompareOp {
    pub const ALL: [Self; 8] = [
        Self::Never,
        Self::Less,
        Self::Equal,
        Self::LessOrEqual,
        Self::Greater,
        Self::NotEqual,
        Self::GreaterOrEqual,
        Self::Always,
    ];

    /// The operation with this `VkCompareOp` value.
    pub fn from_raw(raw: u32) -> Option<Self> {
        Self::ALL.get(raw as usize).copied()
    }

    /// The `Bool` result of `reference OP stored`, for floats or signed integers.
    pub fn emit(self, b: &Builder, reference: Value, stored: Value) -> Value {
        match self {
            Self::Never => b.value(false),
            Self::Less => b.lt(reference, stored),
            Self::Equal => b.eq(reference, stored),
            Self::LessOrEqual => b.le(reference, stored),
            Self::Greater => b.gt(reference, stored),
            Self::NotEqual => b.ne(reference, stored),
            Self::GreaterOrEqual => b.ge(reference, stored),
            Self::Always => b.value(true),
        }
    }
}
