//! The counters of a pipeline statistics query.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::Draw;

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
        if let Some(counters) = self.statistics {
            counters[statistic as usize].fetch_add(count() as u64, Ordering::Relaxed);
        }
    }
}
