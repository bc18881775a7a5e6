//! The tolerances of `run --reference` and `diff`.

use softlane::{PixelLimit, Tolerance};

#[derive(clap::Args)]
#[group(id = "tolerances")]
pub struct Arguments {
    /// Levels of 255 by which a channel may differ: one number, or R,G,B,A [default: 0]
    #[arg(long, value_name = "LEVELS", value_parser = channels)]
    tolerance: Option<[f32; 4]>,
    /// Also accept pixels that look this close: black is 100 from white, and 2 is just noticeable
    #[arg(long, value_name = "DISTANCE", value_parser = amount)]
    perceptual: Option<f32>,
    /// Pixels that may still differ, such as 20 or 0.5% [default: 0]
    #[arg(long, value_name = "N|P%")]
    max_pixels: Option<PixelLimit>,
}

fn amount(text: &str) -> Result<f32, &'static str> {
    text.trim().parse().ok().filter(|amount| (0.0..f32::INFINITY).contains(amount)).ok_or("expected a number from 0 up")
}

fn channels(text: &str) -> Result<[f32; 4], &'static str> {
    match text.split(',').map(amount).collect::<Result<Vec<_>, _>>()?[..] {
        [all] => Ok([all; 4]),
        [red, green, blue, alpha] => Ok([red, green, blue, alpha]),
        _ => Err("expected one number, or four"),
    }
}

impl Arguments {
    pub fn get(&self) -> Tolerance {
        Tolerance {
            channels: self.tolerance.unwrap_or_default(),
            perceptual: self.perceptual,
            pixels: self.max_pixels.unwrap_or_default(),
        }
    }
}
