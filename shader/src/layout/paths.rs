//! Names the parts of a layout as shader source spells them: `lights[1].weights[4]`.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::{Layout, Member, Scalar, ScalarKind, Sequence, SequenceKind, Shape};

/// Something inside a layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// From the root, which has the empty path.
    pub path: String,
    /// In bytes from the start of the root.
    pub offset: u64,
    pub layout: &'a Layout,
    /// The innermost member on the path.
    pub member: Option<&'a Member>,
}

/// Puts the name of a block or variable, which may be empty, before a path inside it.
pub fn join_path(root: &str, path: &str) -> String {
    let dot = if root.is_empty() || path.is_empty() || path.starts_with('[') { "" } else { "." };
    [root, dot, path].concat()
}

impl Member {
    /// Its name. In stripped SPIR-V that is made from its `index` in the struct, as SPIRV-Cross does: `_m3`.
    pub fn label(&self, index: usize) -> Cow<'_, str> {
        self.name.as_deref().filter(|name| !name.is_empty()).map_or_else(|| format!("_m{index}").into(), Cow::from)
    }
}

impl<'a> Part<'a> {
    pub fn root(layout: &'a Layout) -> Self {
        Self { path: String::new(), offset: 0, layout, member: None }
    }

    /// A member, element, column or component. The index of a sequence may lie past its end.
    pub fn child(&self, index: u32) -> Option<Self> {
        match &self.layout.shape {
            Shape::Struct { members, .. } => {
                let member = members.get(index as usize)?;
                let path = join_path(&self.path, &member.label(index as usize));
                let offset = self.offset.saturating_add(member.offset.into());
                Some(Self { path, offset, layout: &member.layout, member: Some(member) })
            }
            Shape::Sequence(Sequence { kind, element, count, stride }) => {
                let path = match ["x", "y", "z", "w"].get(index as usize) {
                    Some(name) if *kind == SequenceKind::Vector && Some(index) < *count => join_path(&self.path, name),
                    _ => format!("{}[{index}]", self.path),
                };
                let offset = self.offset.saturating_add(u64::from(index) * u64::from(*stride));
                Some(Self { path, offset, layout: element, member: self.member })
            }
            Shape::Scalar(_) | Shape::Opaque => None,
        }
    }

    /// The members of a struct, or the first `max_elements` of a sequence. A runtime array counts as one element.
    pub fn children(&self, max_elements: u32) -> impl Iterator<Item = Self> + use<'a, '_> {
        let count = match &self.layout.shape {
            Shape::Struct { members, .. } => members.len() as u32,
            Shape::Sequence(sequence) => sequence.count.unwrap_or(1).min(max_elements),
            Shape::Scalar(_) | Shape::Opaque => 0,
        };
        (0..count).filter_map(|index| self.child(index))
    }

    /// Whether `byte` lies between its first and its last.
    pub fn holds(&self, byte: u64) -> bool {
        byte.checked_sub(self.offset).is_some_and(|inside| inside < self.layout.size.into())
    }

    fn collect_leaves(self, max_elements: u32, leaves: &mut Vec<Self>) {
        if self.layout.is_leaf() {
            leaves.push(self);
        } else {
            self.children(max_elements).for_each(|child| child.collect_leaves(max_elements, leaves));
        }
    }
}

impl Layout {
    /// Whether it holds no struct: it is a scalar, a vector, a matrix or an array of those.
    pub fn is_leaf(&self) -> bool {
        !matches!(self.array_element().shape, Shape::Struct { .. })
    }

    /// Its leaves in the order of declaration, with the first `max_elements` of each array of structs.
    pub fn leaves(&self, max_elements: u32) -> Vec<Part<'_>> {
        let mut leaves = Vec::new();
        Part::root(self).collect_leaves(max_elements, &mut leaves);
        leaves
    }

    /// The path that an access chain with these indices takes.
    pub fn path(&self, indices: &[u32]) -> String {
        indices.iter().fold(Part::root(self), |part, &index| part.child(index).unwrap_or(part)).path
    }

    /// The scalar that [holds](Part::holds) `byte`. For padding, or past the end, it is the scalar before the byte.
    pub fn scalar_at(&self, byte: u64) -> Option<Part<'_>> {
        let mut part = Part::root(self);
        loop {
            let inside = byte.checked_sub(part.offset)?;
            let index = match &part.layout.shape {
                Shape::Scalar(_) => return Some(part),
                Shape::Opaque => return None,
                Shape::Struct { members, .. } => {
                    let started = (0..).zip(members).filter(|(_, member)| u64::from(member.offset) <= inside);
                    started.max_by_key(|(_, member)| member.offset)?.0
                }
                Shape::Sequence(sequence) => {
                    // The columns of a row-major matrix are interleaved.
                    let inside = match part.layout.matrix_stride() {
                        Some(row) if sequence.kind == SequenceKind::RowMajorMatrix => inside % u64::from(row.max(1)),
                        _ => inside,
                    };
                    let last = sequence.count.map_or(Some(u32::MAX), |count| count.checked_sub(1))?;
                    (inside / u64::from(sequence.stride.max(1))).min(last.into()) as u32
                }
            };
            part = part.child(index)?;
        }
    }
}

/// The name of the type in GLSL.
impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self.kind {
            ScalarKind::Bool => "bool",
            ScalarKind::Unsigned => "uint",
            ScalarKind::Signed => "int",
            ScalarKind::Float => "float",
        };
        match (self.kind, self.bits) {
            (ScalarKind::Float, 64) => f.write_str("double"),
            (_, 32) => f.write_str(name),
            (_, bits) => write!(f, "{name}{bits}_t"),
        }
    }
}

impl Scalar {
    /// What GLSL puts before `vec` and `mat`.
    fn prefix(self) -> String {
        let letter = match self.kind {
            ScalarKind::Bool => 'b',
            ScalarKind::Unsigned => 'u',
            ScalarKind::Signed => 'i',
            ScalarKind::Float => 'f',
        };
        match (letter, self.bits) {
            ('f', 32) => String::new(),
            ('f', 64) => "d".into(),
            (_, 32) => letter.into(),
            (_, bits) => format!("{letter}{bits}"),
        }
    }
}

/// The name of the type in GLSL: `vec3`, `mat3x4`, `Light[2][]`.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let element = self.array_element();
        let prefix = element.scalar().map(Scalar::prefix).unwrap_or_default();
        match &element.shape {
            Shape::Scalar(scalar) => write!(f, "{scalar}")?,
            Shape::Struct { name, .. } => f.write_str(name.as_deref().filter(|n| !n.is_empty()).unwrap_or("struct"))?,
            Shape::Opaque => f.write_str("opaque")?,
            Shape::Sequence(outer) => {
                let count = outer.count.unwrap_or(0);
                match outer.element.sequence().and_then(|column| column.count) {
                    None => write!(f, "{prefix}vec{count}")?,
                    Some(rows) if rows == count => write!(f, "{prefix}mat{count}")?,
                    Some(rows) => write!(f, "{prefix}mat{count}x{rows}")?,
                }
            }
        }
        self.arrays().try_for_each(|array| {
            f.write_char('[')?;
            array.count.map_or(Ok(()), |count| write!(f, "{count}"))?;
            f.write_char(']')
        })
    }
}
