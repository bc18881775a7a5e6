//! What queries count.

use std::sync::atomic::{AtomicU64, Ordering};

use softlane_shader::MAX_STREAMS;

use crate::Draw;

/// The counters that a draw adds to.
#[derive(Clone, Copy, Default)]
pub struct Counters<'a> {
    /// The samples that pass every test.
    pub occlusion: Option<&'a AtomicU64>,
    pub statistics: Option<&'a Statistics>,
    /// For each stream, its primitives.
    pub generated: [Option<&'a AtomicU64>; MAX_STREAMS],
    /// For each stream, the primitives that transform feedback writes, and those that reach it.
    pub captured: [Option<[&'a AtomicU64; 2]>; MAX_STREAMS],
}

/// In the order of the bits of `VkQueryPipelineStatisticFlags`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Statistic {
    InputVertices,
    InputPrimitives,
    VertexInvocations,
    GeometryInvocations,
    GeometryPrimitives,
    ClippingInvocations,
    ClippingPrimitives,
    FragmentInvocations,
    ControlPatches,
    EvaluationInvocations,
    ComputeInvocations,
}

/// One counter for each [`Statistic`].
pub type Statistics = [AtomicU64; Statistic::ComputeInvocations as usize + 1];

impl Draw<'_> {
    pub(crate) fn tally(&self, statistic: Statistic, count: impl FnOnce() -> usize) {
        if let Some(counters) = self.counters.statistics {
            counters[statistic as usize].fetch_add(count() as u64, Ordering::Relaxed);
        }
    }
}
