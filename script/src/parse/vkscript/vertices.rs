//! The `[vertex data]` and `[indices]` sections.

use ash::vk;

use super::Parser;
use crate::data::{Format, Kind, Number, Scalar};
use crate::error::{Result, ensure};
use crate::model::{Buffer, VertexInput};
use crate::parse::tokens::{Tokens, integer};

impl Parser {
    pub(super) fn indices(&mut self, tokens: &mut Tokens) -> Result<()> {
        // The width decides which index restarts a primitive.
        let format = Format::parse(if self.is_amber() { "R32_UINT" } else { "R16_UINT" }).expect("a core format");
        let mut buffer = Buffer::with_format("indices", tokens.line(), format);
        let mut indices = Vec::new();
        while tokens.next_line() {
            indices.push(Number::Int(tokens.integer::<u16>()?.into()));
        }
        buffer.set_data(buffer.layout.encode(indices))?;
        self.pipeline.indices = Some(self.script.add_buffer(buffer));
        Ok(())
    }

    pub(super) fn vertex_data(&mut self, tokens: &mut Tokens) -> Result<()> {
        ensure!(self.pipeline.vertex_inputs.is_empty(), "a script has only one `[vertex data]`");
        tokens.next_line();
        let line = tokens.line();
        let mut columns = Vec::new();
        while tokens.peek().is_some() {
            let (location, format) = tokens.require("a column such as `0/R32G32_SFLOAT`", column)?;
            columns.push((location, format, Vec::new()));
        }
        while tokens.next_line() {
            for (_, format, numbers) in &mut columns {
                for scalar in format.scalars() {
                    numbers.push(self.value(scalar, tokens)?);
                }
            }
            tokens.end_line()?;
        }
        for (location, format, numbers) in columns {
            let mut buffer = Buffer::with_format(&format!("vertex data {location}"), line, format.clone());
            buffer.set_data(buffer.layout.encode(numbers))?;
            let (stride, rate) = (buffer.layout.stride as u32, vk::VertexInputRate::VERTEX);
            let buffer = self.script.add_buffer(buffer);
            self.pipeline.vertex_inputs.push(VertexInput { buffer, location, format, offset: 0, stride, rate });
        }
        Ok(())
    }

    /// Reads a number of the given type. VkRunner takes a hexadecimal integer as the bits of a float.
    pub(super) fn value(&self, scalar: Scalar, tokens: &mut Tokens) -> Result<Number> {
        if scalar.kind != Kind::Float {
            return tokens.require("an integer", integer).map(Number::Int);
        }
        let is_bits = |word: &&str| !self.is_amber() && word.starts_with("0x");
        match tokens.take_if(|word| Some(word).filter(is_bits).and_then(integer)) {
            Some(bits) => Ok(scalar.decode(bits)),
            None => tokens.number(),
        }
    }
}

/// Reads `location/FORMAT`, or piglit's `location/type/glsl_type`.
fn column(heading: &str) -> Option<(u32, Format)> {
    let (location, format) = heading.split_once('/')?;
    let Some((scalar, glsl_type)) = format.split_once('/') else {
        return Some((integer(location)?, Format::parse(format)?));
    };
    let (kind, bits) = match scalar {
        "byte" => (Kind::Sint, 8),
        "ubyte" => (Kind::Uint, 8),
        "short" => (Kind::Sint, 16),
        "ushort" => (Kind::Uint, 16),
        "int" => (Kind::Sint, 32),
        "uint" => (Kind::Uint, 32),
        "half" => (Kind::Float, 16),
        "float" => (Kind::Float, 32),
        "double" => (Kind::Float, 64),
        _ => return None,
    };
    let count = super::buffers::GlslType::parse(glsl_type)?.rows;
    Some((integer(location)?, Format::vector(Scalar::new(kind, bits), count)?))
}
