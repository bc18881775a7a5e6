//! Lines, as bands of two triangles: one band for each dash.

use std::ops::Range;

use glam::{IVec2, Vec2};

use super::setup::Setup;
use super::shapes::half_width;
use super::triangle::{Corner, Source};
use crate::samples::{PIXEL, SUBPIXEL_BITS};
use crate::{Draw, LineMode, Stipple, Topology};

/// How far the stipple pattern has come.
#[derive(Default)]
pub struct StippleCounter {
    /// In pixels.
    pub position: f32,
    /// The place of the vertex that the last line ended at.
    last_end: Option<u32>,
}

impl StippleCounter {
    /// For a job whose first line continues a strip.
    pub fn resume(position: f32) -> Self {
        Self { position, last_end: Some(0) }
    }

    /// Starts the pattern afresh, unless this line continues a strip.
    #[inline(always)]
    pub(super) fn begin_line(&mut self, [from, to]: [u32; 2], is_strip: bool) {
        if self.last_end.replace(to) != Some(from) || !is_strip {
            self.position = 0.0;
        }
    }
}

impl Draw<'_> {
    pub(super) fn stipples_input_strips(&self) -> bool {
        self.dynamic.stipple.is_some()
            && self.pipeline.geometry.is_none()
            && matches!(self.pipeline.state.topology, Topology::LineStrip | Topology::LineStripWithAdjacency)
    }
}

/// The stretch of a line that is drawn. Distances are in pixels from its first vertex, and may lie beyond either.
struct Stroke {
    ends: [Corner; 2],
    length: f32,
    drawn: Range<f32>,
    /// From the middle of the band to its side.
    across: IVec2,
}

impl Stroke {
    /// The columns, or the rows of a steep line, whose diamonds the line leaves. Distances count only along that axis.
    fn bresenham(ends @ [from, to]: [Corner; 2], half_width: f32) -> Self {
        let along = to.window - from.window;
        let major = usize::from(along.y.abs() > along.x.abs());
        let forward = along[major].signum();
        // The border between the last pixel that the line has left at this point, and the next.
        let border = |point: IVec2| {
            // Points on a diamond's outline count as being a little further left.
            let point = point - IVec2::X;
            let center: IVec2 = (point >> SUBPIXEL_BITS << SUBPIXEL_BITS) + PIXEL / 2;
            let offset = point - center;
            let has_left = offset.abs().element_sum() >= PIXEL / 2 && offset[major] * forward > 0;
            let border = center[major] + PIXEL / 2 * if has_left { forward } else { -forward };
            ((border - from.window[major]) * forward) as f32 / PIXEL as f32
        };
        let whole_pixels = (half_width * 2.0 / PIXEL as f32).round() as i32;
        Self {
            ends,
            length: along[major].abs() as f32 / PIXEL as f32,
            drawn: border(from.window)..border(to.window),
            across: IVec2::AXES[1 - major] * whole_pixels * (PIXEL / 2),
        }
    }

    fn at(&self, distance: f32) -> Corner {
        let ([from, to], t) = (self.ends, (self.drawn.start + distance) / self.length);
        let step = ((to.window - from.window).as_vec2() * t).round().as_ivec2();
        Corner { window: from.window + step, quantities: from.quantities + (to.quantities - from.quantities) * t }
    }
}

impl Setup<'_> {
    #[inline(always)]
    pub(super) fn line(&mut self, ends @ [from, to]: [Corner; 2], source: Source) {
        let (along, dynamic) = ((to.window - from.window).as_vec2(), self.draw.dynamic);
        if along == Vec2::ZERO {
            return;
        }
        if self.draw.pipeline.state.rasterization.line_mode == LineMode::Bresenham {
            return self.stroke(&Stroke::bresenham(ends, half_width(dynamic.line_width)), source);
        }
        let across = along.perp() / along.length() * half_width(dynamic.line_width);
        let across = (across + Vec2::splat(0.5).copysign(across)).as_ivec2();
        if dynamic.stipple.is_none() {
            return self.band(ends, across, source);
        }
        let length = along.length() / PIXEL as f32;
        self.stroke(&Stroke { ends, length, drawn: 0.0..length, across }, source);
    }

    fn stroke(&mut self, stroke: &Stroke, source: Source) {
        let length = (stroke.drawn.end - stroke.drawn.start).max(0.0);
        let Some(stipple) = self.draw.dynamic.stipple else {
            return self.band([0.0, length].map(|it| stroke.at(it)), stroke.across, source);
        };
        let start = self.stipple.position;
        for dash in stipple.dashes(start..start + length) {
            self.band([dash.start, dash.end].map(|it| stroke.at(it - start)), stroke.across, source);
        }
        self.stipple.position = (start + length) % (stipple.bit_length() * u16::BITS as f32);
    }

    #[inline(always)]
    fn band(&mut self, [from, to]: [Corner; 2], across: IVec2, source: Source) {
        let moved = |end: Corner, by| Corner { window: end.window + by, ..end };
        self.part([moved(from, across), moved(from, -across), moved(to, across)], source, self.scissor);
        self.part([moved(from, -across), moved(to, across), moved(to, -across)], source, self.scissor);
    }
}

impl Stipple {
    fn bit_length(self) -> f32 {
        self.factor.max(1) as f32
    }

    /// The parts of a stretch of the pattern that are drawn.
    fn dashes(self, within: Range<f32>) -> impl Iterator<Item = Range<f32>> {
        let mut bit = (within.start / self.bit_length()) as u32;
        std::iter::from_fn(move || {
            let start = bit + self.pattern.rotate_right(bit).trailing_zeros();
            bit = start + self.pattern.rotate_right(start).trailing_ones();
            let [start, end] = [start, bit].map(|bit| (bit as f32 * self.bit_length()).clamp(within.start, within.end));
            (start < within.end).then_some(start..end)
        })
    }
}
