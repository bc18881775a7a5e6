//! `EXPECT`.

use super::{Parser, unknown};
use crate::data::{Format, Kind, Layout, Number, Scalar};
use crate::error::{Result, ensure};
use crate::model::{Action, Comparison, Pixels, Similarity, Tolerance, Values};
use crate::parse::tokens::{Tokens, integer};

impl Parser<'_> {
    pub(super) fn expect(&self, tokens: &mut Tokens) -> Result<Action> {
        let id = self.buffers.known(tokens)?;
        let keyword = tokens.word("IDX or a buffer comparison")?;
        if keyword == "IDX" {
            let x = tokens.integer()?;
            return Ok(match tokens.take_if(integer) {
                Some(y) => Action::ExpectPixels(id, pixels([x, y], self.script[id].texel_format()?, tokens)?),
                None => Action::ExpectValues(id, values(x as usize, &self.script[id].layout, tokens)?),
            });
        }
        let measure: Option<fn(f64) -> Similarity> = match keyword {
            "EQ_BUFFER" => None,
            "RMSE_BUFFER" => Some(Similarity::RootMeanSquare),
            "EQ_HISTOGRAM_EMD_BUFFER" => Some(Similarity::Histogram),
            _ => unknown(keyword, "EXPECT")?,
        };
        let other = self.buffers.known(tokens)?;
        let similarity = match measure {
            Some(measure) => measure(tokens.expect("TOLERANCE")?.number()?.to_f64()),
            None => Similarity::Identical,
        };
        Ok(Action::ExpectSimilar(id, other, similarity))
    }
}

fn pixels([x, y]: [u32; 2], format: &Format, tokens: &mut Tokens) -> Result<Pixels> {
    let [width, height] = tokens.expect("SIZE")?.several(Tokens::integer)?;
    ensure!(width > 0 && height > 0, "the rectangle is empty");
    let channels = tokens.require("EQ_RGB or EQ_RGBA", |word| match word {
        "EQ_RGB" => Some(3),
        "EQ_RGBA" => Some(4),
        _ => None,
    })?;
    let mut color = [None; 4];
    for channel in &mut color[..channels] {
        *channel = Some(f64::from(tokens.integer::<u8>()?) / 255.0);
    }
    let tolerances = match tokens.eat("TOLERANCE").then(|| tokens.tolerances()).transpose()?.as_deref() {
        Some(&[r, g, b, a]) => [r, g, b, a],
        Some(fewer) => [fewer[0]; 4],
        None => [Tolerance::AMBER_PIXEL; 4],
    };
    let color = present_channels(color, format);
    Ok(Pixels { rectangle: [x, y, width, height], color, tolerances, linearize: true, scale: 255.0 })
}

/// Amber does not check a channel that the format lacks.
pub fn present_channels(color: [Option<f64>; 4], format: &Format) -> [Option<f64>; 4] {
    std::array::from_fn(|i| color[i].filter(|_| format.has_channel(['R', 'G', 'B', 'A'][i])))
}

fn values(offset: usize, layout: &Layout, tokens: &mut Tokens) -> Result<Values> {
    let comparison = if tokens.eat("TOLERANCE") {
        // Amber applies the first tolerance to every value.
        let first = tokens.tolerances()?[0];
        tokens.expect("EQ")?;
        Comparison::Near(vec![first])
    } else {
        tokens.require("EQ, NE, LT, LE, GT or GE", |word| match word {
            "EQ" => Some(Comparison::Equal),
            "NE" => Some(Comparison::NotEqual),
            "LT" => Some(Comparison::Less),
            "LE" => Some(Comparison::LessOrEqual),
            "GT" => Some(Comparison::Greater),
            "GE" => Some(Comparison::GreaterOrEqual),
            _ => None,
        })?
    };
    let mut numbers = vec![tokens.number()?];
    while tokens.peek().is_some() {
        numbers.push(tokens.number()?);
    }
    layout.check(&numbers)?;
    Ok(expected_values(offset, layout.clone(), comparison, numbers))
}

/// An expectation by Amber's rules: halves are compared as floats, and equal floats may differ in their last digits.
pub fn expected_values(offset: usize, layout: Layout, comparison: Comparison, numbers: Vec<Number>) -> Values {
    let widen = |scalar: Scalar| {
        if scalar.kind == Kind::Float { Scalar { bits: scalar.bits.max(32), ..scalar } } else { scalar }
    };
    let expected =
        layout.array().zip(numbers).map(|(component, number)| widen(component.scalar).cast(number)).collect();
    let has_double = layout.components.iter().any(|component| component.scalar == Scalar::new(Kind::Float, 64));
    let comparison = match comparison {
        // Only doubles are fine enough for this tolerance to matter.
        Comparison::Equal if has_double => {
            let tolerance = |kind| if kind == Kind::Float { Tolerance::AMBER_FLOAT } else { Tolerance::Absolute(0.0) };
            Comparison::Near(layout.components.iter().map(|component| tolerance(component.scalar.kind)).collect())
        }
        other => other,
    };
    Values { offset, layout, comparison, expected }
}
