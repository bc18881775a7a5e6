use std::ops::Range;
use std::sync::Arc;

use softlane_rasterizer::{MAX_CAPTURE_BUFFERS, MAX_STREAMS, Rect};
use softlane_texel::Aspect;

use super::{
    CaptureCounters, CapturedDraw, ClearAttachment, Command, CommandList, CopyQueries, DrawCall, Indirect, Rendering,
    Words,
};
use crate::error::ensure;
use crate::{
    BindPoint, DescriptorSet, Flag, MemoryRange, Pipeline, QueryPool, QueryResultLayout, Result, Setting, limits,
};

/// Makes a [`CommandList`]. Commands mean what their namesakes in Vulkan do.
#[derive(Default)]
pub struct Recorder {
    list: CommandList,
}

impl Recorder {
    /// Starts afresh, in the storage of an old list if nobody else holds that.
    pub fn reset(&mut self, old: Option<Arc<CommandList>>) {
        self.list = old.and_then(Arc::into_inner).unwrap_or_default();
        self.list.commands.clear();
        self.list.words.clear();
    }

    pub fn finish(&mut self) -> Arc<CommandList> {
        Arc::new(std::mem::take(&mut self.list))
    }

    #[inline]
    pub(super) fn push(&mut self, command: Command) {
        self.list.commands.push(command);
    }

    #[inline]
    fn keep(&mut self, words: impl Iterator<Item = u32>) -> Words {
        let start = self.list.words.len();
        self.list.words.extend(words);
        Words { start: start as u32, count: (self.list.words.len() - start) as u32 }
    }

    pub fn bind_pipeline(&mut self, pipeline: &Arc<Pipeline>) {
        self.push(Command::BindPipeline(pipeline.clone()));
    }

    #[inline]
    pub fn bind_set(&mut self, point: BindPoint, index: u32, set: &Arc<DescriptorSet>, offsets: &[u32]) -> Result<()> {
        ensure!((index as usize) < limits::DESCRIPTOR_SETS, "there is no descriptor set {index}");
        let expected = set.layout().dynamic_buffers();
        ensure!(offsets.len() == expected, "set {index} takes {expected} dynamic offsets, not {}", offsets.len());
        let dynamic_offsets = self.keep(offsets.iter().copied());
        self.push(Command::BindSet { point, index: index as u8, set: set.clone(), dynamic_offsets });
        Ok(())
    }

    /// For draws and dispatches alike.
    pub fn push_constants(&mut self, offset: u32, bytes: &[u8]) -> Result<()> {
        self.push_constants_for(None, offset, bytes)
    }

    /// If a bind point is given, the other keeps its own constants.
    #[inline]
    pub fn push_constants_for(&mut self, point: Option<BindPoint>, offset: u32, bytes: &[u8]) -> Result<()> {
        let (words, rest) = bytes.as_chunks();
        let fits = offset as usize + bytes.len() <= limits::PUSH_CONSTANT_BYTES;
        ensure!(fits && offset.is_multiple_of(4) && rest.is_empty(), "cannot push {} bytes at {offset}", bytes.len());
        let words = self.keep(words.iter().map(|&word| u32::from_ne_bytes(word)));
        self.push(Command::PushConstants { point, first_word: offset / 4, words });
        Ok(())
    }

    #[inline]
    pub fn set(&mut self, setting: Setting) -> Result<()> {
        setting.check().map(|()| self.push(Command::Set(setting)))
    }

    pub fn bind_vertices(&mut self, binding: u32, buffer: Option<MemoryRange>) -> Result<()> {
        ensure!((binding as usize) < limits::VERTEX_BUFFERS, "there is no vertex binding {binding}");
        self.push(Command::BindVertices { binding: binding as u8, buffer });
        Ok(())
    }

    pub fn bind_indices(&mut self, buffer: Option<MemoryRange>, index_size: u8) -> Result<()> {
        ensure!(matches!(index_size, 1 | 2 | 4), "an index cannot have {index_size} bytes");
        self.push(Command::BindIndices { index_size, buffer });
        Ok(())
    }

    pub fn bind_capture(&mut self, binding: u32, buffer: MemoryRange) -> Result<()> {
        ensure!((binding as usize) < MAX_CAPTURE_BUFFERS, "there is no transform feedback binding {binding}");
        self.push(Command::BindCapture { binding: binding as u8, buffer });
        Ok(())
    }

    /// Starts transform feedback, after the bytes that the counters say are used.
    pub fn begin_capture(&mut self, counters: CaptureCounters) {
        self.push(Command::BeginCapture(Box::new(counters)));
    }

    pub fn end_capture(&mut self, counters: CaptureCounters) {
        self.push(Command::EndCapture(Box::new(counters)));
    }

    /// Until the condition ends, draws, dispatches and clears in a pass happen only if the word is not zero.
    pub fn begin_condition(&mut self, value: MemoryRange, inverted: bool) {
        self.push(Command::BeginCondition { value, inverted });
    }

    pub fn end_condition(&mut self) {
        self.push(Command::EndCondition);
    }

    pub fn begin_rendering(&mut self, rendering: Rendering) -> Result<()> {
        rendering.check()?;
        self.push(Command::BeginRendering(Box::new(rendering)));
        Ok(())
    }

    pub fn end_rendering(&mut self) {
        self.push(Command::EndRendering);
    }

    #[inline]
    pub fn draw(&mut self, call: DrawCall) {
        self.push(Command::Draw(call, 0));
    }

    /// Each draw's `DrawIndex` is its place among these.
    pub fn draw_many(&mut self, calls: impl Iterator<Item = DrawCall>) {
        (0..).zip(calls).for_each(|(index, call)| self.push(Command::Draw(call, index)));
    }

    pub fn draw_indirect(&mut self, draws: Indirect) {
        self.push(Command::DrawIndirect(Box::new(draws)));
    }

    pub fn draw_captured(&mut self, draw: CapturedDraw) {
        self.push(Command::DrawCaptured(Box::new(draw)));
    }

    /// `color` picks the attachment if the aspect is colour.
    pub fn clear_attachment(&mut self, aspect: Aspect, color: u32, value: [u32; 4], area: Rect, layers: Range<u32>) {
        if let Some(attachment) = Rendering::index(aspect, color as usize) {
            self.push(Command::ClearAttachment(Box::new(ClearAttachment { attachment, value, area, layers })));
        }
    }

    /// Runs `counts` workgroups, whose IDs start at `base`.
    pub fn dispatch(&mut self, base: [u32; 3], counts: [u32; 3]) {
        self.push(Command::Dispatch { base, counts });
    }

    pub fn dispatch_indirect(&mut self, counts: MemoryRange) {
        self.push(Command::DispatchIndirect(counts));
    }

    /// Findings in the commands that follow show this name, until [`Self::end_label`].
    pub fn begin_label(&mut self, name: &str) {
        self.push(Command::Label(Some(name.into())));
    }

    pub fn end_label(&mut self) {
        self.push(Command::Label(None));
    }

    /// Only draws of one pass overlap, so only there is a barrier needed.
    pub fn barrier(&mut self) {
        self.push(Command::Barrier);
    }

    pub fn store_event(&mut self, event: &Arc<Flag>, set: bool) {
        self.push(Command::StoreEvent(event.clone(), set));
    }

    pub fn wait_event(&mut self, event: &Arc<Flag>) {
        self.push(Command::WaitEvent(event.clone()));
    }

    pub fn reset_queries(&mut self, pool: &Arc<QueryPool>, queries: Range<u32>) {
        self.push(Command::ResetQueries(pool.clone(), queries));
    }

    /// The stream is zero but for queries that count its primitives.
    pub fn begin_query(&mut self, pool: &Arc<QueryPool>, query: u32, stream: u32) -> Result<()> {
        checked_stream(stream).map(|stream| self.push(Command::BeginQuery { pool: pool.clone(), query, stream }))
    }

    pub fn end_query(&mut self, pool: &Arc<QueryPool>, query: u32, stream: u32) -> Result<()> {
        checked_stream(stream).map(|stream| self.push(Command::EndQuery { pool: pool.clone(), query, stream }))
    }

    /// Notes the nanoseconds since the device was made.
    pub fn timestamp(&mut self, pool: &Arc<QueryPool>, query: u32) {
        self.push(Command::Timestamp(pool.clone(), query));
    }

    pub fn copy_queries(
        &mut self,
        pool: &Arc<QueryPool>,
        queries: Range<u32>,
        target: MemoryRange,
        layout: QueryResultLayout,
    ) {
        self.push(Command::CopyQueries(Box::new(CopyQueries { pool: pool.clone(), queries, target, layout })));
    }

    /// Runs another list here. It sees the current pass and query.
    pub fn execute(&mut self, list: &Arc<CommandList>) {
        self.push(Command::Execute(list.clone()));
    }
}

fn checked_stream(stream: u32) -> Result<u8> {
    ensure!((stream as usize) < MAX_STREAMS, "there is no stream {stream}");
    Ok(stream as u8)
}
