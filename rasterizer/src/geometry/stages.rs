//! Runs one draw's vertex, tessellation and geometry stages, and hands their primitives to set-up.

use softlane_jit::{Kernel, Scratch};
use softlane_shader::{GeometryModes, MAX_STREAMS};

use super::assembly::Assembly;
use super::setup::{Setup, Vertices};
use crate::kernels::{Mark, Position, VertexJob};
use crate::pipeline::{Geometry, Tessellation};
use crate::prefetch::prefetch;
use crate::stock::{MAX_LANES, Stock};
use crate::tessellator::{Mesh, tessellate};
use crate::{Draw, Statistic};

/// About how many places for vertices one call of a geometry kernel gets.
const GEOMETRY_PLACES: usize = 4096;

#[derive(Default)]
pub struct StageMemory {
    scratch: Scratch,
    positions: Stock<Position>,
    /// What a geometry shader reads, and the primitives that it makes.
    geometry_inputs: Stock<u32>,
    marks: Vec<Mark>,
    streams: [Vec<u32>; MAX_STREAMS],
}

#[derive(Default)]
pub struct PatchMemory {
    /// What the control shader reads, and what it writes.
    inputs: Stock<u32>,
    patches: Stock<u32>,
    mesh: Mesh,
}

/// Its unsafe methods need a job that is valid but for the outputs, which they add, and a valid draw.
pub struct Stages<'a> {
    pub draw: &'a Draw<'a>,
    pub memory: &'a mut StageMemory,
    pub setup: Setup<'a>,
}

impl Stages<'_> {
    pub unsafe fn run(&mut self, job: VertexJob, assembly: &Assembly, patches: &mut PatchMemory) {
        let pipeline = self.draw.pipeline;
        self.draw.tally(Statistic::VertexInvocations, || job.count as usize);
        // SAFETY: see `Stages`.
        unsafe {
            match &pipeline.tessellation {
                None => self.finish(&pipeline.vertex, job, &assembly.corners, assembly.ids.iter().copied()),
                Some(tessellation) => self.tessellate(tessellation, job, assembly, patches),
            }
        }
    }

    unsafe fn call(&mut self, kernel: &Kernel, job: VertexJob) {
        // SAFETY: see `Stages`; the outputs have room for whole batches.
        unsafe { kernel.call([self.draw.root, &raw const job as u64, 0, 0], &mut self.memory.scratch) };
    }

    unsafe fn tessellate(
        &mut self,
        Tessellation { mode, layout, control, evaluation }: &Tessellation,
        job: VertexJob,
        assembly: &Assembly,
        PatchMemory { inputs, patches, mesh }: &mut PatchMemory,
    ) {
        let count = assembly.ids.len();
        self.draw.tally(Statistic::ControlPatches, || count);
        inputs.clear();
        patches.clear();
        let source = inputs.append(job.count as usize, layout.input.words());
        let records = patches.append(count, layout.words());
        patches.fill(0);
        let inputs = [assembly.corners.as_ptr() as u64, assembly.ids.as_ptr() as u64];
        // SAFETY: both jobs describe the arrays above.
        unsafe {
            self.call(&self.draw.pipeline.vertex, VertexJob { records: source, ..job });
            self.call(control, VertexJob { count: count as u32, inputs, source, records, ..job });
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
            self.draw.tally(Statistic::EvaluationInvocations, || points);
            let inputs = [mesh.u.as_ptr() as u64, mesh.v.as_ptr() as u64];
            let job = VertexJob { count: points as u32, patch_id, inputs, source: patch.as_ptr() as u64, ..job };
            // SAFETY: the job describes the mesh and the patch.
            unsafe { self.finish(evaluation, job, &mesh.indices, std::iter::repeat(patch_id)) };
        }
    }

    /// Runs the kernel that makes the vertices of these primitives, and everything after it.
    unsafe fn finish(&mut self, kernel: &Kernel, job: VertexJob, corners: &[u32], mut ids: impl Iterator<Item = u32>) {
        let Some(geometry) = &self.draw.pipeline.geometry else {
            // SAFETY: see `Stages`.
            let first_word = unsafe { self.call_last(kernel, job, job.count as usize) };
            return self.setup.add(0, Vertices { positions: &self.memory.positions, first_word }, corners, ids);
        };
        self.memory.geometry_inputs.clear();
        let source = self.memory.geometry_inputs.append(job.count as usize, geometry.input.words());
        // SAFETY: see `Stages`.
        unsafe { self.call(kernel, VertexJob { records: source, ..job }) };
        let GeometryModes { input_vertices, max_vertices, invocations, .. } = geometry.modes;
        let group = (GEOMETRY_PLACES / (max_vertices * invocations).max(1) as usize).max(1);
        for corners in corners.chunks(group * input_vertices as usize) {
            let ids = Vec::from_iter(ids.by_ref().take(corners.len() / input_vertices as usize));
            let inputs = [corners.as_ptr() as u64, ids.as_ptr() as u64];
            // SAFETY: the job describes the primitives and their vertices.
            unsafe { self.emit(geometry, VertexJob { count: ids.len() as u32, inputs, source, ..job }) };
        }
    }

    /// Calls the stage before the rasterizer with room for `count` vertices, and tells where their varyings start.
    unsafe fn call_last(&mut self, kernel: &Kernel, job: VertexJob, count: usize) -> usize {
        let varyings = &mut self.setup.chunk.varyings;
        let first_word = varyings.len();
        self.memory.positions.clear();
        let positions = self.memory.positions.append(count, 1);
        let records = varyings.append(count, self.draw.pipeline.varyings.words());
        prefetch(records as *const u32, size_of_val(&varyings[first_word..]));
        // SAFETY: see `Stages`.
        unsafe { self.call(kernel, VertexJob { positions, records, ..job }) };
        first_word
    }

    /// Runs a geometry shader, closes the gaps between its vertices, and joins them into strips.
    unsafe fn emit(&mut self, Geometry { modes, kernel, .. }: &Geometry, job: VertexJob) {
        let invocations = (job.count * modes.invocations) as usize;
        let places = invocations * modes.max_vertices as usize;
        self.memory.marks.clear();
        self.memory.marks.resize(places + MAX_LANES, Mark::UNUSED);
        let marks = self.memory.marks.as_mut_ptr() as u64;
        // SAFETY: see `Stages`.
        let first_word = unsafe { self.call_last(kernel, VertexJob { marks, ..job }, places) };

        let StageMemory { positions, marks, streams, .. } = self.memory;
        let (varyings, words) = (&mut self.setup.chunk.varyings, self.draw.pipeline.varyings.words());
        let word = |vertex: usize| first_word + vertex * words;
        let provoking = self.draw.pipeline.state.rasterization.provoking_vertex;
        // For each stream, the length of its strip and its latest vertices.
        let (mut count, mut strips) = (0, [(0, [0; 3]); MAX_STREAMS]);
        streams.iter_mut().for_each(Vec::clear);
        for (place, &mark) in marks.iter().enumerate().filter(|&(_, &mark)| mark != Mark::UNUSED) {
            positions[count] = positions[place];
            varyings.copy_within(word(place)..word(place + 1), word(count));
            let ((length, latest), corners) = (&mut strips[mark.stream()], &mut streams[mark.stream()]);
            *length = if mark.starts_strip() { 1 } else { *length + 1 };
            *latest = [latest[1], latest[2], count as u32];
            count += 1;
            match modes.output_corners {
                needed if *length < needed => {}
                3 => corners.extend(provoking.strip_triangle(*length - 3, *latest)),
                needed => corners.extend(&latest[3 - needed as usize..]),
            }
        }
        varyings.truncate(word(count));
        self.draw.tally(Statistic::GeometryInvocations, || invocations);
        for (stream, corners) in streams.iter().enumerate().filter(|(_, corners)| !corners.is_empty()) {
            self.draw.tally(Statistic::GeometryPrimitives, || corners.len() / modes.output_corners as usize);
            self.setup.add(stream, Vertices { positions, first_word }, corners, std::iter::repeat(0));
        }
    }
}
