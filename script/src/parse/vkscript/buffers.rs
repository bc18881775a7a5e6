//! Uniform buffers, storage buffers and push constants, which exist as soon as a command mentions them.

use std::collections::BTreeMap;

use ash::vk::DescriptorType;

use super::Parser;
use crate::data::{Component, Kind, Layout, Number, Scalar};
use crate::error::{Result, bail, ensure, error};
use crate::model::{Action, Binding, Buffer, BufferId, Descriptor, Script, Slot};
use crate::parse::tokens::{Tokens, integer};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Space {
    Uniform,
    Storage,
    Push,
}

#[derive(Clone, Copy, Default)]
struct Packing {
    std140: bool,
    row_major: bool,
}

#[derive(Default)]
pub struct Buffers {
    bound: BTreeMap<Slot, Bound>,
    push_constants: Option<BufferId>,
    /// What `layout` commands have set, by [`Space`].
    packings: [Option<Packing>; 3],
}

struct Bound {
    space: Space,
    buffer: BufferId,
    declared_size: usize,
    /// Amber counts the declared size in elements of the first type that is used with the buffer.
    unit: Option<usize>,
}

impl Buffers {
    /// Settles each buffer's size, and binds them all to every pipeline.
    pub fn bind_all(self, script: &mut Script) -> Result<()> {
        let mut bindings = BTreeMap::new();
        for (slot, Bound { space, buffer, declared_size, unit }) in self.bound {
            grow(&mut script[buffer], declared_size * unit.unwrap_or(1))?;
            let is_uniform = space == Space::Uniform;
            let kind = if is_uniform { DescriptorType::UNIFORM_BUFFER } else { DescriptorType::STORAGE_BUFFER };
            let descriptors = vec![Descriptor { buffer: Some(buffer), ..Descriptor::default() }];
            bindings.insert(slot, Binding { kind, descriptors });
        }
        for pipeline in &mut script.pipelines {
            pipeline.bindings = bindings.clone();
            pipeline.push_constants = self.push_constants;
        }
        Ok(())
    }
}

fn grow(buffer: &mut Buffer, size: usize) -> Result<()> {
    buffer.set_elements(buffer.elements.max(size)).map_err(|error| error.at(buffer.line))
}

impl Parser {
    /// The rest of a `ubo` or `ssbo` command.
    pub(super) fn buffer_command(&mut self, space: Space, tokens: &mut Tokens) -> Result<Option<Action>> {
        if tokens.eat("layout") {
            return self.packing(space, tokens).map(|()| None);
        }
        let slot = self.declare(space, tokens)?;
        if tokens.eat("subdata") {
            return self.write(space, Some(slot), tokens).map(Some);
        }
        let size = tokens.integer::<u32>()? as usize;
        self.buffers.bound.entry(slot).and_modify(|bound| bound.declared_size = bound.declared_size.max(size));
        Ok(None)
    }

    /// The rest of a `push` or `uniform` command.
    pub(super) fn uniform_command(&mut self, tokens: &mut Tokens) -> Result<Option<Action>> {
        if tokens.eat("layout") {
            self.packing(Space::Push, tokens).map(|()| None)
        } else if tokens.eat("ubo") {
            let slot = self.declare(Space::Uniform, tokens)?;
            self.write(Space::Uniform, Some(slot), tokens).map(Some)
        } else {
            self.write(Space::Push, None, tokens).map(Some)
        }
    }

    fn packing(&mut self, space: Space, tokens: &mut Tokens) -> Result<()> {
        let mut packing = Packing::default_for(space);
        while let Some(word) = tokens.take() {
            match word {
                "std140" | "std430" => packing.std140 = word == "std140",
                "row_major" | "column_major" => packing.row_major = word == "row_major",
                _ => bail!("unknown layout `{word}`"),
            }
        }
        self.buffers.packings[space as usize] = Some(packing);
        Ok(())
    }

    /// Reads a binding, and creates its buffer if this is the first mention.
    fn declare(&mut self, space: Space, tokens: &mut Tokens) -> Result<Slot> {
        let slot = slot(tokens)?;
        let bound = self.buffers.bound.entry(slot).or_insert_with(|| {
            let name =
                format!("{} {}:{}", if space == Space::Uniform { "ubo" } else { "ssbo" }, slot.set, slot.binding);
            let buffer = self.script.add_buffer(Buffer::new(&name, tokens.line(), Layout::bytes(), None));
            Bound { space, buffer, declared_size: 0, unit: None }
        });
        ensure!(bound.space == space, "this binding is already `{}`", self.script[bound.buffer].name);
        Ok(slot)
    }

    /// The buffer at `slot`, which is about to be used with elements of the given layout.
    pub(super) fn bound_buffer(&mut self, slot: Slot, layout: &Layout) -> Result<BufferId> {
        let unit = if self.is_amber() { layout.stride } else { 1 };
        let bound = self.buffers.bound.get_mut(&slot);
        let bound = bound.ok_or_else(|| error!("there is no buffer at binding {}:{}", slot.set, slot.binding))?;
        bound.unit.get_or_insert(unit);
        Ok(bound.buffer)
    }

    fn write(&mut self, space: Space, slot: Option<Slot>, tokens: &mut Tokens) -> Result<Action> {
        let (_, layout) = self.typed_layout(space, tokens)?;
        let offset = tokens.integer::<u32>()? as usize;
        let mut bytes = layout.encode(self.values(&layout, tokens)?);
        if self.is_amber() {
            bytes.resize(bytes.len().next_multiple_of(layout.stride), 0);
        }
        let buffer = match slot {
            Some(slot) => self.bound_buffer(slot, &layout)?,
            None => *self.buffers.push_constants.get_or_insert_with(|| {
                self.script.add_buffer(Buffer::new("push constants", tokens.line(), Layout::bytes(), None))
            }),
        };
        grow(&mut self.script[buffer], offset + bytes.len())?;
        Ok(Action::Write { buffer, offset, bytes })
    }

    /// Reads a type, and lays it out as an array in `space`.
    pub(super) fn typed_layout(&self, space: Space, tokens: &mut Tokens) -> Result<(GlslType, Layout)> {
        let glsl_type = tokens.require("a type such as `uint` or `vec4`", GlslType::parse)?;
        let mut packing = self.buffers.packings[space as usize].unwrap_or(Packing::default_for(space));
        // Amber pads the columns of a matrix, but not successive scalars or vectors.
        packing.std140 &= !self.is_amber() || glsl_type.columns > 1;
        Ok((glsl_type, glsl_type.layout(packing)))
    }

    /// Reads the rest of the line as whole elements.
    pub(super) fn values(&self, layout: &Layout, tokens: &mut Tokens) -> Result<Vec<Number>> {
        let mut numbers = Vec::new();
        while numbers.is_empty() || tokens.peek().is_some() {
            for component in &layout.components {
                numbers.push(self.value(component.scalar, tokens)?);
                if self.is_amber() && tokens.peek().is_none() {
                    break;
                }
            }
        }
        Ok(numbers)
    }
}

/// Reads `binding` or `set:binding`.
pub fn slot(tokens: &mut Tokens) -> Result<Slot> {
    tokens.require("a binding", |word| {
        let (set, binding) = word.split_once(':').unwrap_or(("0", word));
        Some(Slot { set: integer(set)?, binding: integer(binding)? })
    })
}

impl Packing {
    fn default_for(space: Space) -> Self {
        Self { std140: space == Space::Uniform, row_major: false }
    }
}

#[derive(Clone, Copy)]
pub struct GlslType {
    pub scalar: Scalar,
    pub rows: usize,
    columns: usize,
}

/// The name of each scalar type, and the prefix of its vectors and matrices.
const SCALARS: [(&str, &str, Scalar); 11] = [
    ("float", "", Scalar::new(Kind::Float, 32)),
    ("double", "d", Scalar::new(Kind::Float, 64)),
    ("float16_t", "f16", Scalar::new(Kind::Float, 16)),
    ("int", "i", Scalar::new(Kind::Sint, 32)),
    ("int8_t", "i8", Scalar::new(Kind::Sint, 8)),
    ("int16_t", "i16", Scalar::new(Kind::Sint, 16)),
    ("int64_t", "i64", Scalar::new(Kind::Sint, 64)),
    ("uint", "u", Scalar::new(Kind::Uint, 32)),
    ("uint8_t", "u8", Scalar::new(Kind::Uint, 8)),
    ("uint16_t", "u16", Scalar::new(Kind::Uint, 16)),
    ("uint64_t", "u64", Scalar::new(Kind::Uint, 64)),
];

impl GlslType {
    pub fn parse(name: &str) -> Option<Self> {
        SCALARS.iter().find_map(|&(scalar_name, prefix, scalar)| {
            let (columns, rows) = match *name.strip_prefix(prefix).unwrap_or_default().as_bytes() {
                _ if name == scalar_name => (b'1', b'1'),
                [b'v', b'e', b'c', rows @ b'2'..=b'4'] => (b'1', rows),
                [b'm', b'a', b't', side @ b'2'..=b'4'] => (side, side),
                [b'm', b'a', b't', columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] => (columns, rows),
                _ => return None,
            };
            Some(Self { scalar, rows: (rows - b'0').into(), columns: (columns - b'0').into() })
        })
    }

    /// Scripts list a matrix column by column, however it lies in memory.
    fn layout(self, packing: Packing) -> Layout {
        let Self { scalar, rows, columns } = self;
        let transposed = packing.row_major && columns > 1;
        let (vectors, length) = if transposed { (rows, columns) } else { (columns, rows) };
        let vector_stride = (length.next_power_of_two() * scalar.size()).max(if packing.std140 { 16 } else { 1 });
        let component = |index: usize| {
            let (column, row) = (index / rows, index % rows);
            let (vector, element) = if transposed { (row, column) } else { (column, row) };
            Component { offset: vector * vector_stride + element * scalar.size(), scalar }
        };
        Layout { components: (0..rows * columns).map(component).collect(), stride: vectors * vector_stride }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_major_matrix_is_stored_transposed() {
        let layout = GlslType::parse("mat3x2").unwrap().layout(Packing { std140: false, row_major: true });
        let offsets: Vec<_> = layout.components.iter().map(|component| component.offset).collect();
        assert_eq!((offsets, layout.stride), (vec![0, 16, 4, 20, 8, 24], 32));
    }
}
