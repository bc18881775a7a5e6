//! The first half of a pass: from draws to triangles that are sorted by tile.

mod assembly;
mod bins;
mod clip;
mod jobs;
mod setup;
mod shapes;
mod stages;
mod triangle;

use assembly::Assembly;
use bins::Binner;
pub use bins::{Bin, Entry};
pub use jobs::{Jobs, Piece};
use setup::Setup;
use stages::{PatchMemory, StageMemory, Stages};
pub use triangle::Triangle;

use crate::kernels::{Projection, VertexJob};
use crate::stock::Stock;
use crate::tile::Grid;
use crate::{Draw, Pass};

/// What one job leaves for the tiles.
#[derive(Default)]
pub struct Chunk {
    pub varyings: Stock<u32>,
    pub triangles: Vec<Triangle>,
    pub entries: Stock<Entry>,
    pub bins: Vec<Bin>,
}

impl Chunk {
    pub fn is_empty(&self) -> bool {
        self.bins.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.varyings[..]) + size_of_val(&self.triangles[..]) + size_of_val(&self.entries[..])
    }

    fn clear(&mut self) {
        self.varyings.clear();
        self.triangles.clear();
        self.entries.clear();
        self.bins.clear();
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
    pub unsafe fn run(&mut self, pieces: &[Piece], pass: &Pass, draws: &[Draw], grid: Grid, chunk: &mut Chunk) {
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
            let setup = Setup::new(pass, draw, pieces[0].draw, chunk, &mut self.binner);
            // SAFETY: the job describes the assembly, and the caller vouches for the draw.
            unsafe { Stages { draw, memory: &mut self.stages, setup }.run(job, &self.assembly, &mut self.patches) };
        }
        self.binner.finish(&mut chunk.entries, &mut chunk.bins);
    }
}
