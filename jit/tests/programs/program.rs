//! A small structured language, which the tests both compile and evaluate.

use softlane_ir::{AtomicOp, Op, Pattern, Type, Width};

/// The bytes of the buffer that belong to each batch.
pub const REGION: usize = 4096;

/// The types of the variables. The first half are only given values that all lanes agree on.
pub const VARIABLES: [Type; 20] = {
    use Type::{Bool, F32, F64, I32, I64};
    [I32, I32, I32, I32, F32, F32, F32, Bool, I64, F64, I32, I32, I32, I32, F32, F32, F32, Bool, I64, F64]
};

#[derive(Debug)]
pub struct Program {
    pub lanes: u32,
    pub batches: u32,
    pub body: Vec<Statement>,
}

#[derive(Clone, Debug)]
pub enum Expression {
    Constant(Type, u64),
    Variable(usize),
    /// The low or the high word of the function's third parameter.
    Argument(u32),
    /// How often the loop at this depth has run.
    Counter(usize),
    /// The lane's number plus that counter, kept as a variable of its own.
    Walker(usize),
    Lane,
    Batch,
    Apply(Op, Type, Vec<Expression>),
    /// Whether it holds in any active lane of the batch.
    Any(Box<Expression>),
    /// Its value in the lowest active lane of the batch.
    First(Box<Expression>),
}

/// Memory in the batch's region.
#[derive(Debug)]
pub struct Place {
    pub offset: Expression,
    pub displacement: i32,
    pub limit: Option<Expression>,
    pub pattern: Pattern,
    pub width: Width,
    /// Whether it is marked as exclusive and valid in all lanes.
    pub private: bool,
}

#[derive(Debug)]
pub enum Statement {
    Set(usize, Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// Runs while its counter is less than the expression. It opens two labels: its end, then the end of its body.
    Loop(Expression, Vec<Statement>),
    /// Goes to the open label with this index, the outermost being the end of the program.
    Jump(usize),
    Load(Place, Vec<usize>),
    Store(Place, Vec<Expression>),
    /// Sets a variable to the old value. The last expression is what a compare-exchange expects.
    Atomic(AtomicOp, Place, usize, [Expression; 2]),
    /// Between barriers, each invocation takes a variable from the one that is this many places further on.
    Rotate(usize, u32),
}

impl Expression {
    pub fn ty(&self) -> Type {
        match self {
            Self::Constant(ty, _) | Self::Apply(_, ty, _) => *ty,
            Self::Variable(index) => VARIABLES[*index],
            Self::Argument(_) | Self::Counter(_) | Self::Walker(_) | Self::Lane | Self::Batch => Type::I32,
            Self::Any(x) | Self::First(x) => x.ty(),
        }
    }
}
