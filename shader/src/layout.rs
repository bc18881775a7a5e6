//! Where each scalar of a type lies in memory. Code generation and reflection share these trees.

use std::sync::Arc;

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
}

impl Layout {
    pub(crate) fn new(shape: Shape) -> Arc<Self> {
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
}
