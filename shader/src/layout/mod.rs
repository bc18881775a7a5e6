//! Where each scalar of a type lies in memory. Code generation and reflection share these trees.

mod paths;

use std::sync::Arc;

pub use paths::{Part, join_path};

/// How the bits of a scalar are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScalarKind {
    Bool,
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub kind: ScalarKind,
    /// 8, 16, 32 or 64; a Boolean takes 32.
    pub bits: u32,
}

impl Scalar {
    pub const fn bytes(self) -> u32 {
        self.bits / 8
    }
}

/// A type, laid out. All sizes, offsets and strides are in bytes.
#[derive(Debug, PartialEq, Eq)]
pub struct Layout {
    /// The end of the last scalar, with a runtime array taken as empty.
    pub size: u32,
    pub shape: Shape,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Shape {
    Scalar(Scalar),
    Sequence(Sequence),
    Struct {
        name: Option<Box<str>>,
        members: Vec<Member>,
    },
    /// An image or a sampler: it has no bytes.
    Opaque,
}

/// Equal elements at a fixed distance.
///
/// A matrix is always a sequence of columns. In a row-major one they lie a scalar apart, and their components a
/// `MatrixStride` apart.
#[derive(Debug, PartialEq, Eq)]
pub struct Sequence {
    pub kind: SequenceKind,
    pub element: Arc<Layout>,
    /// `None` for a runtime array.
    pub count: Option<u32>,
    pub stride: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SequenceKind {
    Vector,
    ColumnMajorMatrix,
    RowMajorMatrix,
    Array,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Member {
    pub name: Option<Box<str>>,
    pub offset: u32,
    pub layout: Arc<Layout>,
    /// If its scalars are device addresses, the name of the type behind them.
    pub points_to: Option<Box<str>>,
}

impl Layout {
    /// Works out the size.
    pub fn new(shape: Shape) -> Arc<Self> {
        let size = match &shape {
            Shape::Scalar(scalar) => scalar.bytes(),
            Shape::Sequence(Sequence { count: Some(count @ 1..), stride, element, .. }) => {
                (count - 1).saturating_mul(*stride).saturating_add(element.size)
            }
            Shape::Struct { members, .. } => {
                members.iter().map(|member| member.offset.saturating_add(member.layout.size)).max().unwrap_or(0)
            }
            Shape::Sequence(_) | Shape::Opaque => 0,
        };
        Arc::new(Self { size, shape })
    }

    /// Visits each scalar with its offset from `start`, in the order of declaration.
    pub fn for_each_scalar(&self, start: u32, visit: &mut impl FnMut(u32, Scalar)) {
        match &self.shape {
            Shape::Scalar(scalar) => visit(start, *scalar),
            Shape::Sequence(sequence) => {
                for index in 0..sequence.count.unwrap_or(0) {
                    let offset = start.saturating_add(index.saturating_mul(sequence.stride));
                    sequence.element.for_each_scalar(offset, visit);
                }
            }
            Shape::Struct { members, .. } => {
                for member in members {
                    member.layout.for_each_scalar(start.saturating_add(member.offset), visit);
                }
            }
            Shape::Opaque => {}
        }
    }

    pub fn sequence(&self) -> Option<&Sequence> {
        if let Shape::Sequence(sequence) = &self.shape { Some(sequence) } else { None }
    }

    /// The members of a struct; anything else has none.
    pub fn members(&self) -> &[Member] {
        if let Shape::Struct { members, .. } = &self.shape { members } else { &[] }
    }

    pub fn array(&self) -> Option<&Sequence> {
        self.sequence().filter(|sequence| sequence.kind == SequenceKind::Array)
    }

    /// Each dimension of an array, the outermost first.
    pub fn arrays(&self) -> impl Iterator<Item = &Sequence> {
        std::iter::successors(self.array(), |array| array.element.array())
    }

    /// What is left without the dimensions of an array.
    pub fn array_element(&self) -> &Self {
        self.arrays().last().map_or(self, |array| &array.element)
    }

    /// The scalar that anything but a struct consists of.
    pub fn scalar(&self) -> Option<Scalar> {
        match &self.shape {
            Shape::Scalar(scalar) => Some(*scalar),
            Shape::Sequence(sequence) => sequence.element.scalar(),
            Shape::Struct { .. } | Shape::Opaque => None,
        }
    }

    /// The vectors of a matrix as memory has them, rows or columns: how many, and how many scalars each has.
    pub fn matrix_vectors(&self) -> Option<(u32, u32)> {
        let matrix = self.sequence().filter(|sequence| sequence.kind != SequenceKind::Array)?;
        let (columns, rows) = (matrix.count?, matrix.element.sequence()?.count?);
        Some(if matrix.kind == SequenceKind::RowMajorMatrix { (rows, columns) } else { (columns, rows) })
    }

    /// The `MatrixStride` of a matrix.
    pub fn matrix_stride(&self) -> Option<u32> {
        let matrix = self.sequence()?;
        match matrix.kind {
            SequenceKind::ColumnMajorMatrix => Some(matrix.stride),
            SequenceKind::RowMajorMatrix => Some(matrix.element.sequence()?.stride),
            SequenceKind::Vector | SequenceKind::Array => None,
        }
    }

    /// The size as GLSL and reflection tools count it: the last element of an array or matrix takes a whole stride.
    pub fn extent(&self) -> u64 {
        let strided = match (&self.shape, self.matrix_vectors().zip(self.matrix_stride())) {
            (_, Some(((vectors, _), stride))) => u64::from(vectors) * u64::from(stride),
            (Shape::Sequence(sequence), _) => u64::from(sequence.count.unwrap_or(0)) * u64::from(sequence.stride),
            _ => self.members().iter().map(|m| u64::from(m.offset) + m.layout.extent()).max().unwrap_or(0),
        };
        strided.max(self.size.into())
    }
}
