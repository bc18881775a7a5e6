//! The second half of a pass: one thread covers, shades and stores one tile at a time.
//!
//! Coverage and the early tests run ahead of shading. So when shading catches up, it knows which samples a later
//! opaque triangle will overwrite, and leaves those out.

mod layout;
mod memory;
mod quads;
mod segment;
mod target;

use std::ops::Range;
use std::sync::atomic::Ordering;

use softlane_jit::{Kernel, Scratch};

pub use layout::{
    Attachments, BLOCK_PIXELS, BLOCK_SIZE, Grid, PLANE_BYTES, Planes, TILE_BLOCKS, TILE_PIXELS, TILE_SIZE,
    pixel_in_block,
};
use memory::TileMemory;
use quads::Packer;
pub use segment::Segment;
use segment::Tile;
pub use target::Target;

use crate::geometry::{Chunk, Entry};
use crate::kernels::{Block, CoverageJob, FragmentJob, TileJob};
use crate::stock::Stock;
use crate::{Draw, Statistic};

/// Shading catches up once this many blocks wait.
const MAX_BLOCKS: usize = 6144;

/// One thread's memory for rendering tiles.
#[derive(Default)]
pub struct TileWorker {
    scratch: Scratch,
    memory: TileMemory,
    blocks: Stock<Block>,
    packer: Packer,
}

impl TileWorker {
    /// # Safety
    /// As for [`crate::Rasterizer::render`], and no other thread may have this tile.
    pub unsafe fn render(&mut self, segment: &Segment, tile: &Tile) {
        self.memory.reserve(segment.pass.samples);
        self.blocks.clear();
        let mut painter = Painter { worker: self, segment, tile, waiting: Vec::new(), has_colors: false };
        painter.begin(Attachments::DEPTH | Attachments::STENCIL);
        segment.runs(tile).for_each(|(chunk, entries)| painter.cover(chunk, entries));
        painter.shade();
        for target in segment.targets {
            // SAFETY: the caller's promise.
            unsafe { target.end(&mut self.memory, &mut self.scratch, tile.visit) };
        }
    }
}

/// The work on one tile. Only [`TileWorker::render`] makes one, so its caller's promises hold throughout.
struct Painter<'a> {
    worker: &'a mut TileWorker,
    segment: &'a Segment<'a>,
    tile: &'a Tile,
    waiting: Vec<Run<'a>>,
    /// Colours are loaded when shading first needs them.
    has_colors: bool,
}

/// Blocks of one chunk and one draw that wait to be shaded.
struct Run<'a> {
    chunk: &'a Chunk,
    draw: &'a Draw<'a>,
    tile: TileJob,
    blocks: Range<usize>,
}

impl<'a> Painter<'a> {
    fn begin(&mut self, attachments: Attachments) {
        for target in self.segment.targets.iter().filter(|target| attachments.contains(target.id)) {
            // SAFETY: see `Painter`.
            unsafe { target.begin(&mut self.worker.memory, self.tile.visit) };
        }
    }

    fn cover(&mut self, chunk: &'a Chunk, mut entries: &[Entry]) {
        let draw = &self.segment.draws[entries[0].route.draw()];
        let (plan, viewport) = (&draw.pipeline.plan, &draw.regions[entries[0].route.viewport()].viewport);
        let depth_range =
            if draw.pipeline.state.rasterization.depth_clamp { viewport.depth_range() } else { [0.0, 1.0] };
        let tile = TileJob { triangles: chunk.triangles.as_ptr() as u64, origin: self.tile.origin, depth_range };
        if plan.sees_batch {
            self.shade();
        }
        while !entries.is_empty() {
            let TileWorker { blocks, memory, scratch, .. } = self.worker;
            let (start, room) = (blocks.len(), MAX_BLOCKS - blocks.len());
            let new = blocks.spare(room + CoverageJob::OVERSHOOT);
            let mut job = CoverageJob {
                entries: entries.as_ptr() as u64,
                tile,
                blocks: new.as_mut_ptr() as u64,
                entry_count: entries.len() as u32,
                block_limit: room as u32,
                entries_done: 0,
                block_count: 0,
            };
            // SAFETY: the entries lie in this tile and name triangles of this chunk, and `new` has room for the
            // entries that pass the limit.
            unsafe { call(&draw.pipeline.coverage, draw, &mut job, memory, scratch) };
            entries = &entries[job.entries_done as usize..];
            let new = &new[..job.block_count as usize];
            if let Some(counter) = draw.counters.occlusion.filter(|_| !plan.counts_late) {
                counter.fetch_add(new.iter().map(|it| u64::from(it.samples().count_ones())).sum(), Ordering::Relaxed);
            }
            if plan.shades && !new.is_empty() {
                blocks.keep(job.block_count as usize);
                self.waiting.push(Run { chunk, draw, tile, blocks: start..blocks.len() });
                if plan.late.is_some() || blocks.len() >= MAX_BLOCKS {
                    self.shade();
                }
            }
        }
    }

    /// Drops the waiting samples that will be overwritten, and tells whether every sample of the tile will be.
    #[inline(never)]
    fn hide(&mut self) -> bool {
        let mut hidden = [0_u128; TILE_BLOCKS];
        for Run { draw, blocks, .. } in self.waiting.iter().rev() {
            let plan = &draw.pipeline.plan;
            let all_if = |condition| if condition { u128::MAX } else { 0 };
            let is_counted =
                draw.counters.statistics.is_some() || (plan.counts_late && draw.counters.occlusion.is_some());
            let may_be_hidden = all_if(plan.may_be_hidden && !is_counted);
            let hides = all_if(plan.overwritten.contains(self.segment.colors));
            for block in self.worker.blocks[blocks.clone()].iter_mut().rev() {
                let hidden = &mut hidden[block.index as usize % TILE_BLOCKS];
                let mask = block.samples() & !(*hidden & may_be_hidden);
                block.mask = bytemuck::cast(mask);
                *hidden |= mask & hides;
            }
        }
        let whole = Block::whole(self.segment.pass.samples);
        hidden.iter().fold(whole, |all, mask| all & mask) == whole
    }

    fn shade(&mut self) {
        let hides = |run: &Run| run.draw.pipeline.plan.overwritten.contains(self.segment.colors);
        let is_all_overwritten = self.waiting.iter().any(hides) && self.hide();
        if !std::mem::replace(&mut self.has_colors, true) && !is_all_overwritten {
            self.begin(Attachments::COLORS);
        }
        let TileWorker { blocks, packer, memory, scratch } = self.worker;
        for Run { chunk, draw, tile, blocks: range } in self.waiting.drain(..) {
            let (plan, fragment) = (&draw.pipeline.plan, draw.pipeline.fragment.as_ref().expect("the plan shades"));
            let quads =
                packer.pack(&blocks[range], self.segment.pass.samples, fragment.quads_per_batch, plan.reads_tile);
            if quads.is_empty() {
                continue;
            }
            draw.tally(Statistic::FragmentInvocations, || {
                quads.iter().map(|it| it.invocations(plan.is_per_sample)).sum()
            });
            let mut job = FragmentJob {
                quads: quads.as_ptr() as u64,
                tile,
                varyings: chunk.varyings.address(),
                quad_count: quads.len() as u32,
                view: self.segment.pass.view,
                passed: 0,
            };
            fragment.kernel.count_lanes(|| (quads.iter().map(|quad| quad.invocations(false)).sum(), 4 * quads.len()));
            // SAFETY: the quads fill whole batches, lie in this tile and name triangles of this chunk.
            unsafe { call(&fragment.kernel, draw, &mut job, memory, scratch) };
            if let Some(counter) = draw.counters.occlusion {
                counter.fetch_add(job.passed.into(), Ordering::Relaxed);
            }
        }
        blocks.clear();
    }
}

/// # Safety
/// `job` must be valid for the kernel, the draw's root for its shader, and `memory` reserved for its sample count.
unsafe fn call<Job>(kernel: &Kernel, draw: &Draw, job: &mut Job, memory: &mut TileMemory, scratch: &mut Scratch) {
    let params =
        [draw.root, std::ptr::from_mut(job) as u64, std::ptr::from_ref(draw.dynamic) as u64, memory.address(0)];
    // SAFETY: the caller's promise.
    unsafe { kernel.call(params, scratch) };
}
