//! The `probe` commands.

use super::Parser;
use super::buffers::{Space, slot};
use crate::data::Kind;
use crate::error::{Result, ensure};
use crate::model::{Action, Comparison, Pixels, Tolerance, Values};
use crate::parse::amber;
use crate::parse::tokens::Tokens;

impl Parser {
    pub(super) fn probe_pixels(&self, relative: bool, tokens: &mut Tokens) -> Result<Action> {
        let region = tokens.take_if(|word| matches!(word, "rect" | "all").then_some(word));
        let channels =
            tokens.require("`rgb` or `rgba`", |word| matches!(word, "rgb" | "rgba").then_some(word.len()))?;
        let size = self.pipeline.target.size;
        let mut rectangle = [0, 0, size[0], size[1]];
        if region != Some("all") {
            rectangle = [1; 4];
            for (i, value) in tuple(if region.is_some() { 4 } else { 2 }, tokens)?.into_iter().enumerate() {
                ensure!(value >= 0.0, "a probe cannot have a negative position or size");
                rectangle[i] = if relative { (value as f32 * size[i % 2] as f32) as u32 } else { value as u32 };
            }
        }
        let expected = tuple(channels, tokens)?;
        let mut color = std::array::from_fn(|i| expected.get(i).copied());

        let buffer = self.pipeline.target.colors[&0].buffer;
        let mut default = Tolerance::VKRUNNER;
        if self.is_amber() {
            color = amber::present_channels(color, self.script[buffer].texel_format()?);
            default = Tolerance::AMBER_PIXEL;
        }
        let tolerances = self.tolerances.unwrap_or([default; 4]);
        Ok(Action::ExpectPixels(
            buffer,
            Pixels { rectangle, color, tolerances, linearize: self.is_amber(), scale: 1.0 },
        ))
    }

    pub(super) fn probe_buffer(&mut self, tokens: &mut Tokens) -> Result<Action> {
        let (glsl_type, layout) = self.typed_layout(Space::Storage, tokens)?;
        let buffer = self.bound_buffer(slot(tokens)?, &layout)?;
        let offset = tokens.integer::<u32>()? as usize;
        let near = match self.tolerances {
            tolerances if self.is_amber() => {
                Comparison::Near(vec![tolerances.map_or(Tolerance::AMBER_FLOAT, |t| t[0])])
            }
            _ if glsl_type.scalar.kind != Kind::Float => Comparison::Equal,
            tolerances => Comparison::Near(tolerances.unwrap_or([Tolerance::VKRUNNER; 4])[..glsl_type.rows].to_vec()),
        };
        let comparison = tokens.require("a comparison such as `==`", |word| match word {
            "==" => Some(Comparison::Equal),
            "!=" => Some(Comparison::NotEqual),
            "<" => Some(Comparison::Less),
            "<=" => Some(Comparison::LessOrEqual),
            ">" => Some(Comparison::Greater),
            ">=" => Some(Comparison::GreaterOrEqual),
            "~=" => Some(near),
            _ => None,
        })?;
        let numbers = self.values(&layout, tokens)?;
        let values = if self.is_amber() {
            amber::expected_values(offset, layout, comparison, numbers)
        } else {
            let expected = numbers.into_iter().map(|number| glsl_type.scalar.cast(number)).collect();
            Values { offset, layout, comparison, expected }
        };
        Ok(Action::ExpectValues(buffer, values))
    }
}

/// Reads `count` numbers. The brackets and commas are optional.
fn tuple(count: usize, tokens: &mut Tokens) -> Result<Vec<f64>> {
    let bracketed = tokens.eat("(");
    let mut numbers = Vec::new();
    for _ in 0..count {
        numbers.push(tokens.number()?.to_f64());
        tokens.eat(",");
    }
    if bracketed {
        tokens.expect(")")?;
    }
    Ok(numbers)
}
