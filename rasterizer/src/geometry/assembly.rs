//! From a draw's elements to the vertices that need shading and the primitives that join them.

use std::ops::Range;

use super::Piece;
use crate::stock::{MAX_LANES, Stock};
use crate::{Draw, Indices, PipelineState, ProvokingVertex, Topology};

const BUCKETS: usize = 1 << 14;

/// Primitive `n` of a strip lies within the `span` elements from `n * step`.
#[derive(Clone, Copy)]
pub struct Window {
    pub span: u32,
    step: u32,
    /// Leaving out adjacent vertices, which only a geometry shader sees.
    pub corners: usize,
}

impl Window {
    pub fn count(self, elements: u32) -> u32 {
        elements.checked_sub(self.span).map_or(0, |spare| spare / self.step + 1)
    }
}

impl PipelineState {
    pub(crate) fn window(&self) -> Window {
        let (span, step, corners) = match self.topology {
            Topology::PointList => (1, 1, 1),
            Topology::LineList => (2, 2, 2),
            Topology::LineStrip => (2, 1, 2),
            Topology::LineListWithAdjacency => (4, 4, 2),
            Topology::LineStripWithAdjacency => (4, 1, 2),
            Topology::TriangleList => (3, 3, 3),
            Topology::TriangleStrip | Topology::TriangleFan => (3, 1, 3),
            Topology::TriangleListWithAdjacency => (6, 6, 3),
            Topology::TriangleStripWithAdjacency => (6, 2, 3),
            Topology::PatchList => (self.patch_size, self.patch_size, self.patch_size as usize),
        };
        Window { span, step, corners }
    }
}

impl Draw<'_> {
    /// The first restart index from element `start` on, or else the end of the draw.
    pub(super) fn strip_end(&self, start: u32) -> u32 {
        let Some(indices) = self.indices.filter(|_| self.pipeline.state.primitive_restart) else { return self.count };
        let bytes = indices.slice(self.first, start..self.count);
        let found = match indices.size {
            1 => bytes.iter().position(|&index| index == 0xff),
            2 => bytes.as_chunks().0.iter().position(|&index| index == [0xff; 2]),
            _ => bytes.as_chunks().0.iter().position(|&index| index == [0xff; 4]),
        };
        found.map_or(self.count, |offset| start + offset as u32)
    }
}

impl Indices<'_> {
    /// The bytes of a draw's elements, as far as there are any.
    fn slice(&self, first: u32, elements: Range<u32>) -> &[u8] {
        let byte = |element| ((first as usize + element as usize) * self.size as usize).min(self.bytes.len());
        &self.bytes[byte(elements.start)..byte(elements.end)]
    }

    fn append_to(&self, first: u32, elements: Range<u32>, out: &mut Vec<u32>) {
        let (bytes, end) = (self.slice(first, elements.clone()), out.len() + elements.len());
        match self.size {
            1 => out.extend(bytes.iter().map(|&index| u32::from(index))),
            2 => out.extend(bytes.as_chunks().0.iter().map(|&index| u32::from(u16::from_le_bytes(index)))),
            _ => out.extend(bytes.as_chunks().0.iter().map(|&index| u32::from_le_bytes(index))),
        }
        out.resize(end, 0);
    }
}

/// The pieces of one draw within a job.
pub struct Assembly {
    /// For each vertex to shade, its `VertexIndex` and its `InstanceIndex`.
    pub vertices: Stock<u32>,
    pub instances: Vec<u32>,
    /// For each primitive, places in `vertices`. The provoking one is first or last, as the pipeline asks.
    pub corners: Vec<u32>,
    pub ids: Vec<u32>,
    /// For each element of the current piece, its place in `vertices`.
    elements: Vec<u32>,
    /// For each bucket of indices, the first element of the piece that falls into it.
    firsts: Box<[u16; BUCKETS]>,
    /// For each element: the first with the same index, and its place in `vertices` if that is itself.
    links: Vec<(u16, u16)>,
}

impl Default for Assembly {
    fn default() -> Self {
        let (instances, corners, ids, elements, links) = Default::default();
        Self { vertices: Stock::default(), instances, corners, ids, elements, firsts: Box::new([0; _]), links }
    }
}

impl Assembly {
    pub fn assemble(&mut self, draw: &Draw, pieces: &[Piece]) {
        self.vertices.clear();
        self.instances.clear();
        self.corners.clear();
        self.ids.clear();
        pieces.iter().for_each(|piece| self.add(draw, piece));
        let (&last_vertex, &last_instance) =
            self.vertices.last().zip(self.instances.last()).expect("no piece is empty");
        self.vertices.spare(MAX_LANES)[..MAX_LANES].fill(last_vertex);
        self.instances.extend([last_instance; MAX_LANES]);
    }

    fn add(&mut self, draw: &Draw, piece: &Piece) {
        let (topology, Window { span, mut step, corners }) =
            (draw.pipeline.state.topology, draw.pipeline.state.window());
        let (Range { start, end }, provoking) =
            (piece.primitives.clone(), draw.pipeline.state.rasterization.provoking_vertex);
        self.elements.clear();
        if topology == Topology::TriangleStripWithAdjacency {
            // From here on it is a list.
            step = span;
            let elements = (start..end).flat_map(|number| provoking.adjacent_strip_triangle(number, piece.strip_len));
            elements.for_each(|element| self.read(draw, piece.strip + element..piece.strip + element + 1));
        } else {
            self.read(draw, piece.strip + start * step..piece.strip + (end - 1) * step + span);
        }
        if topology == Topology::TriangleFan {
            // The element that the first triangle skips makes way for the hub.
            self.read(draw, piece.strip..piece.strip + 1);
            self.elements.swap_remove(0);
        }
        self.find_vertices(draw.indices.map_or(0, |indices| indices.vertex_offset));
        self.instances.resize(self.vertices.len(), draw.first_instance.wrapping_add(piece.instance));
        self.ids.extend(piece.first_id + start..piece.first_id + end);

        let drops_adjacent = corners < span as usize && draw.pipeline.geometry.is_none();
        if step == span && !drops_adjacent {
            return self.corners.extend(&self.elements);
        }
        for (number, it) in (start..).zip(self.elements.windows(span as usize).step_by(step as usize)) {
            match (topology, it) {
                (Topology::TriangleStrip, &[a, b, c]) => {
                    self.corners.extend(provoking.strip_triangle(number, [a, b, c]))
                }
                (Topology::TriangleFan, &[_, b, c]) => {
                    self.corners.extend(provoking.fan_triangle([self.elements[0], b, c]))
                }
                (_, &[_, a, b, _]) if drops_adjacent => self.corners.extend([a, b]),
                (_, &[a, _, b, _, c, _]) if drops_adjacent => self.corners.extend([a, b, c]),
                _ => self.corners.extend(it),
            }
        }
    }

    fn read(&mut self, draw: &Draw, elements: Range<u32>) {
        match draw.indices {
            Some(indices) => indices.append_to(draw.first, elements, &mut self.elements),
            None => self.elements.extend(elements.map(|element| draw.first.wrapping_add(element))),
        }
    }

    /// Turns `elements` from indices into places in `vertices`, adding each index once unless buckets collide.
    ///
    /// Repeats come unpredictably and soon. So nothing here branches, and no loop reads what it has just written.
    #[inline(never)]
    fn find_vertices(&mut self, vertex_offset: i32) {
        let (elements, firsts) = (&mut self.elements[..], &mut *self.firsts);
        assert!(elements.len() <= u16::MAX.into(), "jobs are smaller");
        for (element, &index) in elements.iter().enumerate().rev() {
            firsts[index as usize % BUCKETS] = element as u16;
        }
        let base = self.vertices.len() as u32;
        let (new, mut count) = (self.vertices.spare(elements.len()), 0);
        self.links.resize(self.links.len().max(elements.len()), (0, 0));
        let links = &mut self.links[..elements.len()];
        for (element, (&index, link)) in elements.iter().zip(&mut *links).enumerate() {
            let first = usize::from(firsts[index as usize % BUCKETS]);
            let first = std::hint::select_unpredictable(elements[first] == index, first, element);
            (*link, new[count]) = ((first as u16, count as u16), index.wrapping_add_signed(vertex_offset));
            count += usize::from(first == element);
        }
        for (element, link) in elements.iter_mut().zip(&*links) {
            *element = base + u32::from(links[usize::from(link.0)].1);
        }
        self.vertices.keep(count);
    }
}

impl ProvokingVertex {
    /// Every other triangle of a strip is turned over, and keeps its provoking vertex.
    pub(super) fn strip_triangle(self, number: u32, [a, b, c]: [u32; 3]) -> [u32; 3] {
        match (number % 2, self) {
            (0, _) => [a, b, c],
            (_, Self::First) => [a, c, b],
            (_, Self::Last) => [b, a, c],
        }
    }

    /// The hub provokes in neither mode.
    fn fan_triangle(self, [hub, b, c]: [u32; 3]) -> [u32; 3] {
        if self == Self::First { [b, c, hub] } else { [hub, b, c] }
    }

    /// The elements of a triangle of a strip with adjacency: each corner, then the vertex beyond the next edge.
    fn adjacent_strip_triangle(self, number: u32, strip_len: u32) -> [u32; 6] {
        let first = 2 * number;
        let (behind, beside) = (first.checked_sub(2).unwrap_or(1), first + 3);
        let ahead = first + if number + 1 == strip_len { 5 } else { 6 };
        match (number % 2, self) {
            (0, _) => [first, behind, first + 2, ahead, first + 4, beside],
            (_, Self::First) => [first, beside, first + 4, ahead, first + 2, behind],
            (_, Self::Last) => [first + 2, behind, first, beside, first + 4, ahead],
        }
    }
}
