//! Gathers a pass's draws, and hands them to the rasterizer in as few batches as the commands allow.

use softlane_rasterizer::{Attachment, Draw, Indices, Pass, prefetch};

use super::queries::EndedQueries;
use super::watch::Watch;
use super::{Executor, missing};
use crate::command::ClearAttachment;
use crate::error::ensure;
use crate::pipeline::Code;
use crate::{BindPoint, DrawCall, Indirect, Rendering, Result};

/// Bounds the memory that waiting draws take.
pub(super) const MAX_BATCH: usize = 1 << 16;

pub(super) struct OpenPass<'a> {
    rendering: &'a Rendering,
    samples: u32,
    /// Whether the attachments' clears have been done.
    is_loaded: bool,
    pub ended_queries: Vec<EndedQueries<'a>>,
}

impl OpenPass<'_> {
    pub fn views(&self) -> u32 {
        self.rendering.view_mask.count_ones().max(1)
    }
}

impl<'a> Executor<'a> {
    fn open_pass(&mut self) -> Result<&mut OpenPass<'a>> {
        self.pass.as_mut().ok_or_else(|| missing("a render pass"))
    }

    pub(super) fn begin_rendering(&mut self, rendering: &'a Rendering) -> Result<()> {
        ensure!(self.pass.is_none(), "a render pass begins inside another");
        self.note_attachments(rendering);
        let samples = rendering.samples().unwrap_or(1);
        self.pass = Some(OpenPass { rendering, samples, is_loaded: false, ended_queries: Vec::new() });
        Ok(())
    }

    pub(super) fn end_rendering(&mut self) -> Result<()> {
        self.render_batch(true)?;
        self.pass = None;
        self.decode_block_views();
        Ok(())
    }

    #[inline]
    pub(super) fn draw(&mut self, call: &DrawCall, draw_index: u32) -> Result<()> {
        let &DrawCall { first, count, first_instance, instance_count, vertex_offset } = call;
        if count == 0 || instance_count == 0 {
            return Ok(());
        }
        let pipeline = self.state.pipeline(BindPoint::Graphics)?;
        let (Code::Graphics(code), Some(graphics)) = (self.code(BindPoint::Graphics)?, &pipeline.graphics) else {
            unreachable!("it is a graphics pipeline")
        };
        self.note_storage_images(pipeline, BindPoint::Graphics);
        let indices = vertex_offset.map(|vertex_offset| {
            let (bytes, size) = self.state.indices.ok_or_else(|| missing("an index buffer"))?;
            // SAFETY: a write during the pass would be the application's race, and any index is safe to draw.
            Result::<_>::Ok(Indices { bytes: unsafe { bytes.as_slice() }, size, vertex_offset })
        });
        let (dynamic, regions) = self.state.dynamic();
        let (root, watch) = self.watched_root(pipeline)?;
        let draw = Draw {
            pipeline: code,
            dynamic,
            regions,
            root,
            vertex_buffers: self.state.vertex_buffers(|| graphics.vertex_bindings()),
            indices: indices.transpose()?,
            first,
            count,
            first_instance,
            instance_count,
            draw_index,
            counters: self.counters,
            capture: self.capture,
        };
        self.make_room(self.state.rasterizes().then_some(graphics.multisample.samples))?;
        if let Some(watch) = watch.inspect(|watch| watch.check_draw(&draw)).filter(|watch| watch.is_serial()) {
            return self.draw_alone(draw, watch);
        }
        // Other threads have read this memory, and this one must take it back.
        prefetch(self.draws.as_ptr_range().end.wrapping_add(8), size_of::<Draw>());
        self.draws.push(draw);
        Ok(())
    }

    #[cold]
    fn draw_alone(&mut self, draw: Draw<'a>, watch: &Watch) -> Result<()> {
        if !self.draws.is_empty() {
            self.flush()?;
        }
        self.draws.push(draw);
        watch.serially(|| self.flush())
    }

    /// Without attachments, the number of samples is the pipeline's, and may change between batches.
    #[inline]
    fn make_room(&mut self, samples: Option<u32>) -> Result<()> {
        let is_full = self.draws.len() == MAX_BATCH;
        let pass = self.open_pass()?;
        let samples = samples.unwrap_or(pass.samples);
        if samples != pass.samples || is_full {
            let fits = pass.rendering.samples().is_none_or(|attachments| attachments == samples);
            ensure!(fits, "a pipeline for {samples} samples draws to attachments with {}", pass.samples);
            self.flush()?;
            self.open_pass()?.samples = samples;
        }
        Ok(())
    }

    pub(super) fn draw_indirect(&mut self, draws: &Indirect) -> Result<()> {
        let count = draws.count.as_ref().map_or(Ok(u32::MAX), |count| count.span().read(0))?;
        for index in 0..count.min(draws.max_count) {
            let (arguments, offset) = (draws.arguments.span(), index as usize * draws.stride as usize);
            let call = if draws.indexed {
                let [count, instance_count, first, vertex_offset, first_instance]: [u32; 5] = arguments.read(offset)?;
                DrawCall { first, count, first_instance, instance_count, vertex_offset: Some(vertex_offset as i32) }
            } else {
                let [count, instance_count, first, first_instance]: [u32; 4] = arguments.read(offset)?;
                DrawCall { first, count, first_instance, instance_count, vertex_offset: None }
            };
            self.draw(&call, index)?;
        }
        Ok(())
    }

    pub(super) fn clear_attachment(&mut self, clear: &ClearAttachment) -> Result<()> {
        self.flush()?;
        let &mut OpenPass { rendering, samples, .. } = self.open_pass()?;
        let cleared = |index, attachment| {
            let attachment = Attachment { clear: Some(clear.value), store: true, resolve: None, ..attachment };
            (index == clear.attachment).then_some(attachment)
        };
        for mut layers in rendering.layer_groups() {
            if rendering.view_mask == 0 {
                layers = clear.layers.start..clear.layers.end.min(layers.end);
            }
            let area = rendering.area.intersect(clear.area);
            self.render(&Pass { area, ..rendering.pass(layers, samples, cleared) }, &[])?;
        }
        Ok(())
    }

    /// Brings the attachments' memory up to date, if a pass is open.
    pub(super) fn flush(&mut self) -> Result<()> {
        if self.pass.is_some() { self.render_batch(false) } else { Ok(()) }
    }

    fn render_batch(&mut self, is_last: bool) -> Result<()> {
        let pass = self.pass.as_ref().ok_or_else(|| missing("a render pass"))?;
        let draws = &self.draws[..];
        for layers in pass.rendering.layer_groups() {
            let adjust = |_, Attachment { surface, clear, store, resolve }| {
                let (clear, resolve) = (clear.filter(|_| !pass.is_loaded), resolve.filter(|_| is_last));
                let is_touched = !draws.is_empty() || clear.is_some() || resolve.is_some();
                is_touched.then_some(Attachment { surface, clear, store: store || !is_last, resolve })
            };
            self.render(&pass.rendering.pass(layers, pass.samples, adjust), draws)?;
        }
        self.draws.clear();
        let engine = self.engine;
        let pass = self.open_pass()?;
        pass.is_loaded = true;
        pass.ended_queries.drain(..).for_each(|queries| queries.publish(engine));
        Ok(())
    }

    fn render(&self, pass: &Pass, draws: &[Draw]) -> Result<()> {
        let has_attachments = pass.colors.iter().chain([&pass.depth, &pass.stencil]).any(Option::is_some);
        if !draws.is_empty() || (has_attachments && !pass.area.is_empty() && pass.layers > 0) {
            // SAFETY: recording checked the area against the attachments. Each draw's variant was chosen for their
            // formats and for its root, and the submission keeps all that they point to alive.
            unsafe { self.engine.compiler.rasterizer.render(pass, draws, self.engine.monitor.cancel_flag())? };
        }
        self.engine.monitor.check_running()
    }
}
