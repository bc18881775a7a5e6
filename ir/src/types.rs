//! The types that a lane can hold.

/// The type of one lane. Narrower integers and half floats exist in memory only ([`crate::Width`]); in a lane they
/// are held in 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Bool,
    I32,
    /// Also the type of pointers.
    I64,
    F32,
    F64,
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Every bit of the type set. Constants and interpreted lanes never have a bit outside it.
    pub fn all_ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    /// The signed integer that `bits` of this type stand for.
    pub fn sign_extend(self, bits: u64) -> i64 {
        let spare = 64 - self.bits();
        (bits << spare) as i64 >> spare
    }
}
