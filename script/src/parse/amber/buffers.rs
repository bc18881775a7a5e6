//! `BUFFER` and `IMAGE`.

use ash::vk;

use super::{Parser, unknown};
use crate::data::{Kind, Layout, Number, Scalar, half_toward_zero};
use crate::error::{Result, ensure, error};
use crate::model::Buffer;
use crate::parse::tokens::{Tokens, integer};
use crate::parse::{read, read_text};

impl Parser<'_> {
    /// Reads either `statement`. They differ only in which of these properties Amber lets them have.
    pub(super) fn buffer(&mut self, statement: &str, tokens: &mut Tokens) -> Result<()> {
        let name = self.buffers.fresh(tokens)?;
        let mut buffer = Buffer::new(name, tokens.line(), Layout::bytes(), None);
        let (mut data_type, mut std140, mut elements) = (None, false, None);
        let mut sides = [None; 3];
        let is_property = |word: &&str| !matches!(*word, "DATA" | "FILL" | "SERIES_FROM" | "FILE");
        while let Some(keyword) = tokens.take_if(|word| Some(word).filter(is_property)) {
            match keyword {
                "DATA_TYPE" | "FORMAT" => data_type = Some(self.data_type(tokens)?),
                "STD140" | "STD430" => std140 = keyword == "STD140",
                "SIZE" => elements = Some(tokens.integer()?),
                "WIDTH" => sides[0] = Some(tokens.integer()?),
                "HEIGHT" => sides[1] = Some(tokens.integer()?),
                "DEPTH" => sides[2] = Some(tokens.integer()?),
                "DIM_1D" => buffer.view_type = vk::ImageViewType::TYPE_1D,
                "DIM_2D" => buffer.view_type = vk::ImageViewType::TYPE_2D,
                "DIM_3D" => buffer.view_type = vk::ImageViewType::TYPE_3D,
                "DIM_CUBE" => (buffer.view_type, sides[2]) = (vk::ImageViewType::CUBE, Some(6)),
                "MIP_LEVELS" => buffer.mip_levels = tokens.integer()?,
                "SAMPLES" => buffer.samples = tokens.require("1, 2, 4, 8, 16, 32 or 64 samples", sample_count)?,
                _ => unknown(keyword, statement)?,
            }
        }
        let data_type = data_type.ok_or_else(|| error!("`{name}` needs a DATA_TYPE or a FORMAT"))?;
        buffer.layout = data_type.layout(std140)?;
        buffer.format = data_type.format();
        ensure!(statement != "IMAGE" || sides[0].is_some(), "the image `{name}` needs a WIDTH");
        match sides[0] {
            Some(_) => buffer.set_extent(sides.map(|side| side.unwrap_or(1)))?,
            None => buffer.set_elements(elements.unwrap_or(0))?,
        }
        self.initialize(&mut buffer, sides[0].is_some(), tokens)?;
        self.buffers.insert(name, self.script.add_buffer(buffer));
        Ok(())
    }

    fn initialize(&mut self, buffer: &mut Buffer, is_image: bool, tokens: &mut Tokens) -> Result<()> {
        let count = buffer.elements * buffer.layout.components.len();
        match tokens.take() {
            Some("DATA") => {
                let mut numbers = Vec::new();
                tokens.until_end(|tokens| {
                    let scalar = buffer.layout.components[numbers.len() % buffer.layout.components.len()].scalar;
                    numbers.push(match scalar.kind {
                        Kind::Float => tokens.require("a number or END", Number::parse)?,
                        _ => Number::Int(tokens.require("an integer or END", integer)?),
                    });
                    Ok(())
                })?;
                ensure!(!is_image || numbers.len() == count, "the image needs {count} values, not {}", numbers.len());
                buffer.set_data(encode(&buffer.layout, numbers))?;
            }
            Some("FILL") => {
                let mut element = encode(&buffer.layout, vec![tokens.number()?; buffer.layout.components.len()]);
                if element.iter().any(|&byte| byte != 0) {
                    element.resize(buffer.layout.stride, 0);
                    buffer.data = element.repeat(buffer.elements);
                }
            }
            Some("SERIES_FROM") => {
                let (first, step) = (tokens.number()?, tokens.expect("INC_BY")?.number()?);
                let series = std::iter::successors(Some(first), |&number| match (number, step) {
                    (Number::Int(number), Number::Int(step)) => Some(Number::Int(number + step)),
                    _ => Some(Number::Float(number.to_f64() + step.to_f64())),
                });
                buffer.data = encode(&buffer.layout, series.take(count));
            }
            Some(_) => self.load(buffer, tokens)?,
            None => {}
        }
        Ok(())
    }

    fn load(&mut self, buffer: &mut Buffer, tokens: &mut Tokens) -> Result<()> {
        let encoding = tokens.take_if(|word| matches!(word, "TEXT" | "BINARY" | "PNG").then_some(word));
        let name = tokens.word("a file name")?;
        let path = self.input(name);
        let data = match encoding {
            Some("BINARY") => read(&path)?,
            Some("TEXT") => {
                let numbers = read_numbers(&read_text(&path)?, &buffer.layout);
                encode(&buffer.layout, numbers.map_err(|e| error!("{name}:{}: {e}", e.line.unwrap_or(1)))?)
            }
            _ => {
                let picture = image::load_from_memory(&read(&path)?);
                let picture = picture.map_err(|cause| error!("cannot decode {name}: {cause}"))?.into_rgba8();
                ensure!(buffer.layout.stride == 4, "a PNG file needs a format of four bytes a texel");
                buffer.set_extent([picture.width(), picture.height(), 1])?;
                picture.into_raw()
            }
        };
        buffer.set_data(data)
    }

    /// Gives the destination of each `COPY` the size of its source.
    pub(super) fn size_copies(&mut self) -> Result<()> {
        for &(line, from, to) in &self.copies {
            let Buffer { extent, elements, .. } = self.script[from];
            let destination = &mut self.script[to];
            if destination.elements != elements {
                destination.set_elements(elements).map_err(|error| error.at(line))?;
            }
            destination.extent = extent;
        }
        Ok(())
    }
}

fn sample_count(word: &str) -> Option<vk::SampleCountFlags> {
    integer::<u32>(word).filter(|count| count.is_power_of_two() && *count <= 64).map(vk::SampleCountFlags::from_raw)
}

fn read_numbers(text: &str, layout: &Layout) -> Result<Vec<Number>> {
    Tokens::new(text, 1).parse(|tokens| {
        let mut numbers = Vec::new();
        while tokens.next_line() && !tokens.eat("END") {
            numbers.push(tokens.number()?);
        }
        layout.check(&numbers)?;
        Ok(numbers)
    })
}

/// Lays `numbers` out, narrowing to half precision as Amber does.
fn encode(layout: &Layout, numbers: impl IntoIterator<Item = Number>) -> Vec<u8> {
    layout.encode(layout.array().zip(numbers).map(|(component, number)| match component.scalar {
        Scalar { kind: Kind::Float, bits: 16 } => Number::Float(half_toward_zero(number.to_f64() as f32).to_f64()),
        _ => number,
    }))
}
