//! Occlusion and timestamp queries.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};

use crate::{Error, Result};

pub struct QueryPool(Box<[Query]>);

#[derive(Default)]
pub struct Query {
    pub(crate) value: AtomicU64,
    available: AtomicBool,
}

/// How results are written out.
#[derive(Clone, Copy, Debug, Default)]
pub struct QueryResultLayout {
    pub stride: usize,
    /// 64-bit words rather than 32-bit ones.
    pub wide: bool,
    /// A second word tells whether the result is final.
    pub with_availability: bool,
    /// Unfinished queries give their count so far.
    pub partial: bool,
}

impl QueryPool {
    pub fn new(count: u32) -> Arc<Self> {
        Arc::new(Self((0..count).map(|_| Query::default()).collect()))
    }

    pub fn queries(&self, range: Range<u32>) -> Result<&[Query]> {
        let queries = self.0.get(range.start as usize..range.end as usize);
        queries.ok_or_else(|| Error::invalid(format!("queries {range:?} are not in a pool of {}", self.0.len())))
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
            if available || layout.partial {
                write(index * layout.stride, &query.value.load(Relaxed).to_le_bytes()[..width])?;
            }
            if layout.with_availability {
                write(index * layout.stride + width, &u64::from(available).to_le_bytes()[..width])?;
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
        self.value.store(0, Relaxed);
    }

    pub(crate) fn finish(&self) {
        self.available.store(true, Release);
    }
}
