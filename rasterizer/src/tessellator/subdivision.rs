//! How a level splits one edge.

use super::{MAX_LEVEL, Spacing};

/// How far a fractional level is kept above the previous count of segments, so that no two points coincide.
const SMALLEST_FRACTION: f32 = 1.0 / 1024.0;

/// An edge from 0 to 1, split symmetrically. With fractional spacing, the two short segments grow next to the middle.
pub(super) struct Subdivision {
    pub segments: u32,
    positions: [f32; MAX_LEVEL as usize + 1],
}

impl Subdivision {
    pub fn new(spacing: Spacing, level: f32) -> Self {
        let (segments, level) = round_level(spacing, level);
        let (length, last) = (1.0 / level, segments as usize);
        let mut positions = [0.5; _];
        for index in 0..last.div_ceil(2) {
            let borders_middle_segment = index > 0 && 2 * index + 1 == last;
            let position = snap(if borders_middle_segment { 0.5 - 0.5 * length } else { index as f32 * length });
            (positions[index], positions[last - index]) = (position, 1.0 - position);
        }
        Self { segments, positions }
    }

    /// For the inner levels of a patch that is subdivided at all, where one counts as just above one.
    pub fn inner<const N: usize>(spacing: Spacing, levels: [f32; N]) -> [Self; N] {
        let mut inner = levels.map(|level| Self::new(spacing, level.max(1.0 + SMALLEST_FRACTION)));
        if spacing == Spacing::FractionalOdd && are_all_one(spacing, &levels) {
            // The inner points lie on the corners, or else the outer levels would decide if there are inner triangles.
            inner.iter_mut().for_each(|it| it.positions[1..3].copy_from_slice(&[0.0, 1.0]));
        }
        inner
    }

    /// The ends of the segments, in order.
    pub fn positions(&self) -> &[f32] {
        &self.positions[..=self.segments as usize]
    }
}

/// Whether the levels all leave their edges whole.
pub(super) fn are_all_one(spacing: Spacing, levels: &[f32]) -> bool {
    levels.iter().all(|&level| round_level(spacing, level).0 == 1)
}

/// The number of segments, and the reciprocal of a long segment's length.
fn round_level(spacing: Spacing, level: f32) -> (u32, f32) {
    let (lowest, highest) = match spacing {
        Spacing::Equal => (1, MAX_LEVEL),
        Spacing::FractionalEven => (2, MAX_LEVEL),
        Spacing::FractionalOdd => (1, MAX_LEVEL - 1),
    };
    // Unlike `clamp`, this turns a NaN into the lowest level.
    let level = level.max(lowest as f32).min(highest as f32);
    let whole = level as u32 + u32::from(level > level as u32 as f32);
    let segments = match spacing {
        Spacing::Equal => return (whole, whole as f32),
        Spacing::FractionalEven => whole.next_multiple_of(2),
        Spacing::FractionalOdd => whole | 1,
    };
    (segments, level.max(segments as f32 - 2.0 + SMALLEST_FRACTION))
}

/// Rounds a number between 0 and 1/2 to a multiple of 2^-24.
pub(super) fn snap(position: f32) -> f32 {
    (position + 0.5) - 0.5
}
