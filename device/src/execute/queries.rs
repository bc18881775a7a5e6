//! Points draws at the counters of the open queries, and publishes the results.

use std::sync::atomic::Ordering::Relaxed;

use softlane_rasterizer::Statistics;

use super::render::OpenPass;
use super::{Engine, Executor};
use crate::{Query, QueryKind, QueryPool, Result};

impl<'a> Executor<'a> {
    pub(super) fn count_into(&mut self, pool: &QueryPool, stream: u8, values: Option<&'a Statistics>) {
        let (mut counters, stream) = (*self.counters, usize::from(stream));
        match pool.kind {
            QueryKind::Occlusion => counters.occlusion = values.map(|values| &values[0]),
            QueryKind::Statistics(_) => counters.statistics = values,
            QueryKind::Generated => counters.generated[stream] = values.map(|values| &values[0]),
            QueryKind::Captured => counters.captured[stream] = values.map(|values| [&values[0], &values[1]]),
            QueryKind::Timestamp => {}
        }
        self.counters = self.state.arenas.plain.alloc(counters);
    }

    /// In a pass, the result has to wait for the draws so far, and takes one query for each view.
    pub(super) fn end_query(&mut self, pool: &'a QueryPool, first: u32) -> Result<()> {
        let views = self.pass.as_ref().map_or(1, OpenPass::views);
        let ended = EndedQueries { queries: pool.queries(first..first.saturating_add(views))?, kind: pool.kind };
        match &mut self.pass {
            Some(pass) => pass.ended_queries.push(ended),
            None => ended.publish(self.engine),
        }
        Ok(())
    }
}

pub(super) struct EndedQueries<'a> {
    queries: &'a [Query],
    kind: QueryKind,
}

impl EndedQueries<'_> {
    pub fn publish(&self, engine: &Engine) {
        for query in self.queries {
            if let QueryKind::Timestamp = self.kind {
                query.values[0].store(engine.timestamp(), Relaxed);
            }
            query.finish();
        }
        engine.monitor.notify();
    }
}
