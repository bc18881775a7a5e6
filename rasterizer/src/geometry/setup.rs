//! Culls and clips shaded primitives, and turns what is left into triangles.

use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec3, IVec2};
use softlane_shader::{BuiltIn, Slot};

use super::Chunk;
use super::bins::{Binner, Route};
use super::clip::clip;
use super::lines::StippleCounter;
use super::triangle::{Corner, Source, Triangle, area};
use crate::kernels::{Outside, Position, Projection};
use crate::prefetch::prefetch;
use crate::samples::{self, SUBPIXEL_BITS};
use crate::{CullMode, Draw, FrontFace, MAX_DISTANCES, Pass, PolygonMode, Rect, Statistic};

/// Sets up the primitives of one draw.
pub struct Setup<'a> {
    pub(super) pass: &'a Pass,
    pub(super) draw: &'a Draw<'a>,
    pub chunk: &'a mut Chunk,
    binner: &'a mut Binner,
    /// The pixels that may be drawn through the binner's route.
    pub(super) scissor: Rect,
    pub(super) stipple: StippleCounter,
    sample_margin: i32,
    /// For polygons that run counter-clockwise, and clockwise.
    is_culled: [bool; 2],
    facing: [u32; 2],
    vertex_bytes: u32,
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
        let ends = if pipeline.state.rasterization.unclipped_depth { Outside::empty() } else { Outside::ENDS };
        // The viewport is another scissor. Only lines and points are also cut at its sides, before they are widened.
        let is_filled = pipeline.corners == 3 && pipeline.state.rasterization.polygon_mode == PolygonMode::Fill;
        let cutting = ends | Outside::CLIP_DISTANCES | Outside::GUARD | if is_filled { ends } else { Outside::SIDES };
        let hiding = ends | Outside::SIDES | Outside::CLIP_DISTANCES | Outside::CULL_DISTANCES;
        let sample_margin = samples::margin(pass.samples);
        binner.route = Route::new(number, 0);
        let is_front = [FrontFace::CounterClockwise, FrontFace::Clockwise].map(|it| it == draw.dynamic.front_face);
        let is_culled = is_front.map(|is_front| match draw.dynamic.cull_mode {
            CullMode::None => false,
            CullMode::Front => is_front,
            CullMode::Back => !is_front,
            CullMode::FrontAndBack => true,
        });
        let facing = is_front.map(|is_front| if is_front { 0 } else { Triangle::BACK_FACING });
        let (scissor, vertex_bytes) = (Rect::default(), pipeline.varyings.bytes() as u32);
        let mut setup = Self {
            pass,
            draw,
            chunk,
            binner,
            scissor,
            stipple: StippleCounter::default(),
            sample_margin,
            is_culled,
            facing,
            vertex_bytes,
            cutting,
            hiding,
        };
        setup.aim(0, 0);
        setup
    }

    fn aim(&mut self, layer: u32, viewport: u32) {
        // A cancelled kernel leaves stale positions.
        let viewport = (viewport as usize).min(self.draw.regions.len() - 1);
        let region = &self.draw.regions[viewport];
        // Vulkan leaves this open, and OpenGL layers count on its rule that a target without layers ignores the number.
        let layer = if self.pass.layers == 1 { 0 } else { layer };
        (self.binner.layer, self.binner.route) = (layer, Route::new(self.binner.route.draw(), viewport));
        let area = if layer < self.pass.layers { self.pass.area } else { Rect::default() };
        self.scissor = area.intersect(region.scissor).intersect(region.viewport.pixels());
    }

    /// Adds primitives to a stream, each with its places in `vertices` and its id.
    pub fn add(&mut self, stream: usize, vertices: Vertices, corners: &[u32], ids: impl Iterator<Item = u32>) {
        let Draw { pipeline, counters, capture, .. } = self.draw;
        if let Some(counter) = counters.generated[stream] {
            counter.fetch_add((corners.len() / pipeline.corners) as u64, Relaxed);
        }
        if capture.is_some() {
            let first_word = |&place: &u32| vertices.first_word as u32 + place * (self.vertex_bytes / 4);
            self.chunk.captured.add(self.binner.route.draw(), stream, corners.iter().map(first_word));
        }
        let state = &pipeline.state;
        if stream != state.rasterization.stream as usize {
            return;
        }
        // Nothing here drops a primitive in a way that the counters must show.
        for statistic in [Statistic::ClippingInvocations, Statistic::ClippingPrimitives] {
            self.draw.tally(statistic, || corners.len() / pipeline.corners);
        }
        match (pipeline.corners, state.rasterization.polygon_mode) {
            _ if state.rasterizer_discard => {}
            (1, _) => self.each::<1, Point>(vertices, corners, ids),
            (2, _) => self.each::<2, Line>(vertices, corners, ids),
            (_, PolygonMode::Fill) => self.each::<3, Filled>(vertices, corners, ids),
            _ => self.each::<3, Outline>(vertices, corners, ids),
        }
    }

    /// Hands each primitive that may be visible to its shape, clipped.
    #[inline(never)]
    fn each<const N: usize, S: Shape>(&mut self, vertices: Vertices, corners: &[u32], ids: impl Iterator<Item = u32>) {
        let (is_routed, first_byte) = (self.draw.pipeline.is_routed, vertices.first_word as u32 * 4);
        let is_strip = self.draw.pipeline.geometry.is_some() || self.draw.stipples_input_strips();
        for (places, id) in corners.as_chunks::<N>().0.iter().zip(ids) {
            let repeated = |corner| places[if corner < N { corner } else { 0 }];
            let position = |corner| &vertices.positions[repeated(corner) as usize];
            let (a, b, c) = (position(0), position(1), position(2));
            let vertex_bytes = self.vertex_bytes;
            let offset = |corner| first_byte + repeated(corner) * vertex_bytes;
            // Most triangles are culled before they need it.
            let source = || {
                let vertices = [offset(0), offset(1), offset(2)];
                Source { vertices, id: id & !Triangle::BACK_FACING, w: [b.clip[3], c.clip[3]] }
            };
            if N == 2 {
                self.stipple.begin_line([repeated(0), repeated(1)], is_strip);
            }
            if (a.outside & b.outside & c.outside).intersects(self.hiding) {
                continue;
            }
            if is_routed {
                let provoking = position(self.draw.pipeline.provoking);
                self.aim(provoking.layer, provoking.viewport);
            }
            if (a.outside | b.outside | c.outside).intersects(self.cutting) {
                self.add_clipped::<S>(&[a, b, c][..N], source());
            } else {
                let [first, second, third] = Corner::WEIGHTS;
                let corners = [Corner::new(a, first), Corner::new(b, second), Corner::new(c, third)];
                S::add(self, &corners[..N], a.point_size, source);
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn add_clipped<S: Shape>(&mut self, positions: &[&Position], source: Source) {
        let varyings = &self.draw.pipeline.varyings;
        let words = (0..MAX_DISTANCES).filter_map(|index| varyings.word(Slot::BuiltIn(BuiltIn::ClipDistance, index)));
        let distance = |vertex: u32, word| f32::from_bits(self.chunk.varyings[vertex as usize / 4 + word]).into();
        let distances = words.map(|word| DVec3::from(source.vertices.map(|vertex| distance(vertex, word))));
        let projection = Projection::new(&self.draw.regions[self.binner.route.viewport()].viewport);
        let corners = clip(positions, self.cutting, distances, &projection);
        S::add(self, &corners, positions[0].point_size, || source);
    }

    #[inline(always)]
    pub(super) fn is_culled(&self, area: i64) -> bool {
        self.is_culled[usize::from(area > 0)]
    }

    #[inline(always)]
    pub(super) fn facing(&self, area: i64, source: Source) -> Source {
        Source { id: source.id | self.facing[usize::from(area > 0)], ..source }
    }

    /// The pixels that have a sample from `first` to `last`, in subpixels.
    #[inline(always)]
    pub(super) fn pixels(&self, first: IVec2, last: IVec2) -> Rect {
        let min: IVec2 = (first + (self.sample_margin - 1)) >> SUBPIXEL_BITS;
        let max: IVec2 = ((last - self.sample_margin) >> SUBPIXEL_BITS) + 1;
        Rect { min: min.into(), max: max.into() }
    }

    #[inline(always)]
    pub(super) fn bounds(&self, [a, b, c]: [IVec2; 3]) -> Rect {
        self.pixels(a.min(b).min(c), a.max(b).max(c))
    }

    #[inline(always)]
    pub(super) fn bias(&self, triangle: &Triangle, [a, b, c]: [Corner; 3]) -> f32 {
        let format = self.draw.pipeline.state.depth_stencil.depth_format;
        self.draw.dynamic.depth_bias.zip(format).map_or(0.0, |(bias, format)| {
            triangle.bias(bias, format, a.quantities.abs().max(b.quantities.abs()).max(c.quantities.abs()).w)
        })
    }

    #[inline(always)]
    fn face(&mut self, corners @ [a, b, c]: [Corner; 3], source: impl Fn() -> Source) {
        let window = [a.window, b.window, c.window];
        let area = area(window);
        if self.is_culled(area) || area == 0 {
            return;
        }
        let bounds = self.scissor.intersect(self.bounds(window));
        if !bounds.is_empty() {
            let mut triangle = Triangle::new(corners, area, self.facing(area, source()));
            if self.draw.dynamic.depth_bias.is_some() {
                triangle.planes[0].w += self.bias(&{ triangle }, corners);
            }
            self.push(triangle, bounds);
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, triangle: Triangle, bounds: Rect) {
        self.binner.add(size_of_val(&self.chunk.triangles[..]) as u32, triangle.corners, bounds);
        prefetch(self.chunk.triangles.as_ptr_range().end.wrapping_add(8), size_of::<Triangle>());
        self.chunk.triangles.push(triangle);
    }
}

/// How a clipped primitive is drawn. This is a trait, not a closure, so that each loop is compiled as one piece.
trait Shape {
    fn add(setup: &mut Setup, corners: &[Corner], point_size: f32, source: impl Fn() -> Source);
}

struct Point;
struct Line;
struct Filled;
struct Outline;

impl Shape for Point {
    #[inline(always)]
    fn add(setup: &mut Setup, corners: &[Corner], point_size: f32, source: impl Fn() -> Source) {
        if let &[center] = corners {
            setup.point(center, point_size, source(), true);
        }
    }
}

impl Shape for Line {
    #[inline(always)]
    fn add(setup: &mut Setup, corners: &[Corner], _: f32, source: impl Fn() -> Source) {
        if let &[from, to] = corners {
            setup.line([from, to], source());
        }
    }
}

impl Shape for Filled {
    #[inline(always)]
    fn add(setup: &mut Setup, corners: &[Corner], _: f32, source: impl Fn() -> Source) {
        for last in 2..corners.len() {
            setup.face([corners[0], corners[last - 1], corners[last]], &source);
        }
    }
}

impl Shape for Outline {
    fn add(setup: &mut Setup, corners: &[Corner], point_size: f32, source: impl Fn() -> Source) {
        setup.outline(corners, point_size, source());
    }
}
