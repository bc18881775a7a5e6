//! Transform feedback. Captured outputs are varyings like any others, so jobs only note which vertices their
//! primitives have. Once a segment's jobs are in order, each gets its place in the buffers, and all copy at once.

use std::ops::Range;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use softlane_shader::{Capture, MAX_STREAMS, Shader};

use crate::geometry::Chunk;
use crate::pipeline::Record;
use crate::{Draw, Error, parallel};

pub const MAX_CAPTURE_BUFFERS: usize = 4;

pub type CaptureBuffers = [CaptureBuffer; MAX_CAPTURE_BUFFERS];

/// Sizes are in bytes.
#[derive(Debug, Default)]
pub struct CaptureBuffer {
    pub address: u64,
    pub size: u32,
    pub used: AtomicU32,
}

/// What a pipeline writes to one buffer.
pub struct CaptureLayout {
    buffer: usize,
    stream: usize,
    stride: u32,
    /// A word of the varyings, and its offset in the buffer's record of a vertex.
    words: Vec<(usize, usize)>,
}

/// The primitives that one job gives to transform feedback.
#[derive(Default)]
pub struct Captured {
    /// Where in the chunk the varyings of each corner start, in words.
    corners: Vec<u32>,
    runs: Vec<Run>,
}

struct Run {
    draw: usize,
    stream: usize,
    corners: Range<usize>,
}

impl CaptureLayout {
    pub fn check(shader: &Shader) -> Result<(), Error> {
        let fits = |it: &Capture| {
            (it.buffer as usize) < MAX_CAPTURE_BUFFERS
                && (it.stream as usize) < MAX_STREAMS
                && it.offset < it.stride.saturating_sub(3)
        };
        let misfit = shader.outputs().iter().filter_map(|output| output.capture).find(|it| !fits(it));
        misfit.map_or(Ok(()), |it| Err(Error::Unsupported(format!("transform feedback cannot write {it:?}"))))
    }

    /// `varyings` has every output that the shader captures.
    pub fn all(shader: &Shader, varyings: &Record) -> Vec<Self> {
        let words = shader.outputs().iter().filter_map(|output| output.capture.zip(varyings.word(output.slot)));
        let layout = |buffer| {
            let own = || words.clone().filter(move |(capture, _)| capture.buffer as usize == buffer);
            let (Capture { stream, stride, .. }, _) = own().max_by_key(|(capture, _)| capture.stride)?;
            let words = own().map(|(capture, word)| (word, capture.offset as usize)).collect();
            Some(Self { buffer, stream: stream as usize, stride, words })
        };
        (0..MAX_CAPTURE_BUFFERS).filter_map(layout).collect()
    }
}

impl Captured {
    pub fn add(&mut self, draw: usize, stream: usize, corners: impl Iterator<Item = u32>) {
        let start = self.corners.len();
        self.corners.extend(corners);
        self.runs.push(Run { draw, stream, corners: start..self.corners.len() });
    }

    pub fn is_empty(&self) -> bool {
        self.corners.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.corners[..]) + size_of_val(&self.runs[..])
    }

    pub fn clear(&mut self) {
        self.corners.clear();
        self.runs.clear();
    }
}

/// Vertices that have their place in a buffer.
struct Placed<'a> {
    layout: &'a CaptureLayout,
    varyings: &'a [u32],
    corners: &'a [u32],
    address: u64,
}

/// Appends the chunks' primitives to their buffers, as far as they fit whole.
///
/// # Safety
/// The draws' capture buffers must be valid.
pub unsafe fn write(chunks: &[Chunk], draws: &[Draw]) {
    let mut placed = Vec::new();
    for chunk in chunks {
        chunk.captured.runs.iter().for_each(|run| place(chunk, run, &draws[run.draw], &mut placed));
    }
    parallel::divide(placed.len() as u64, 1..=16, |numbers| {
        for Placed { layout, varyings, corners, address } in numbers.flatten().map(|number| &placed[number as usize]) {
            for (vertex, &first_word) in corners.iter().enumerate() {
                for &(word, offset) in &layout.words {
                    let target = (*address as usize + vertex * layout.stride as usize + offset) as *mut u32;
                    // SAFETY: the word is within the stride, and `place` gave these strides to nothing else.
                    unsafe { target.write_unaligned(varyings[first_word as usize + word]) };
                }
            }
        }
    });
}

fn place<'a>(chunk: &'a Chunk, run: &Run, draw: &Draw<'a>, placed: &mut Vec<Placed<'a>>) {
    let (buffers, pipeline) = (draw.capture.expect("only such draws are captured"), draw.pipeline);
    let layouts = || pipeline.captures.iter().filter(|layout| layout.stream == run.stream);
    let room = |layout: &CaptureLayout| {
        let buffer = &buffers[layout.buffer];
        (buffer.size.saturating_sub(buffer.used.load(Relaxed)) / layout.stride) as usize / pipeline.corners
    };
    let needed = run.corners.len() / pipeline.corners;
    let written = layouts().map(room).fold(needed, usize::min);
    let corners = &chunk.captured.corners[run.corners.start..][..written * pipeline.corners];
    placed.extend(layouts().map(|layout| {
        let buffer = &buffers[layout.buffer];
        let start = buffer.used.fetch_add(corners.len() as u32 * layout.stride, Relaxed);
        Placed { layout, varyings: &chunk.varyings, corners, address: buffer.address + u64::from(start) }
    }));
    for (counter, count) in draw.counters.captured[run.stream].into_iter().flatten().zip([written, needed]) {
        counter.fetch_add(count as u64, Relaxed);
    }
}
