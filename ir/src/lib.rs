//! The lane IR: programs for one invocation, run on many SIMD lanes at once.
//!
//! [`Builder`] makes a [`Function`] in which every lane seems to follow its own path. [`lower`] turns that into the
//! form that back ends take, with uniform branches and explicit masks. Nothing here knows of SPIR-V or of a CPU.

mod builder;
pub mod eval;
mod function;
mod lower;
mod op;
mod print;
mod types;
mod verify;

pub use builder::{Address, Builder, Operand, Var};
pub use function::{
    Definition, Function, Inst, InstData, Jump, JumpData, Label, LabelData, Location, PARAMS, Region, Statement, Table,
    Value, ValueData, walk,
};
pub use lower::lower;
pub use op::{
    Access, AtomicOp, Binary, Condition, Conversion, HostFunction, MemoryFlags, Op, Pattern, UNBOUNDED, Unary, Width,
    ZERO_BYTE,
};
pub use types::Type;
pub use verify::verify;
