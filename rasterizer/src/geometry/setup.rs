//! Turns shaded primitives into the triangles that tiles draw. A line or a point is a rectangle of two.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, IVec2, Vec2, Vec4};
use softlane_shader::{BuiltIn, Slot};

use super::Chunk;
use super::bins::{Binner, Route};
use super::clip::{Corners, clip};
use crate::kernels::{Outside, Position, Projection};
use crate::samples::{self, PIXEL, SUBPIXEL_BITS};
use crate::{CullMode, DepthBias, Draw, FrontFace, MAX_DISTANCES, MAX_WIDTH, Pass, PolygonMode, Rect, Statistic};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Triangle {
    /// The quantities of a [`Corner`] at the first one, and their slopes in x and in y for each subpixel.
    pub planes: [Vec4; 3],
    pub source: Source,
    /// In subpixels, clockwise in the window.
    pub corners: [[i32; 2]; 3],
}

impl Triangle {
    /// A bit of [`Source::id`].
    pub const BACK_FACING: u32 = 1 << 31;
}

/// The primitive that a triangle is part of.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Source {
    /// Where the varyings are, in bytes: those of the provoking vertex first. Lines and points repeat it.
    pub vertices: [u32; 3],
    pub id: u32,
    /// Of the second and the third vertex, for interpolating without perspective.
    pub w: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Corner {
    window: IVec2,
    /// The weights of the source's second and third vertex over `w`, one over `w`, and the depth.
    quantities: Vec4,
}

impl Corner {
    pub fn at(window: IVec2, depth: f32, inverse_w: f32, weights: Vec2) -> Self {
        Self { window, quantities: (weights * inverse_w).extend(inverse_w).extend(depth) }
    }

    pub fn new(position: &Position, weights: Vec2) -> Self {
        Self::at(position.window.into(), position.depth, position.inverse_w, weights)
    }

    fn moved(self, by: Vec2) -> Self {
        Self { window: self.window + by.map(f32::round_ties_even).as_ivec2(), ..self }
    }
}

/// Sets up the primitives of one draw.
pub struct Setup<'a> {
    pass: &'a Pass,
    draw: &'a Draw<'a>,
    pub chunk: &'a mut Chunk,
    binner: &'a mut Binner,
    /// The pixels that may be drawn through the binner's route.
    scissor: Rect,
    sample_margin: i32,
    /// The boundaries that primitives are cut at, and those that can hide one whole.
    cutting: Outside,
    hiding: Outside,
}

/// The results of the last vertex stage.
#[derive(Clone, Copy)]
pub struct Vertices<'a> {
    pub positions: &'a [Position],
    /// Where in the chunk their varyings start, in words.
    pub first_word: usize,
}

impl<'a> Setup<'a> {
    pub fn new(pass: &'a Pass, draw: &'a Draw, number: usize, chunk: &'a mut Chunk, binner: &'a mut Binner) -> Self {
        let pipeline = draw.pipeline;
        let ends = if pipeline.state.depth_clamp { Outside::empty() } else { Outside::ENDS };
        // Wide lines and points reach past the viewport; for filled triangles it is only another scissor.
        let is_filled = pipeline.corners == 3 && pipeline.state.polygon_mode == PolygonMode::Fill;
        let cutting = ends | Outside::CLIP_DISTANCES | Outside::GUARD | if is_filled { ends } else { Outside::SIDES };
        let hiding = ends | Outside::SIDES | Outside::CLIP_DISTANCES | Outside::CULL_DISTANCES;
        let sample_margin = samples::margin(pass.samples);
        binner.route = Route::new(number, 0);
        let mut setup = Self { pass, draw, chunk, binner, scissor: Rect::default(), sample_margin, cutting, hiding };
        setup.aim(0, 0);
        setup
    }

    fn aim(&mut self, layer: u32, viewport: u32) {
        // A cancelled kernel leaves stale positions.
        let viewport = (viewport as usize).min(self.draw.regions.len() - 1);
        let region = &self.draw.regions[viewport];
        (self.binner.layer, self.binner.route) = (layer, Route::new(self.binner.route.draw(), viewport));
        self.scissor =
            if layer < self.pass.layers { self.pass.area.intersect(region.scissor) } else { Rect::default() };
        if !self.cutting.contains(Outside::SIDES) {
            self.scissor = self.scissor.intersect(region.viewport.pixels());
        }
    }

    /// Adds primitives, each with its places in `vertices` and its id.
    pub fn add(&mut self, vertices: Vertices, corners: &[u32], ids: impl Iterator<Item = u32>) {
        let state = &self.draw.pipeline.state;
        // Nothing here drops a primitive in a way that the counters must show.
        for statistic in [Statistic::ClippingInvocations, Statistic::ClippingPrimitives] {
            self.draw.tally(statistic, || corners.len() / self.draw.pipeline.corners);
        }
        match (self.draw.pipeline.corners, state.polygon_mode) {
            _ if state.rasterizer_discard => {}
            (1, _) => self.each(vertices, corners, ids, |setup, corners, source, [position]| {
                corners.iter().for_each(|&corner| setup.point(corner, position.point_size, source, true));
            }),
            (2, _) => self.each::<2>(vertices, corners, ids, |setup, corners, source, _| {
                corners.array_windows().for_each(|&ends| setup.line(ends, source));
            }),
            (_, PolygonMode::Fill) => self.each::<3>(vertices, corners, ids, |setup, corners, source, _| {
                (2..corners.len()).for_each(|last| setup.face([corners[0], corners[last - 1], corners[last]], source));
            }),
            _ => self.each::<3>(vertices, corners, ids, |setup, corners, source, [first, ..]| {
                setup.outline(corners, first.point_size, source);
            }),
        }
    }

    /// Hands each primitive that may be visible to `add`, clipped.
    #[inline(always)]
    fn each<const N: usize>(
        &mut self,
        vertices: Vertices,
        corners: &[u32],
        ids: impl Iterator<Item = u32>,
        add: impl Fn(&mut Self, &[Corner], Source, [&Position; N]),
    ) {
        let words = self.draw.pipeline.varyings.words();
        for (places, id) in corners.as_chunks::<N>().0.iter().zip(ids) {
            let positions = places.map(|place| &vertices.positions[place as usize]);
            if positions.iter().fold(self.hiding, |all, it| all & it.outside) != Outside::empty() {
                continue;
            }
            if self.draw.pipeline.is_routed {
                self.aim(positions[0].layer, positions[0].viewport);
            }
            let repeated = [0, 1, 2].map(|corner| if corner < N { corner } else { 0 });
            let source = Source {
                vertices: repeated.map(|corner| (vertices.first_word + places[corner] as usize * words) as u32 * 4),
                id: id & !Triangle::BACK_FACING,
                w: [1, 2].map(|corner| positions[repeated[corner]].clip[3]),
            };
            if positions.iter().fold(Outside::empty(), |any, it| any | it.outside).intersects(self.cutting) {
                let corners = self.clip(&positions, source);
                add(self, &corners, source, positions);
            } else {
                let corners: [_; N] =
                    std::array::from_fn(|i| Corner::new(positions[i], [Vec2::ZERO, Vec2::X, Vec2::Y][i]));
                add(self, &corners, source, positions);
            }
        }
    }

    #[cold]
    fn clip(&self, positions: &[&Position], source: Source) -> Corners {
        let varyings = &self.draw.pipeline.varyings;
        let words = (0..MAX_DISTANCES).filter_map(|index| varyings.word(Slot::BuiltIn(BuiltIn::ClipDistance, index)));
        let distance = |vertex: u32, word| f32::from_bits(self.chunk.varyings[vertex as usize / 4 + word]).into();
        let distances = words.map(|word| DVec3::from(source.vertices.map(|vertex| distance(vertex, word))));
        clip(
            positions,
            self.cutting,
            distances,
            &Projection::new(&self.draw.regions[self.binner.route.viewport()].viewport),
        )
    }

    /// Marks the source with its facing, unless the polygon is culled. `area` is positive if that is clockwise.
    #[inline(always)]
    fn facing(&self, area: i64, source: Source) -> Option<Source> {
        let is_front = (area > 0) == (self.draw.dynamic.front_face == FrontFace::Clockwise);
        let is_culled = match self.draw.dynamic.cull_mode {
            CullMode::None => false,
            CullMode::Front => is_front,
            CullMode::Back => !is_front,
            CullMode::FrontAndBack => true,
        };
        let id = source.id | if is_front { 0 } else { Triangle::BACK_FACING };
        (!is_culled).then_some(Source { id, ..source })
    }

    #[inline(always)]
    fn face(&mut self, corners: [Corner; 3], source: Source) {
        if let Some(source) = self.facing(area(corners), source) {
            self.triangle(corners, source, self.draw.dynamic.depth_bias);
        }
    }

    /// A polygon that is drawn as its edges or its corners.
    fn outline(&mut self, corners: &[Corner], point_size: f32, source: Source) {
        let fan = (2..corners.len()).map(|last| [corners[0], corners[last - 1], corners[last]]);
        let Some(largest) = fan.max_by_key(|&triangle| area(triangle).abs()) else { return };
        let Some(source) = self.facing(area(largest), source) else { return };
        let bias = self.draw.dynamic.depth_bias.map_or(0.0, |bias| self.bias(bias, largest, planes(largest)));
        let biased = |index: usize| {
            let corner = corners[index % corners.len()];
            Corner { quantities: corner.quantities + Vec4::W * bias, ..corner }
        };
        for index in 0..corners.len() {
            match self.draw.pipeline.state.polygon_mode {
                PolygonMode::Point => self.point(biased(index), point_size, source, false),
                _ => self.line([biased(index), biased(index + 1)], source),
            }
        }
    }

    fn line(&mut self, [from, to]: [Corner; 2], source: Source) {
        let along = (to.window - from.window).as_vec2();
        if along != Vec2::ZERO {
            let across = along.perp() / along.length() * half_width(self.draw.dynamic.line_width);
            self.rectangle([from.moved(across), from.moved(-across), to.moved(across), to.moved(-across)], source);
        }
    }

    /// A point's three vertices are the same, so its weights are free to carry `PointCoord`.
    fn point(&mut self, center: Corner, size: f32, source: Source, has_coordinates: bool) {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|coordinate| {
            let with_coordinate = Corner::at(center.window, center.quantities.w, center.quantities.z, coordinate);
            if has_coordinates { with_coordinate } else { center }.moved((coordinate * 2.0 - 1.0) * half_width(size))
        });
        self.rectangle(corners, source);
    }

    fn rectangle(&mut self, corners: [Corner; 4], source: Source) {
        corners.array_windows().for_each(|&corners| self.triangle(corners, source, None));
    }

    #[inline(always)]
    fn triangle(&mut self, corners: [Corner; 3], source: Source, bias: Option<DepthBias>) {
        let [a, b, c] = corners.map(|corner| corner.window);
        let min: IVec2 = (a.min(b).min(c) + (self.sample_margin - 1)) >> SUBPIXEL_BITS;
        let max: IVec2 = ((a.max(b).max(c) - self.sample_margin) >> SUBPIXEL_BITS) + 1;
        let (bounds, area) = (self.scissor.intersect(Rect { min: min.into(), max: max.into() }), area(corners));
        if bounds.is_empty() || area == 0 {
            return;
        }
        let mut planes = planes(corners);
        if let Some(bias) = bias {
            planes[0].w += self.bias(bias, corners, planes);
        }
        let corners =
            [a, std::hint::select_unpredictable(area > 0, b, c), std::hint::select_unpredictable(area > 0, c, b)];
        let offset = (self.chunk.triangles.len() * size_of::<Triangle>()) as u32;
        self.chunk.triangles.push(Triangle { planes, source, corners: corners.map(Into::into) });
        self.binner.add(offset, corners, bounds);
    }

    fn bias(&self, bias: DepthBias, corners: [Corner; 3], planes: [Vec4; 3]) -> f32 {
        let Some(format) = self.draw.pipeline.state.depth_stencil.depth_format else { return 0.0 };
        let resolution = match format.channel_bits(1)[0] {
            u32::MAX => {
                let deepest = corners.iter().fold(0.0, |deepest, corner| corner.quantities.w.abs().max(deepest));
                f32::from_bits(deepest.to_bits() & f32::INFINITY.to_bits()) * f32::EPSILON
            }
            // One step of 24 bits is too near to the rounding errors of a float to be sure to survive them.
            largest => (1.0 / largest as f32).max(f32::EPSILON),
        };
        let slope = planes[1].w.abs().max(planes[2].w.abs()) * PIXEL as f32;
        let offset = if slope.is_finite() { slope * bias.slope } else { 0.0 } + resolution * bias.constant;
        match bias.clamp {
            limit if limit > 0.0 => offset.min(limit),
            limit if limit < 0.0 => offset.max(limit),
            _ => offset,
        }
    }
}

/// In subpixels. A NaN gives the narrowest.
fn half_width(pixels: f32) -> f32 {
    (PIXEL / 2) as f32 * if pixels > 1.0 { pixels.min(MAX_WIDTH) } else { 1.0 }
}

/// Twice the area, positive if the corners run clockwise in the window.
#[inline(always)]
fn area([a, b, c]: [Corner; 3]) -> i64 {
    (b.window - a.window).as_i64vec2().perp_dot((c.window - a.window).as_i64vec2())
}

#[inline(always)]
fn planes(corners @ [a, b, c]: [Corner; 3]) -> [Vec4; 3] {
    let (to_b, to_c) = ((b.window - a.window).as_vec2(), (c.window - a.window).as_vec2());
    let (at_b, at_c, area) = (b.quantities - a.quantities, c.quantities - a.quantities, area(corners) as f32);
    [a.quantities, (at_b * to_c.y - at_c * to_b.y) / area, (at_c * to_b.x - at_b * to_c.x) / area]
}
