//! Transform feedback's counters.

use std::sync::atomic::Ordering::Relaxed;

use softlane_rasterizer::CaptureBuffers;

use super::{Executor, missing};
use crate::{CaptureCounters, CapturedDraw, DrawCall, Result};

impl Executor<'_> {
    pub(super) fn begin_capture(&mut self, counters: &CaptureCounters) -> Result<()> {
        let buffers = self.state.arenas.plain.alloc(CaptureBuffers::default());
        for ((buffer, memory), counter) in buffers.iter_mut().zip(self.state.capture_memory).zip(counters) {
            (buffer.address, buffer.size) = memory.map_or((0, 0), |bytes| (bytes.address(), bytes.limit()));
            *buffer.used.get_mut() = counter.as_ref().map_or(Ok(0), |counter| counter.span().read(0))?;
        }
        self.capture = Some(buffers);
        Ok(())
    }

    pub(super) fn end_capture(&mut self, counters: &CaptureCounters) -> Result<()> {
        let buffers = self.capture.take().ok_or_else(|| missing("active transform feedback"))?;
        for (buffer, counter) in buffers.iter().zip(counters) {
            let Some(counter) = counter else { continue };
            self.flush()?;
            counter.span().write(0, &buffer.used.load(Relaxed).to_ne_bytes())?;
        }
        Ok(())
    }

    pub(super) fn draw_captured(&mut self, draw: &CapturedDraw) -> Result<()> {
        let &CapturedDraw { ref counter, start, stride, first_instance, instance_count } = draw;
        let count = counter.span().read::<u32>(0)?.saturating_sub(start).checked_div(stride).unwrap_or(0);
        self.draw(&DrawCall { first: 0, count, first_instance, instance_count, vertex_offset: None }, 0)
    }
}
