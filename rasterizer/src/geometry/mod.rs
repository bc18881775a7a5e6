//! The first half of a pass: from draws to triangles that are sorted by tile.

mod assembly;
mod bins;
mod clip;
mod jobs;
mod setup;

use softlane_jit::{Kernel, Scratch};

use assembly::Assembly;
use bins::Binner;
pub use bins::{Bin, Entry};
pub use jobs::{Jobs, Piece};
pub use setup::Triangle;
use setup::{Setup, Vertices};

use crate::kernels::{Position, Projection, VertexJob};
use crate::pipeline::Tessellation;
use crate::stock::{MAX_LANES, Stock};
use crate::tessellator::{Mesh, tessellate};
use crate::tile::Grid;
use crate::{Draw, Pass, Pipeline};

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

impl Pipeline {
    /// The vertices in a primitive that reaches the rasterizer.
    fn corners(&self) -> usize {
        self.tessellation.as_ref().map_or(self.state.window().corners, |it| it.mode.vertices_per_primitive())
    }
}

/// One thread's memory for running jobs.
#[derive(Default)]
pub struct GeometryWorker {
    scratch: Scratch,
    assembly: Assembly,
    positions: Stock<Position>,
    /// What the control shader reads, and what it writes.
    control_points: Stock<u32>,
    patches: Stock<u32>,
    mesh: Mesh,
    binner: Binner,
}

impl GeometryWorker {
    /// # Safety
    /// As for [`crate::Rasterizer::render`].
    pub unsafe fn run(&mut self, pieces: &[Piece], pass: &Pass, draws: &[Draw], grid: Grid, chunk: &mut Chunk) {
        chunk.clear();
        self.binner.begin(grid);
        for pieces in pieces.chunk_by(|a, b| a.draw == b.draw) {
            let (draw, number) = (&draws[pieces[0].draw], pieces[0].draw as u32);
            self.assembly.assemble(draw, pieces);
            let job = VertexJob {
                count: self.assembly.vertices.len() as u32,
                base_vertex: draw.indices.map_or(draw.first, |indices| indices.vertex_offset as u32),
                base_instance: draw.first_instance,
                draw_index: draw.draw_index,
                view: pass.view,
                inputs: [self.assembly.vertices.address(), self.assembly.instances.as_ptr() as u64],
                source: draw.vertex_buffers.as_ptr() as u64,
                projection: Projection::new(&draw.dynamic.viewport),
                ..VertexJob::default()
            };
            let mut stage = Stage { draw, scratch: &mut self.scratch, positions: &mut self.positions };
            match &draw.pipeline.tessellation {
                None => {
                    // SAFETY: the job describes the assembly, and the caller vouches for the draw.
                    let vertices = unsafe { stage.run_last(&draw.pipeline.vertex, job, chunk) };
                    let (corners, ids) = (&self.assembly.corners, self.assembly.ids.iter().copied());
                    Setup::new(pass, draw, number, chunk, &mut self.binner).add(vertices, corners, ids);
                }
                // SAFETY: likewise.
                Some(tessellation) => unsafe { self.run_patches(tessellation, job, pass, draw, number, chunk) },
            }
        }
        self.binner.finish(&mut chunk.entries, &mut chunk.bins);
    }

    unsafe fn run_patches(
        &mut self,
        Tessellation { mode, layout, control, evaluation }: &Tessellation,
        job: VertexJob,
        pass: &Pass,
        draw: &Draw,
        number: u32,
        chunk: &mut Chunk,
    ) {
        let Self { assembly, control_points, patches, mesh, .. } = self;
        let mut stage = Stage { draw, scratch: &mut self.scratch, positions: &mut self.positions };
        let count = assembly.ids.len();
        control_points.clear();
        patches.clear();
        let source = control_points.append(job.count as usize, layout.input.words());
        let records = patches.append(count, layout.words());
        patches.fill(0);
        let inputs = [assembly.corners.as_ptr() as u64, assembly.ids.as_ptr() as u64];
        // SAFETY: both jobs describe the arrays above.
        unsafe {
            stage.run(&draw.pipeline.vertex, VertexJob { records: source, ..job });
            stage.run(control, VertexJob { count: count as u32, inputs, source, records, ..job });
        }

        let (mut levels, mut points) = (None, 0);
        for (patch, &patch_id) in patches.chunks(layout.words()).zip(&assembly.ids) {
            let (outer, inner) = layout.levels(patch);
            if levels.replace((outer, inner)) != Some((outer, inner)) {
                mesh.clear();
                tessellate(*mode, outer, inner, mesh);
                points = mesh.u.len();
                [&mut mesh.u, &mut mesh.v].into_iter().for_each(|array| array.extend([0.0; MAX_LANES]));
            }
            let inputs = [mesh.u.as_ptr() as u64, mesh.v.as_ptr() as u64];
            let job = VertexJob { count: points as u32, patch_id, inputs, source: patch.as_ptr() as u64, ..job };
            // SAFETY: the job describes the mesh and the patch.
            let vertices = unsafe { stage.run_last(evaluation, job, chunk) };
            Setup::new(pass, draw, number, chunk, &mut self.binner).add(
                vertices,
                &mesh.indices,
                std::iter::repeat(patch_id),
            );
        }
    }
}

/// Calls the vertex kernels of one draw.
struct Stage<'a> {
    draw: &'a Draw<'a>,
    scratch: &'a mut Scratch,
    positions: &'a mut Stock<Position>,
}

impl Stage<'_> {
    /// # Safety
    /// The job must be valid for the kernel, and the draw's root for its shader.
    unsafe fn run(&mut self, kernel: &Kernel, job: VertexJob) {
        // SAFETY: the caller's promise.
        unsafe { kernel.call([self.draw.root, &raw const job as u64, 0, 0], self.scratch) };
    }

    /// As [`Self::run`], for the stage before the rasterizer. Gives the job its outputs.
    unsafe fn run_last(&mut self, kernel: &Kernel, job: VertexJob, chunk: &mut Chunk) -> Vertices<'_> {
        let (count, first_word) = (job.count as usize, chunk.varyings.len());
        self.positions.clear();
        let positions = self.positions.append(count, 1);
        let records = chunk.varyings.append(count, self.draw.pipeline.varyings.words());
        // SAFETY: the outputs have room for whole batches, and the caller vouches for the rest.
        unsafe { self.run(kernel, VertexJob { positions, records, ..job }) };
        Vertices { positions: self.positions, first_word }
    }
}
