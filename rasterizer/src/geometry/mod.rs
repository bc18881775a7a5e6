//! The first half of a pass: from draws to triangles that are sorted by tile.

mod assembly;
mod bins;
mod clip;
mod jobs;
mod lines;
mod setup;
mod shapes;
mod stages;
mod triangle;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use assembly::Assembly;
use bins::Binner;
pub use bins::{Bin, Entry};
pub use jobs::{Jobs, Piece};
use lines::StippleCounter;
use setup::Setup;
use stages::{PatchMemory, StageMemory, Stages};
pub use triangle::Triangle;

use crate::capture::Captured;
use crate::kernels::{Projection, VertexJob};
use crate::stock::Stock;
use crate::tile::Grid;
use crate::{Draw, Pass};

/// What all jobs of a pass share.
pub struct Scene<'a> {
    pub pass: &'a Pass,
    pub draws: &'a [Draw<'a>],
    pub grid: Grid,
    /// Where the last job left the pattern of a stippled strip: the bits of a float.
    pub stipple_position: AtomicU32,
}

/// What one job leaves for the tiles and for transform feedback.
#[derive(Default)]
pub struct Chunk {
    pub varyings: Stock<u32>,
    pub triangles: Vec<Triangle>,
    pub entries: Stock<Entry>,
    pub bins: Vec<Bin>,
    pub captured: Captured,
}

impl Chunk {
    pub fn is_empty(&self) -> bool {
        self.bins.is_empty() && self.captured.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.varyings[..])
            + size_of_val(&self.triangles[..])
            + size_of_val(&self.entries[..])
            + self.captured.bytes()
    }

    fn clear(&mut self) {
        self.varyings.clear();
        self.triangles.clear();
        self.entries.clear();
        self.bins.clear();
        self.captured.clear();
    }
}

/// One thread's memory for running jobs.
#[derive(Default)]
pub struct GeometryWorker {
    assembly: Assembly,
    projections: Vec<Projection>,
    stages: StageMemory,
    patches: PatchMemory,
    binner: Binner,
}

impl GeometryWorker {
    /// # Safety
    /// As for [`crate::Rasterizer::render`].
    pub unsafe fn run(&mut self, pieces: &[Piece], scene: &Scene, chunk: &mut Chunk) {
        let &Scene { pass, draws, grid, .. } = scene;
        chunk.clear();
        self.binner.begin(grid);
        for pieces in pieces.chunk_by(|a, b| a.draw == b.draw) {
            let draw = &draws[pieces[0].draw];
            self.assembly.assemble(draw, pieces);
            self.projections.clear();
            self.projections.extend(draw.regions.iter().map(|region| Projection::new(&region.viewport)));
            let job = VertexJob {
                count: self.assembly.vertices.len() as u32,
                base_vertex: draw.indices.map_or(draw.first, |indices| indices.vertex_offset as u32),
                base_instance: draw.first_instance,
                draw_index: draw.draw_index,
                view: pass.view,
                last_viewport: draw.regions.len() as u32 - 1,
                inputs: [self.assembly.vertices.address(), self.assembly.instances.as_ptr() as u64],
                source: draw.vertex_buffers.as_ptr() as u64,
                projections: self.projections.as_ptr() as u64,
                ..VertexJob::default()
            };
            let mut setup = Setup::new(pass, draw, pieces[0].draw, chunk, &mut self.binner);
            if draw.stipples_input_strips() && pieces[0].primitives.start > 0 {
                setup.stipple = StippleCounter::resume(f32::from_bits(scene.stipple_position.load(Relaxed)));
            }
            let mut stages = Stages { draw, memory: &mut self.stages, setup };
            // SAFETY: the job describes the assembly, and the caller vouches for the draw.
            unsafe { stages.run(job, &self.assembly, &mut self.patches) };
            if draw.stipples_input_strips() {
                scene.stipple_position.store(stages.setup.stipple.position.to_bits(), Relaxed);
            }
        }
        self.binner.finish(&mut chunk.entries, &mut chunk.bins);
    }
}
