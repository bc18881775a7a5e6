//! One pass: geometry and tiles in turn, a segment of bounded size at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use softlane_ir::Function;
use softlane_jit::{Jit, Kernel};
use softlane_shader::Bindings;
use softlane_texel::{Format, Reduction, encode_clear};

use crate::geometry::{Chunk, GeometryWorker, Jobs, Scene};
use crate::kernels::{self, CoverageState};
use crate::memo::Memo;
use crate::pool::{Pool, lock};
use crate::tile::{Grid, Segment, TILE_PIXELS, Target, TileWorker};
use crate::{Draw, Error, Pass, Pipeline, PipelineState, Stages, capture, parallel};

/// Once this much geometry waits, the tiles take it. Each segment costs a load and a store of the tiles that it touches,
/// so larger targets get larger ones.
fn segment_bytes(grid: Grid) -> usize {
    ((4 << 20) + 12 * grid.len() * TILE_PIXELS).min(32 << 20)
}

/// Compiles pipelines and renders passes, on the current thread pool. Many threads may use it at once.
pub struct Rasterizer {
    jit: Arc<Jit>,
    /// Kernels that depend on a little fixed-function state and on no shader.
    coverage_kernels: Memo<CoverageState, Arc<Kernel>>,
    resolve_kernels: Memo<(Format, u32, Reduction), Arc<Kernel>>,
    clear_texels: Memo<(Format, [u32; 4]), [u8; 16]>,
    geometry_workers: Pool<GeometryWorker>,
    tile_workers: Pool<TileWorker>,
    chunks: Pool<Chunk>,
}

impl Rasterizer {
    pub fn new(jit: Arc<Jit>) -> Self {
        Self {
            jit,
            coverage_kernels: Memo::default(),
            resolve_kernels: Memo::default(),
            clear_texels: Memo::default(),
            geometry_workers: Pool::default(),
            tile_workers: Pool::default(),
            chunks: Pool::default(),
        }
    }

    /// `name` is for dumps and profiles.
    pub fn compile(
        &self,
        name: &str,
        state: &PipelineState,
        stages: &Stages,
        bindings: &dyn Bindings,
    ) -> Result<Pipeline, Error> {
        let coverage = |state| self.coverage_kernels.get(state, || self.share(kernels::coverage(state)));
        Pipeline::compile(&self.jit.for_owner(name), state, stages, bindings, coverage)
    }

    fn share(&self, function: Function) -> Result<Arc<Kernel>, Error> {
        Ok(Arc::new(self.jit.compile(function)?))
    }

    /// Renders one subpass, or stops early once `cancel` is not zero.
    ///
    /// # Safety
    /// The surfaces, the vertex and capture buffers and whatever the pipelines' `Bindings` find from each root must be valid, and
    /// nothing else may use the surfaces' render area meanwhile. Each pipeline must have the pass's sample count.
    pub unsafe fn render(&self, pass: &Pass, draws: &[Draw], cancel: &AtomicU32) -> Result<(), Error> {
        let samples = pass.samples;
        let resolver = |format, how| {
            self.resolve_kernels.get((format, samples, how), || self.share(kernels::resolve(format, samples, how)))
        };
        let clear_texel = |format, value| self.clear_texels.get((format, value), || Ok(encode_clear(format, value)));
        let targets = Target::all(pass, draws, clear_texel, resolver)?;
        let grid = Grid::new(pass.area, pass.layers);
        let scene = Scene { pass, draws, grid, stipple_position: AtomicU32::new(0) };
        let mut jobs = Jobs::new(draws, grid.len(), cancel);
        let mut is_begun = vec![false; grid.len()];
        loop {
            // SAFETY: the caller vouches for the draws.
            let chunks = self.jit.time("geometry", || unsafe { self.run_geometry(&mut jobs, &scene) });
            // Kernels find triangles and varyings with 32-bit offsets.
            if chunks.iter().any(|chunk| chunk.bytes() > i32::MAX as usize) {
                return Err(Error::Unsupported("one primitive turns into over 2 GiB of geometry".into()));
            }
            let segment = Segment::new(pass, draws, &targets, grid, &chunks, jobs.is_empty());
            let tiles = segment.tiles(&mut is_begun);

            let render_tiles = |numbers: &mut dyn Iterator<Item = Range<u64>>| {
                self.tile_workers.borrow(|worker| {
                    // SAFETY: the caller vouches for the pass and the draws, and each tile comes up once.
                    numbers.flatten().for_each(|number| unsafe { worker.render(&segment, &tiles[number as usize]) });
                });
            };
            self.jit.time("tiles", || parallel::divide(tiles.len() as u64, 1..=1, render_tiles));
            self.chunks.give(chunks);
            if jobs.is_empty() {
                return Ok(());
            }
        }
    }

    /// Runs jobs until a segment is full, and gives their results in order.
    unsafe fn run_geometry(&self, jobs: &mut Jobs, scene: &Scene) -> Vec<Chunk> {
        let limit = segment_bytes(scene.grid);
        let threads = if jobs.is_small() || jobs.is_sequential { 1 } else { usize::MAX };
        let (jobs, chunks, bytes) = (Mutex::new(jobs), Mutex::new(Vec::new()), AtomicUsize::new(0));
        let run_jobs = |worker: &mut GeometryWorker| {
            let mut pieces = Vec::new();
            while bytes.load(Ordering::Relaxed) < limit {
                let Some(number) = lock(&jobs).next(&mut pieces) else { break };
                let mut chunk = self.chunks.take();
                // SAFETY: as for `render`.
                unsafe { worker.run(&pieces, scene, &mut chunk) };
                if chunk.is_empty() {
                    self.chunks.give([chunk]);
                } else {
                    bytes.fetch_add(chunk.bytes(), Ordering::Relaxed);
                    lock(&chunks).push((number, chunk));
                }
            }
        };
        parallel::on_threads(threads, || self.geometry_workers.borrow(run_jobs));
        let mut chunks = std::mem::take(&mut *lock(&chunks));
        chunks.sort_unstable_by_key(|(number, _)| *number);
        let chunks = Vec::from_iter(chunks.into_iter().map(|(_, chunk)| chunk));
        // SAFETY: as for `render`.
        unsafe { capture::write(&chunks, scene.draws) };
        chunks
    }
}
