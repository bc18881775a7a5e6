//! How the numbers of a script lie in memory.

mod format;
mod layout;
mod number;

pub use format::Format;
pub use layout::{Component, Layout};
pub use number::{Kind, Number, Scalar, half_toward_zero, hex_float_bits};
