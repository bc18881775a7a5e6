//! Host structs that match blocks. This module plans their fields; each language has a printer.

mod c;
mod names;
mod rust;

use std::collections::HashMap;
use std::str::FromStr;

use softlane_shader::{Layout, Scalar, ScalarKind, Shape};

use self::names::{Names, comment};
use super::outline::{majorness, type_name};
use super::rules::{Rules, by_offset, is_open};
use super::{Layouts, table};
use crate::Error;

/// A language that [`Layouts::emit`] writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostLanguage {
    /// With bytemuck's derives.
    Rust,
    /// C11, which C++ compilers take too.
    C,
}

impl FromStr for HostLanguage {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "rust" => Ok(Self::Rust),
            "c" => Ok(Self::C),
            _ => Err(Error::new("expected `rust` or `c`")),
        }
    }
}

impl Layouts {
    /// A struct for each block, with explicit padding, and assertions of its offsets and size.
    pub fn emit(&self, language: HostLanguage) -> Result<String, Error> {
        if let Some(error) = self.errors().first() {
            return Err(Error::new(format!("no struct can match {error}")));
        }
        let reserved = match language {
            HostLanguage::Rust => rust::RESERVED,
            HostLanguage::C => c::RESERVED,
        };
        let mut plan =
            Plan { structs: Vec::new(), names: Names::new(reserved), known: HashMap::new(), rules: Rules::Scalar };
        for block in self.blocks.iter().map(|listed| &listed.item) {
            let layout = &block.layout;
            plan.rules = Rules::ALL.into_iter().rfind(|rules| rules.produce(layout)).unwrap_or(Rules::Scalar);
            let size = if is_open(layout) {
                layout.extent()
            } else {
                layout.extent().next_multiple_of(Rules::Scalar.alignment(layout))
            };
            let index = plan.record(&block.name, layout, size);
            plan.structs[index].comment.get_or_insert(table::heading(block));
        }
        match language {
            _ if plan.structs.is_empty() => Err(Error::new(self.listing())),
            HostLanguage::Rust => Ok(rust::print(&plan.structs)),
            HostLanguage::C => Ok(c::print(&plan.structs)),
        }
    }
}

/// A struct without implicit padding. It comes after those that it holds.
struct Struct {
    name: String,
    comment: Option<String>,
    fields: Vec<Field>,
    /// Without a runtime array.
    size: u64,
    /// An alignment below the natural one, where `size` is no multiple of that.
    packing: Option<u64>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Field {
    name: String,
    offset: u64,
    ty: Type,
    /// The type in the shader. Padding has none.
    comment: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Type {
    base: Base,
    /// The outermost first; `None` for a runtime array.
    dimensions: Vec<Option<u64>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Base {
    Scalar(Scalar),
    /// By index.
    Struct(usize),
}

impl Type {
    fn array(scalar: Scalar, lengths: &[u64]) -> Self {
        // Neither language has a stable 16-bit float, or a Boolean of four bytes.
        let is_foreign = scalar.kind == ScalarKind::Bool || scalar == Scalar { kind: ScalarKind::Float, bits: 16 };
        let scalar = if is_foreign { Scalar { kind: ScalarKind::Unsigned, ..scalar } } else { scalar };
        Self { base: Base::Scalar(scalar), dimensions: lengths.iter().copied().map(Some).collect() }
    }

    fn bytes(count: u64) -> Self {
        Self::array(Scalar { kind: ScalarKind::Unsigned, bits: 8 }, &[count])
    }

    /// Long runs are words where they can be, since bytemuck's default features stop at 32 elements.
    fn padding(offset: u64, size: u64) -> Self {
        let in_words = size > 32 && offset.is_multiple_of(4) && size.is_multiple_of(4);
        if in_words {
            Self::array(Scalar { kind: ScalarKind::Unsigned, bits: 32 }, &[size / 4])
        } else {
            Self::bytes(size)
        }
    }

    fn is_open(&self) -> bool {
        self.dimensions.first() == Some(&None)
    }
}

struct Plan {
    structs: Vec<Struct>,
    names: Names,
    known: HashMap<(String, Vec<Field>), usize>,
    /// Of the block in hand. They round the size of a struct that is no array's element.
    rules: Rules,
}

impl Plan {
    /// The index of a struct of `size` bytes with the members of `layout`.
    fn record(&mut self, name: &str, layout: &Layout, size: u64) -> usize {
        let (members, root) = (by_offset(layout), softlane_shader::Part::root(layout));
        let ends = members.iter().skip(1).map(|(_, next)| u64::from(next.offset)).chain([size]);
        let mut placed = Vec::new();
        for (part, end) in members.iter().filter_map(|&(index, _)| root.child(index)).zip(ends) {
            let (ty, size) = self.ty(part.layout, end - part.offset);
            let major = majorness(part.layout).map(|major| format!(", {major} by {major}")).unwrap_or_default();
            let comment = Some(format!("{}{major}", type_name(&part)));
            placed.push((Field { name: part.path, offset: part.offset, ty, comment }, size));
        }
        self.define(name, placed, size)
    }

    /// A type for `layout` that takes no more than `room` bytes, and how many it takes.
    fn ty(&mut self, layout: &Layout, room: u64) -> (Type, u64) {
        let extent = layout.extent();
        match (&layout.shape, layout.scalar(), layout.array()) {
            (Shape::Struct { .. }, ..) => {
                let size = extent.next_multiple_of(self.rules.alignment(layout)).min(room);
                (
                    Type { base: Base::Struct(self.record(&layout.to_string(), layout, size)), dimensions: Vec::new() },
                    size,
                )
            }
            // Scalar layout lets the next member start in the padding of the last element, which no array can express.
            _ if extent > room => (Type::bytes(layout.size.into()), layout.size.into()),
            (_, _, Some(array)) => {
                let mut ty = self.element(&array.element, array.stride.into());
                ty.dimensions.insert(0, array.count.map(u64::from));
                (ty, extent)
            }
            (_, Some(scalar), None) => {
                let scalars = extent / u64::from(scalar.bytes());
                let lengths = match (layout.matrix_vectors(), layout.sequence()) {
                    (Some((vectors, _)), _) => vec![vectors.into(), scalars / u64::from(vectors)],
                    (None, vector) => Vec::from_iter(vector.map(|_| scalars)),
                };
                (Type::array(scalar, &lengths), extent)
            }
            (_, None, None) => (Type::bytes(extent), extent),
        }
    }

    /// A type of exactly `stride` bytes.
    fn element(&mut self, layout: &Layout, stride: u64) -> Type {
        let name = layout.to_string();
        let index = if let Shape::Struct { .. } = layout.shape {
            self.record(&name, layout, stride)
        } else {
            let (ty, size) = self.ty(layout, stride);
            if size == stride {
                return ty;
            }
            let wrapper = format!("Padded{}{}Stride{stride}", name[..1].to_uppercase(), &name[1..]);
            self.define(
                &wrapper,
                vec![(Field { name: "value".into(), offset: 0, ty, comment: Some(name) }, size)],
                stride,
            )
        };
        Type { base: Base::Struct(index), dimensions: Vec::new() }
    }

    /// Adds padding between fields of the given sizes, and reuses an equal struct.
    fn define(&mut self, name: &str, placed: Vec<(Field, u64)>, size: u64) -> usize {
        let mut names = Names::new(self.names.reserved);
        let placed: Vec<_> =
            placed.into_iter().map(|(f, size)| (Field { name: names.fresh(&f.name), ..f }, size)).collect();
        let (mut fields, mut end, mut holes) = (Vec::new(), 0, 0..);
        let mut pad = |offset: u64, end: u64| {
            let name = (end > offset).then(|| names.fresh(&format!("_pad{}", holes.next().unwrap_or(0))))?;
            Some(Field { name, offset, ty: Type::padding(offset, end - offset), comment: None })
        };
        for (field, size) in placed {
            fields.extend(pad(end, field.offset));
            end = field.offset + size;
            fields.push(field);
        }
        // C has no empty structs, so one of those gets a byte.
        let size = if fields.is_empty() { size.max(1) } else { size };
        fields.extend(pad(end, size));
        let key = (name.to_owned(), fields.clone());
        if let Some(&index) = self.known.get(&key) {
            return index;
        }
        let natural = fields.iter().map(|field| self.alignment(field.ty.base)).max().unwrap_or(1);
        let packing = (size % natural != 0).then(|| 1 << size.trailing_zeros());
        self.structs.push(Struct { name: self.names.fresh(name), comment: None, fields, size, packing });
        self.known.insert(key, self.structs.len() - 1);
        self.structs.len() - 1
    }

    fn alignment(&self, base: Base) -> u64 {
        match base {
            Base::Scalar(scalar) => scalar.bytes().into(),
            Base::Struct(index) => {
                let Struct { fields, packing, .. } = &self.structs[index];
                packing.or_else(|| fields.iter().map(|field| self.alignment(field.ty.base)).max()).unwrap_or(1)
            }
        }
    }
}
