//! Types, and their two kinds of layout: the explicit one that decorations give, and our own for everything else.

use std::sync::{Arc, OnceLock};

use rspirv::spirv::{Decoration, Dim, ImageFormat, Op, StorageClass};

use super::Program;
use crate::error::{Result, malformed, unsupported};
use crate::module::{Decorations, Id, Instruction};
use crate::{Layout, Member, Scalar, ScalarKind, Sequence, SequenceKind, Shape};

#[derive(Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    /// How many scalars a value has.
    pub scalars: u32,
    /// The scalar that a scalar, vector or matrix consists of.
    pub scalar: Option<Scalar>,
    /// The layout where decorations give none: no padding, and each scalar in one word, or two if it has 64 bits.
    pub packed: Arc<Layout>,
    tree: Tree,
}

/// How large a type is when written out, which bounds the stack and the time of every walk over it.
#[derive(Clone, Copy, Debug, Default)]
struct Tree {
    depth: u32,
    /// Its members at every depth, with those of an array's element counted once.
    nodes: u32,
}

/// SPIR-V's limit on the nesting of structs is 255.
const MAX_DEPTH: u32 = 512;
const MAX_NODES: u32 = 1 << 20;

#[derive(Debug)]
pub(crate) enum TypeKind {
    Scalar(Scalar),
    Vector {
        element: Id,
        count: u32,
    },
    Matrix {
        column: Id,
        count: u32,
    },
    /// A runtime array has no count.
    Array {
        element: Id,
        count: Option<u32>,
    },
    Struct(Vec<Id>),
    Pointer(PointerType),
    Image(ImageType),
    Sampler,
    SampledImage(ImageType),
    /// Void, or a function.
    Valueless,
}

#[derive(Debug)]
pub(crate) struct PointerType {
    pub class: StorageClass,
    pub pointee: Id,
    /// Made on demand, since few pointers need a layout apart from their variable's.
    layout: OnceLock<Result<Arc<Layout>>>,
}

/// What a pointer is where it is a value like any other: in memory, or chosen at run time.
const POINTER: Scalar = Scalar { kind: ScalarKind::Unsigned, bits: 64 };

#[derive(Clone, Copy, Debug)]
pub(crate) struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub storage: bool,
    pub texels: Option<(ScalarKind, ImageFormat)>,
}

/// The bytes that a packed layout gives to something of this size.
pub(crate) fn packed_size(layout: &Layout) -> u32 {
    layout.size.checked_next_multiple_of(4).unwrap_or(u32::MAX)
}

impl Program {
    pub fn ty(&self, id: Id) -> Result<&Type> {
        self.types.get(id).ok_or_else(|| malformed!("{id} is not a type"))
    }

    /// The scalar that a scalar, vector or matrix type consists of.
    pub fn scalar(&self, ty: Id) -> Result<Scalar> {
        self.ty(ty)?.scalar.ok_or_else(|| malformed!("{ty} does not consist of numbers"))
    }

    pub fn pointer_type(&self, id: Id) -> Result<&PointerType> {
        match &self.ty(id)?.kind {
            TypeKind::Pointer(pointer) => Ok(pointer),
            _ => Err(malformed!("{id} is not a pointer type")),
        }
    }

    pub fn pointee(&self, pointer: Id) -> Result<Id> {
        Ok(self.pointer_type(pointer)?.pointee)
    }

    /// The layout of what a pointer points to, going by its type alone.
    pub fn pointee_layout<'a>(&'a self, pointer: &'a PointerType) -> Result<&'a Arc<Layout>> {
        let layout = pointer.layout.get_or_init(|| match pointer.class {
            StorageClass::Workgroup if !self.has_workgroup_blocks() => Ok(self.ty(pointer.pointee)?.packed.clone()),
            _ => {
                let ty = self.block_of_array(pointer).unwrap_or(pointer.pointee);
                self.explicit_layout(ty, self.decorations(ty))
            }
        });
        layout.as_ref().map_err(Clone::clone)
    }

    /// The block of each element, if the pointer is to a whole array of descriptors.
    pub fn block_of_array(&self, pointer: &PointerType) -> Option<Id> {
        let TypeKind::Array { element, .. } = self.ty(pointer.pointee).ok()?.kind else { return None };
        (pointer.class == StorageClass::StorageBuffer && self.decorations(element).has(Decoration::Block))
            .then_some(element)
    }

    /// The type of the part of a composite that `indices` name, and how many scalars come before it.
    pub fn part(&self, composite: Id, indices: &[u32]) -> Result<(Id, usize)> {
        indices.iter().try_fold((composite, 0), |(ty, start), &index| match &self.ty(ty)?.kind {
            &(TypeKind::Vector { element, count }
            | TypeKind::Matrix { column: element, count }
            | TypeKind::Array { element, count: Some(count) })
                if index < count =>
            {
                Ok((element, start + index as usize * self.ty(element)?.scalars as usize))
            }
            TypeKind::Struct(members) if (index as usize) < members.len() => {
                let before = members[..index as usize].iter().map(|&member| Ok(self.ty(member)?.scalars as usize));
                Ok((members[index as usize], start + before.sum::<Result<usize>>()?))
            }
            _ => Err(malformed!("{ty} has no part {index}")),
        })
    }

    /// Lets structs hold a pointer whose own declaration comes later.
    pub(super) fn declare_forward_pointer(&mut self, id: Id) {
        let packed = Layout::new(Shape::Scalar(POINTER));
        self.types.insert(
            id,
            Type { kind: TypeKind::Scalar(POINTER), scalars: 1, scalar: Some(POINTER), packed, tree: Tree::default() },
        );
    }

    pub(super) fn declare_type(&mut self, instruction: Instruction) -> Result<()> {
        let kind = self.decode_type(instruction)?;
        let (scalars, scalar) = match &kind {
            TypeKind::Scalar(scalar) => (1, Some(*scalar)),
            TypeKind::Pointer(_) => (1, Some(POINTER)),
            &(TypeKind::Vector { element, count } | TypeKind::Matrix { column: element, count }) => {
                (self.ty(element)?.scalars.saturating_mul(count), self.ty(element)?.scalar)
            }
            TypeKind::Array { element, count } => (self.ty(*element)?.scalars.saturating_mul(count.unwrap_or(0)), None),
            TypeKind::Struct(members) => {
                (members.iter().try_fold(0, |sum, &member| Ok(self.ty(member)?.scalars.saturating_add(sum)))?, None)
            }
            _ => (0, None),
        };
        let (packed, tree) = (self.packed_layout(instruction.result, &kind)?, self.tree(&kind)?);
        self.types.insert(instruction.result, Type { kind, scalars, scalar, packed, tree });
        Ok(())
    }

    fn tree(&self, kind: &TypeKind) -> Result<Tree> {
        let parts = match kind {
            TypeKind::Struct(members) => members,
            TypeKind::Array { element, .. }
            | TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. } => std::slice::from_ref(element),
            _ => &[][..],
        };
        parts.iter().try_fold(Tree::default(), |tree, &part| {
            let part = self.ty(part)?.tree;
            match (tree.depth.max(part.depth + 1), tree.nodes + part.nodes + 1) {
                (depth @ ..=MAX_DEPTH, nodes @ ..=MAX_NODES) => Ok(Tree { depth, nodes }),
                _ => Err(unsupported!(
                    "a type nested more than {MAX_DEPTH} deep, or of more than {MAX_NODES} members in all"
                )),
            }
        })
    }

    fn decode_type(&self, instruction: Instruction) -> Result<TypeKind> {
        let (first, second) = (instruction.word(0), instruction.word(1));
        let scalar = |kind, bits| TypeKind::Scalar(Scalar { kind, bits });
        Ok(match instruction.op {
            Op::TypeVoid | Op::TypeFunction => TypeKind::Valueless,
            Op::TypeBool => scalar(ScalarKind::Bool, 32),
            Op::TypeInt if matches!(first, 8 | 16 | 32 | 64) => {
                scalar(if second == 0 { ScalarKind::Unsigned } else { ScalarKind::Signed }, first)
            }
            Op::TypeFloat if matches!(instruction.operands, [16 | 32 | 64]) => scalar(ScalarKind::Float, first),
            Op::TypeVector if matches!(second, 2..=4) => TypeKind::Vector { element: Id(first), count: second },
            Op::TypeMatrix if matches!(second, 2..=4) => TypeKind::Matrix { column: Id(first), count: second },
            Op::TypeArray => TypeKind::Array { element: Id(first), count: Some(self.constant_word(Id(second))?) },
            Op::TypeRuntimeArray => TypeKind::Array { element: Id(first), count: None },
            Op::TypeStruct => TypeKind::Struct(instruction.ids_from(0).collect()),
            Op::TypePointer => TypeKind::Pointer(PointerType {
                class: instruction.enumerant(0, StorageClass::from_u32)?,
                pointee: Id(second),
                layout: OnceLock::new(),
            }),
            Op::TypeSampler => TypeKind::Sampler,
            Op::TypeImage => TypeKind::Image(ImageType {
                dim: instruction.enumerant(1, Dim::from_u32)?,
                arrayed: instruction.word(3) != 0,
                storage: instruction.word(5) == 2,
                texels: self.ty(Id(first))?.scalar.map(|it| it.kind).zip(ImageFormat::from_u32(instruction.word(6))),
            }),
            Op::TypeSampledImage => match self.ty(Id(first))?.kind {
                TypeKind::Image(image) => TypeKind::SampledImage(image),
                _ => return Err(malformed!("{} is not an image type", Id(first))),
            },
            _ => return Err(unsupported!("this type")),
        })
    }

    fn packed_layout(&self, id: Id, kind: &TypeKind) -> Result<Arc<Layout>> {
        let sequence = |kind, element, count| {
            let element = self.ty(element)?.packed.clone();
            Ok(Shape::Sequence(Sequence { kind, stride: packed_size(&element), element, count }))
        };
        Ok(Layout::new(match kind {
            TypeKind::Scalar(scalar) => Shape::Scalar(*scalar),
            TypeKind::Pointer(_) => Shape::Scalar(POINTER),
            TypeKind::Vector { element, count } => sequence(SequenceKind::Vector, *element, Some(*count))?,
            TypeKind::Matrix { column, count } => sequence(SequenceKind::ColumnMajorMatrix, *column, Some(*count))?,
            TypeKind::Array { element, count } => sequence(SequenceKind::Array, *element, *count)?,
            TypeKind::Struct(members) => {
                let mut end = 0u32;
                self.struct_shape(id, members, |member, _| {
                    let layout = self.ty(member)?.packed.clone();
                    let offset = end;
                    end = end.saturating_add(packed_size(&layout));
                    Ok((offset, layout))
                })?
            }
            _ => Shape::Opaque,
        }))
    }

    /// The layout that Offset, ArrayStride, MatrixStride and RowMajor give to a type.
    ///
    /// `member` holds the decorations of the innermost enclosing member, since those of a matrix sit there, however
    /// many arrays lie between.
    pub(super) fn explicit_layout(&self, id: Id, member: &Decorations) -> Result<Arc<Layout>> {
        let ty = self.ty(id)?;
        let required = |decorations: &Decorations, decoration| {
            decorations.get(decoration).ok_or_else(|| malformed!("{id} is in a block, but lacks {decoration:?}"))
        };
        let vector = |ty: &Type, stride| match (&ty.packed.shape, ty.scalar) {
            (Shape::Sequence(vector), Some(scalar)) => {
                let stride = Option::unwrap_or(stride, scalar.bytes());
                Ok(Shape::Sequence(Sequence { element: vector.element.clone(), stride, ..*vector }))
            }
            _ => Err(malformed!("{id} does not consist of scalars")),
        };
        Ok(Layout::new(match &ty.kind {
            TypeKind::Scalar(_) | TypeKind::Pointer(_) => return Ok(ty.packed.clone()),
            TypeKind::Vector { .. } if ty.scalar.is_some_and(|scalar| scalar.bits >= 32) => {
                return Ok(ty.packed.clone());
            }
            TypeKind::Vector { .. } => vector(ty, None)?,
            TypeKind::Matrix { column, count } => {
                let matrix_stride = required(member, Decoration::MatrixStride)?;
                let (kind, stride, component_stride) = match ty.scalar {
                    Some(scalar) if member.has(Decoration::RowMajor) => {
                        (SequenceKind::RowMajorMatrix, scalar.bytes(), Some(matrix_stride))
                    }
                    _ => (SequenceKind::ColumnMajorMatrix, matrix_stride, None),
                };
                let element = Layout::new(vector(self.ty(*column)?, component_stride)?);
                Shape::Sequence(Sequence { kind, element, count: Some(*count), stride })
            }
            TypeKind::Array { element, count } => Shape::Sequence(Sequence {
                kind: SequenceKind::Array,
                element: self.explicit_layout(*element, member)?,
                count: *count,
                stride: required(self.decorations(id), Decoration::ArrayStride)?,
            }),
            TypeKind::Struct(members) => self.struct_shape(id, members, |member, decorations| {
                Ok((required(decorations, Decoration::Offset)?, self.explicit_layout(member, decorations)?))
            })?,
            _ => return Err(unsupported!("type {id} in a block")),
        }))
    }

    /// `place` gives each member's offset and layout.
    fn struct_shape(
        &self,
        id: Id,
        members: &[Id],
        mut place: impl FnMut(Id, &Decorations) -> Result<(u32, Arc<Layout>)>,
    ) -> Result<Shape> {
        let members = members.iter().enumerate().map(|(index, &member)| {
            let decorations = self.module.decorations().of_member(id, index);
            let (offset, layout) = place(member, decorations)?;
            Ok(Member { name: decorations.name.clone(), offset, layout, points_to: self.addressed_name(member) })
        });
        Ok(Shape::Struct { name: self.decorations(id).name.clone(), members: members.collect::<Result<_>>()? })
    }
}
