//! The "Formats", "Fixed-Point Data Conversions" and "Image Operations" sections, in `f64`.

pub mod channel;
pub mod sampler;

pub type Color = [f64; 4];
