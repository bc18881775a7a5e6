use super::{BufferId, PipelineId};
use crate::data::{Layout, Number};

#[derive(Debug)]
pub struct Command {
    pub line: usize,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    SetClearValue(PipelineId, ClearValue),
    Clear(PipelineId),
    Draw(PipelineId, Draw),
    Dispatch(PipelineId, [u32; 3]),
    Write { buffer: BufferId, offset: usize, bytes: Vec<u8> },
    Copy { from: BufferId, to: BufferId },
    Repeat { count: u32, body: Vec<Command> },
    ExpectPixels(BufferId, Pixels),
    ExpectValues(BufferId, Values),
    ExpectSimilar(BufferId, BufferId, Similarity),
}

#[derive(Clone, Copy, Debug)]
pub enum ClearValue {
    Color([f32; 4]),
    Depth(f32),
    Stencil(u32),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Draw {
    pub indexed: bool,
    /// In an indexed draw this is added to each index, as in Amber and VkRunner.
    pub first_vertex: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instances: u32,
    /// Where the vertex buffers are bound, in bytes.
    pub buffer_offset: u64,
}

/// A colour that every pixel of a rectangle must have.
#[derive(Debug)]
pub struct Pixels {
    /// X, y, width and height.
    pub rectangle: [u32; 4],
    /// Red, green, blue and alpha; an absent one is not checked.
    pub color: [Option<f64>; 4],
    pub tolerances: [Tolerance; 4],
    /// Whether sRGB texels are compared as linear values.
    pub linearize: bool,
    /// What the script writes for full intensity, so that messages can do the same.
    pub scale: f64,
}

/// Numbers that a buffer must hold from `offset` on.
#[derive(Debug)]
pub struct Values {
    pub offset: usize,
    pub layout: Layout,
    pub comparison: Comparison,
    pub expected: Vec<Number>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Successive values take these tolerances in turn.
    Near(Vec<Tolerance>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Absolute(f64),
    Percent(f64),
}

impl Tolerance {
    /// Amber's default for pixels.
    pub const AMBER_PIXEL: Self = Self::Absolute(0.002);
    /// What Amber allows between floats that it calls equal.
    pub const AMBER_FLOAT: Self = Self::Percent(0.000_001);
    /// VkRunner's default for pixels and for `~=`.
    pub const VKRUNNER: Self = Self::Absolute(0.01);
}

#[derive(Clone, Copy, Debug)]
pub enum Similarity {
    Identical,
    RootMeanSquare(f64),
    /// The earth mover's distance between the histograms of each channel.
    Histogram(f64),
}
