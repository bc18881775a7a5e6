//! Queries, and the layout of their results.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use softlane_rasterizer::Statistics;

use crate::{Error, Result};

pub struct QueryPool {
    queries: Box<[Query]>,
    pub(crate) kind: QueryKind,
}

#[derive(Clone, Copy, Debug)]
pub enum QueryKind {
    Occlusion,
    Timestamp,
    /// With a bit for each `Statistic` that the results are to have.
    Statistics(u32),
    /// The primitives of a stream.
    Generated,
    /// Those that transform feedback writes, and those that reach it.
    Captured,
}

impl QueryKind {
    /// A bit for each of a query's values that is a result.
    fn results(self) -> u32 {
        match self {
            Self::Statistics(chosen) => chosen,
            Self::Captured => 0b11,
            Self::Occlusion | Self::Timestamp | Self::Generated => 0b1,
        }
    }
}

#[derive(Default)]
pub struct Query {
    /// Other kinds of query use only the first few.
    pub(crate) values: Statistics,
    available: AtomicBool,
}

/// How results are written out.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueryResultLayout {
    pub stride: usize,
    /// 64-bit words rather than 32-bit ones.
    pub wide: bool,
    /// A last word tells whether the result is final.
    pub with_availability: bool,
    /// Unfinished queries give their count so far.
    pub partial: bool,
}

impl QueryPool {
    pub fn new(count: u32, kind: QueryKind) -> Arc<Self> {
        Arc::new(Self { queries: (0..count).map(|_| Query::default()).collect(), kind })
    }

    pub fn queries(&self, range: Range<u32>) -> Result<&[Query]> {
        let queries = self.queries.get(range.start as usize..range.end as usize);
        queries.ok_or_else(|| Error::invalid(format!("queries {range:?} are not in a pool of {}", self.queries.len())))
    }

    pub(crate) fn query(&self, index: u32) -> Result<&Query> {
        Ok(&self.queries(index..index.saturating_add(1))?[0])
    }

    /// Passes each word of the results to `write`, with its offset. Gives whether all of them were final.
    pub fn write_results(
        &self,
        range: Range<u32>,
        layout: QueryResultLayout,
        mut write: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<bool> {
        let width = if layout.wide { 8 } else { 4 };
        let mut all_available = true;
        for (index, query) in self.queries(range)?.iter().enumerate() {
            let available = query.is_available();
            all_available &= available;
            let mut offset = index * layout.stride;
            for (_, value) in (0..).zip(&query.values).filter(|(bit, _)| self.kind.results() >> bit & 1u32 != 0) {
                if available || layout.partial {
                    write(offset, &value.load(Relaxed).to_le_bytes()[..width])?;
                }
                offset += width;
            }
            if layout.with_availability {
                write(offset, &u64::from(available).to_le_bytes()[..width])?;
            }
        }
        Ok(all_available)
    }
}

impl Query {
    pub fn is_available(&self) -> bool {
        self.available.load(Acquire)
    }

    pub fn reset(&self) {
        self.available.store(false, Release);
        self.values.iter().for_each(|value| value.store(0, Relaxed));
    }

    pub(crate) fn finish(&self) {
        self.available.store(true, Release);
    }
}
