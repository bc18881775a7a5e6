//! Cuts a pass's draws into jobs of about equal size, in order. The cuts do not depend on the number of threads.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Draw, Statistic};

/// The size of a job, in primitives.
const JOB_SIZE: u32 = 2048;
/// What a patch, and the start of a draw, count for.
const PATCH_COST: u32 = 128;
const DRAW_COST: u32 = 8;
/// What a line counts for if it falls into dashes.
const STIPPLE_COST: u32 = 64;
/// Bounds the bin entries of a job in which every triangle touches every tile.
const MAX_ENTRIES: usize = 1 << 20;

/// Consecutive primitives of one strip of one instance. A draw is one strip, unless restart indices divide it.
#[derive(Clone, Debug)]
pub struct Piece {
    pub draw: usize,
    pub instance: u32,
    /// Where the strip starts, counting from the draw's first element.
    pub strip: u32,
    pub primitives: Range<u32>,
    /// How many primitives the whole strip has.
    pub strip_len: u32,
    /// The `PrimitiveId` of the strip's first primitive.
    pub first_id: u32,
}

pub struct Jobs<'a> {
    draws: &'a [Draw<'a>],
    cancel: &'a AtomicU32,
    /// A job needs to know how the one before it ended, because a stipple pattern runs on along a strip.
    pub is_sequential: bool,
    size: u32,
    number: u64,
    /// What is left of the current strip, which is never empty.
    rest: Option<Piece>,
    strip_end: u32,
}

impl<'a> Jobs<'a> {
    pub fn new(draws: &'a [Draw<'a>], tiles: usize, cancel: &'a AtomicU32) -> Self {
        let size = JOB_SIZE.min((MAX_ENTRIES / tiles.max(1)) as u32).max(1);
        let is_sequential = draws.iter().any(Draw::stipples_input_strips);
        let mut jobs = Self { draws, cancel, is_sequential, size, number: 0, rest: None, strip_end: 0 };
        jobs.rest = jobs.find_strip(0, 0, 0, 0);
        jobs
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_none()
    }

    /// Whether there is surely too little work to wake another thread for.
    pub fn is_small(&self) -> bool {
        let elements = |draw: &Draw| u64::from(draw.count) * u64::from(draw.instance_count);
        self.draws.len() <= 16 && self.draws.iter().all(|draw| elements(draw) * u64::from(cost(draw)) <= 256)
    }

    /// Replaces `pieces` by those of the next job, and gives its number.
    pub fn next(&mut self, pieces: &mut Vec<Piece>) -> Option<u64> {
        pieces.clear();
        self.rest.take_if(|_| self.cancel.load(Ordering::Relaxed) != 0);
        let mut room = self.size;
        while room > 0
            && let Some(mut rest) = self.rest.take()
        {
            let cost = cost(&self.draws[rest.draw]);
            let overhead = if pieces.last().is_some_and(|last| last.draw == rest.draw) { 0 } else { DRAW_COST };
            let Range { start, end } = rest.primitives;
            let taken = (end - start).min(room.div_ceil(cost));
            room = room.saturating_sub(taken * cost + overhead);
            pieces.push(Piece { primitives: start..start + taken, ..rest });
            rest.primitives.start += taken;
            self.rest = match rest.primitives.is_empty() {
                true => {
                    let next_strip = self.strip_end.saturating_add(1);
                    self.find_strip(rest.draw, rest.instance, next_strip, rest.first_id + end)
                }
                false => Some(rest),
            };
        }
        self.number += 1;
        (!pieces.is_empty()).then_some(self.number)
    }

    /// The first strip from this place on that has a primitive.
    fn find_strip(&mut self, mut index: usize, mut instance: u32, mut strip: u32, mut first_id: u32) -> Option<Piece> {
        loop {
            let draw = self.draws.get(index)?;
            if instance >= draw.instance_count {
                (index, instance) = (index + 1, 0);
            } else if strip >= draw.count {
                // If this instance had no primitive, none has.
                (instance, strip, first_id) = (if first_id == 0 { u32::MAX } else { instance + 1 }, 0, 0);
            } else {
                self.strip_end = draw.strip_end(strip);
                let count = draw.pipeline.state.window().count(self.strip_end - strip);
                draw.tally(Statistic::InputVertices, || (self.strip_end - strip) as usize);
                draw.tally(Statistic::InputPrimitives, || count as usize);
                if count > 0 {
                    return Some(Piece {
                        draw: index,
                        instance,
                        strip,
                        primitives: 0..count,
                        strip_len: count,
                        first_id,
                    });
                }
                strip = self.strip_end.saturating_add(1);
            }
        }
    }
}

/// How many plain primitives one of this draw's counts for.
fn cost(Draw { pipeline, dynamic, .. }: &Draw) -> u32 {
    let emitted = pipeline.geometry.as_ref().map_or(1, |it| it.modes.invocations * it.modes.max_vertices);
    let dashes = if dynamic.stipple.is_some() && pipeline.draws_lines { STIPPLE_COST } else { 1 };
    emitted.max(1) * dashes * if pipeline.tessellation.is_some() { PATCH_COST } else { 1 }
}
