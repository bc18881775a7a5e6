//! Data types, `STRUCT`, and the way Amber lays them out.
//!
//! Amber's rules only resemble std140 and std430: every member is padded to the alignment of the whole structure, and
//! scalars may then move into that padding. Scripts depend on the resulting offsets, so they are kept.

use std::rc::Rc;

use super::{Parser, unknown};
use crate::data::{Component, Format, Kind, Layout, Scalar};
use crate::error::{Result, ensure, error};
use crate::parse::tokens::Tokens;

/// Bounds the work and the depth of recursion that nested structures can cause.
const MAX_NODES: usize = 4096;

#[derive(Clone, Debug)]
pub enum Type {
    Numeric(Numeric),
    Texel(Format),
    Struct(Rc<Struct>),
}

/// A scalar, vector or matrix.
#[derive(Clone, Copy, Debug)]
pub struct Numeric {
    scalar: Scalar,
    rows: usize,
    columns: usize,
    is_array: bool,
}

#[derive(Debug)]
pub struct Struct {
    /// Each member's type and explicit offset.
    members: Vec<(Type, Option<u32>)>,
    stride: Option<u32>,
    /// The number of types in this one, at any depth.
    nodes: usize,
}

impl Parser<'_> {
    pub(super) fn data_type(&self, tokens: &mut Tokens) -> Result<Type> {
        tokens.require("a data type or format", |name| {
            let plain = || Numeric::parse(name).map(Type::Numeric).or_else(|| Format::parse(name).map(Type::Texel));
            self.structs.get(name).or_else(plain)
        })
    }

    pub(super) fn structure(&mut self, tokens: &mut Tokens) -> Result<()> {
        let name = self.structs.fresh(tokens)?;
        let stride = tokens.eat("STRIDE").then(|| tokens.integer()).transpose()?;
        tokens.end_line()?;
        let mut structure = Struct { members: Vec::new(), stride, nodes: 1 };
        tokens.until_end(|tokens| {
            let member = self.data_type(tokens)?;
            tokens.word("the name of a member")?;
            let mut offset = None;
            while let Some(keyword) = tokens.take() {
                match keyword {
                    "OFFSET" => offset = Some(tokens.integer()?),
                    // Amber reads these and does nothing with them.
                    "ARRAY_STRIDE" | "MATRIX_STRIDE" => drop(tokens.integer::<u32>()?),
                    _ => unknown(keyword, "STRUCT")?,
                }
            }
            structure.nodes += if let Type::Struct(inner) = &member { inner.nodes } else { 1 };
            ensure!(structure.nodes <= MAX_NODES, "a structure has at most {MAX_NODES} members, nested ones included");
            structure.members.push((member, offset));
            Ok(())
        })?;
        ensure!(!structure.members.is_empty(), "`{name}` has no members");
        self.structs.insert(name, Type::Struct(structure.into()));
        Ok(())
    }
}

impl Numeric {
    /// Reads a name such as `uint8`, `vec3<float>[]` or `mat2x4<double>`.
    fn parse(name: &str) -> Option<Self> {
        let element = name.strip_suffix("[]").unwrap_or(name);
        let (shape, scalar) = element.strip_suffix('>').map_or(Some(("", element)), |inner| inner.split_once('<'))?;
        let (columns, rows) = match *shape.as_bytes() {
            [] => (b'1', b'1'),
            [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
            [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns, rows),
            _ => return None,
        };
        let scalar = match scalar {
            "float16" => Scalar::new(Kind::Float, 16),
            "float" => Scalar::new(Kind::Float, 32),
            "double" => Scalar::new(Kind::Float, 64),
            _ => {
                let (kind, signed) = scalar.strip_prefix('u').map_or((Kind::Sint, scalar), |rest| (Kind::Uint, rest));
                let bits = signed.strip_prefix("int")?.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;
                Scalar::new(kind, bits)
            }
        };
        Some(Self { scalar, rows: (rows - b'0').into(), columns: (columns - b'0').into(), is_array: element != name })
    }
}

impl Type {
    pub fn format(&self) -> Option<Format> {
        match self {
            Self::Numeric(Numeric { scalar, rows, columns: 1, .. }) => Format::vector(*scalar, *rows),
            Self::Texel(format) => Some(format.clone()),
            _ => None,
        }
    }

    pub fn layout(&self, std140: bool) -> Result<Layout> {
        let mut builder = Builder { std140, ..Builder::default() };
        builder.add(self)?;
        Ok(Layout { components: builder.components, stride: builder.end })
    }
}

#[derive(Default)]
struct Builder {
    std140: bool,
    components: Vec<Component>,
    end: usize,
    /// Bytes of padding just before `end`.
    padding: usize,
    /// Whether a scalar may move into that padding.
    packable: bool,
}

impl Builder {
    fn pad(&mut self, size: usize, packable: bool) {
        self.end += size;
        self.padding += size;
        self.packable = packable;
    }

    fn pad_to(&mut self, start: usize, offset: u32) -> Result<()> {
        let used = self.end - start;
        let gap = (offset as usize).checked_sub(used);
        self.pad(gap.ok_or_else(|| error!("OFFSET or STRIDE {offset} lies within the {used} bytes before it"))?, false);
        Ok(())
    }

    fn add_scalar(&mut self, scalar: Scalar) {
        if self.packable && self.padding >= scalar.size() {
            self.components.push(Component { offset: self.end - self.padding, scalar });
            self.padding -= scalar.size();
        } else {
            self.components.push(Component { offset: self.end, scalar });
            self.end += scalar.size();
            self.padding = 0;
        }
    }

    fn add(&mut self, data_type: &Type) -> Result<()> {
        match data_type {
            Type::Texel(format) => {
                let scalars = format.scalars();
                self.packable &= scalars.len() == 1;
                scalars.iter().for_each(|&scalar| self.add_scalar(scalar));
                if let [_, _, last] = scalars[..] {
                    self.pad(last.size(), false);
                }
            }
            &Type::Numeric(Numeric { scalar, rows, columns, is_array }) => {
                self.packable &= rows == 1 && !is_array;
                for _ in 0..columns {
                    (0..rows).for_each(|_| self.add_scalar(scalar));
                    if rows == 3 || self.std140 && (columns > 1 || is_array) {
                        self.pad((4 - rows) * scalar.size(), columns == 1);
                    }
                }
            }
            Type::Struct(structure) => self.add_struct(structure)?,
        }
        Ok(())
    }

    fn add_struct(&mut self, structure: &Struct) -> Result<()> {
        self.packable = false;
        let start = self.end;
        let alignment = self.member_alignment(structure);
        for (member, offset) in &structure.members {
            if let Some(offset) = *offset {
                self.pad_to(start, offset)?;
            }
            let member_start = self.end;
            self.add(member)?;
            let size = self.end - member_start;
            if (1..alignment).contains(&size) {
                self.pad(alignment - size, true);
            }
        }
        let size = self.end - start;
        match structure.stride {
            Some(stride) => self.pad_to(start, stride)?,
            None if self.std140 && !size.is_multiple_of(16) => self.pad(16 - size % 16, false),
            None => {}
        }
        Ok(())
    }

    fn member_alignment(&self, structure: &Struct) -> usize {
        let alignment = |member: &Type| {
            let (natural, is_aggregate) = match member {
                Type::Numeric(n) => (n.rows.next_power_of_two() * n.scalar.size(), n.is_array),
                Type::Texel(format) => (format.texel_size().next_power_of_two(), false),
                Type::Struct(inner) => (self.member_alignment(inner), true),
            };
            let is_matrix = matches!(member, Type::Numeric(Numeric { columns: 2.., .. }));
            if self.std140 && (is_aggregate || is_matrix) { natural.next_multiple_of(16) } else { natural }
        };
        structure.members.iter().map(|(member, _)| alignment(member)).max().unwrap_or(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offsets(members: &[&str], std140: bool) -> (Vec<usize>, usize) {
        let members = members.iter().map(|name| (Type::Numeric(Numeric::parse(name).unwrap()), None)).collect();
        let layout = Type::Struct(Struct { members, stride: None, nodes: 0 }.into()).layout(std140).unwrap();
        (layout.components.iter().map(|component| component.offset).collect(), layout.stride)
    }

    #[test]
    fn a_scalar_fills_the_padding_of_a_vec3() {
        assert_eq!(offsets(&["vec3<float>", "float"], false), (vec![0, 4, 8, 12], 16));
        assert_eq!(offsets(&["float", "vec3<float>"], false), (vec![0, 16, 20, 24], 32));
    }

    #[test]
    fn std140_pads_columns_and_array_elements() {
        assert_eq!(offsets(&["mat2x2<float>"], false), (vec![0, 4, 8, 12], 16));
        assert_eq!(offsets(&["mat2x2<float>"], true), (vec![0, 4, 16, 20], 32));
        assert_eq!(offsets(&["int32[]"], true), (vec![0], 16));
    }
}
