//! Points and the outlines of polygons, as triangles.

use glam::{IVec2, Vec4};

use super::setup::Setup;
use super::triangle::{Corner, Source, Triangle, area};
use crate::samples::PIXEL;
use crate::{MAX_WIDTH, PolygonMode, Rect};

impl Setup<'_> {
    /// A polygon that is drawn as its edges or its corners.
    pub(super) fn outline(&mut self, corners: &[Corner], point_size: f32, source: Source) {
        let fan = (2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]);
        let with_area = fan.map(|triangle| (triangle, area(triangle.map(|it| it.window))));
        let Some((largest, area)) = with_area.max_by_key(|(_, area)| area.abs()) else { return };
        if self.is_culled(area) {
            return;
        }
        let (source, bias) = (self.facing(area, source), self.bias(&Triangle::new(largest, area, source), largest));
        let biased = |index: usize| {
            let corner = corners[index % corners.len()];
            Corner { quantities: corner.quantities + Vec4::W * bias, ..corner }
        };
        self.stipple.position = 0.0;
        for index in 0..corners.len() {
            match self.draw.pipeline.state.rasterization.polygon_mode {
                PolygonMode::Point => self.point(biased(index), point_size, source, false),
                _ => self.line([biased(index), biased(index + 1)], source),
            }
        }
    }

    /// A point's three vertices are the same, so its weights are free to carry `PointCoord`.
    #[inline(always)]
    pub(super) fn point(&mut self, center: Corner, size: f32, source: Source, has_coordinates: bool) {
        let half = (half_width(size) + 0.5) as i32;
        let corner = |x, y| {
            let (coordinate, Corner { window, quantities }) = (IVec2::new(x, y), center);
            let window = window + (coordinate * 2 - 1) * half;
            let with_coordinate = Corner::at(window, quantities.w, quantities.z, coordinate.as_vec2());
            if has_coordinates { with_coordinate } else { Corner { window, quantities } }
        };
        if self.pass.samples == 1 {
            // With whole pixels, a scissor can cut the square out of one triangle.
            let square = self.pixels(center.window - half, center.window + half - 1);
            self.part([corner(0, 0), corner(2, 0), corner(0, 2)], source, self.scissor.intersect(square));
        } else {
            self.part([corner(0, 0), corner(1, 0), corner(0, 1)], source, self.scissor);
            self.part([corner(1, 0), corner(0, 1), corner(1, 1)], source, self.scissor);
        }
    }

    #[inline(always)]
    pub(super) fn part(&mut self, corners @ [a, b, c]: [Corner; 3], source: Source, scissor: Rect) {
        let window = [a.window, b.window, c.window];
        let (bounds, area) = (scissor.intersect(self.bounds(window)), area(window));
        if !bounds.is_empty() && area != 0 {
            self.push(Triangle::new(corners, area, source), bounds);
        }
    }
}

/// In subpixels. A NaN gives the narrowest.
pub(super) fn half_width(pixels: f32) -> f32 {
    (PIXEL / 2) as f32 * if pixels > 1.0 { pixels.min(MAX_WIDTH) } else { 1.0 }
}
