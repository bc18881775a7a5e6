//! Recording. Commands are checked and reduced to a few kinds here; `execute` runs them.

mod recorder;
mod render_pass;
mod rendering;
mod transfer;

use std::ops::Range;
use std::sync::Arc;

pub use recorder::Recorder;
pub use render_pass::{AttachmentInfo, Operations, RenderPass, Subpass};
pub use rendering::{RenderTarget, Rendering};
use softlane_rasterizer::{MAX_CAPTURE_BUFFERS, Rect};
pub(crate) use transfer::{Blit, Block, Decompress, Rows};
pub use transfer::{BufferRows, ImagePart};

use crate::{BindPoint, DescriptorSet, Flag, MemoryRange, Pipeline, QueryPool, QueryResultLayout, Setting};

/// Recorded commands, which can be run any number of times.
#[derive(Default)]
pub struct CommandList {
    pub(crate) commands: Vec<Command>,
    /// Push constants and dynamic offsets.
    words: Vec<u32>,
}

/// Some of a list's words.
#[derive(Clone, Copy)]
pub(crate) struct Words {
    start: u32,
    count: u32,
}

impl CommandList {
    pub(crate) fn words(&self, Words { start, count }: Words) -> &[u32] {
        &self.words[start as usize..][..count as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DrawCall {
    /// The first index, or the first vertex.
    pub first: u32,
    pub count: u32,
    pub first_instance: u32,
    pub instance_count: u32,
    /// If the draw is indexed, what is added to each index.
    pub vertex_offset: Option<i32>,
}

/// Draws whose arguments are in memory, laid out as in Vulkan.
pub struct Indirect {
    pub arguments: MemoryRange,
    pub stride: u32,
    pub indexed: bool,
    pub max_count: u32,
    /// Holds a count that may be lower.
    pub count: Option<MemoryRange>,
}

pub(crate) struct ClearAttachment {
    pub attachment: usize,
    pub value: [u32; 4],
    pub area: Rect,
    pub layers: Range<u32>,
}

pub(crate) struct CopyQueries {
    pub pool: Arc<QueryPool>,
    pub queries: Range<u32>,
    pub target: MemoryRange,
    pub layout: QueryResultLayout,
}

/// For each transform feedback buffer, the word that keeps how many of its bytes are used.
pub type CaptureCounters = [Option<MemoryRange>; MAX_CAPTURE_BUFFERS];

/// A draw of as many vertices as transform feedback has written.
pub struct CapturedDraw {
    pub counter: MemoryRange,
    /// The bytes before the first vertex, and from one to the next.
    pub start: u32,
    pub stride: u32,
    pub first_instance: u32,
    pub instance_count: u32,
}

/// The frequent commands need no allocation, and the others are boxed to keep them all small.
pub(crate) enum Command {
    BindPipeline(Arc<Pipeline>),
    BindSet {
        point: BindPoint,
        index: u8,
        set: Arc<DescriptorSet>,
        dynamic_offsets: Words,
    },
    PushConstants {
        /// `None` means both.
        point: Option<BindPoint>,
        first_word: u32,
        words: Words,
    },
    Set(Setting),
    BindVertices {
        binding: u8,
        buffer: Option<MemoryRange>,
    },
    BindIndices {
        index_size: u8,
        buffer: Option<MemoryRange>,
    },
    BindCapture {
        binding: u8,
        buffer: MemoryRange,
    },

    BeginCondition {
        value: MemoryRange,
        inverted: bool,
    },
    EndCondition,
    BeginCapture(Box<CaptureCounters>),
    EndCapture(Box<CaptureCounters>),
    BeginRendering(Box<Rendering>),
    EndRendering,
    /// With its `DrawIndex`.
    Draw(DrawCall, u32),
    DrawIndirect(Box<Indirect>),
    DrawCaptured(Box<CapturedDraw>),
    ClearAttachment(Box<ClearAttachment>),
    Dispatch {
        base: [u32; 3],
        counts: [u32; 3],
    },
    DispatchIndirect(MemoryRange),

    Copy(Box<Block<Rows>>),
    Fill(Box<Block<Vec<u8>>>),
    Blit(Box<Blit>),
    Decompress(Box<Decompress>),

    /// Opens a debug label, or closes one.
    Label(Option<Box<str>>),
    Barrier,
    StoreEvent(Arc<Flag>, bool),
    WaitEvent(Arc<Flag>),
    ResetQueries(Arc<QueryPool>, Range<u32>),
    BeginQuery {
        pool: Arc<QueryPool>,
        query: u32,
        stream: u8,
    },
    EndQuery {
        pool: Arc<QueryPool>,
        query: u32,
        stream: u8,
    },
    Timestamp(Arc<QueryPool>, u32),
    CopyQueries(Box<CopyQueries>),
    Execute(Arc<CommandList>),
}

const _: () = assert!(size_of::<Command>() <= 40);
