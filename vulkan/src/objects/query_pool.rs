use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use softlane_device::{Error, Query, QueryKind, QueryPool};

use super::device::Device;
use crate::abi::{Failure, Result, Status, Unreturned};
use crate::convert;

pub fn create(_: &Device, info: &vk::QueryPoolCreateInfo) -> Result<Arc<QueryPool>> {
    let kind = match info.query_type {
        vk::QueryType::OCCLUSION => QueryKind::Occlusion,
        vk::QueryType::TIMESTAMP => QueryKind::Timestamp,
        vk::QueryType::PIPELINE_STATISTICS => QueryKind::Statistics(info.pipeline_statistics.as_raw()),
        vk::QueryType::PRIMITIVES_GENERATED_EXT => QueryKind::Generated,
        vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT => QueryKind::Captured,
        other => return Err(Failure::unsupported(format!("the query type {other:?}"))),
    };
    Ok(QueryPool::new(info.query_count, kind))
}

#[expect(clippy::too_many_arguments)]
pub unsafe fn results(
    device: &Device,
    pool: &Arc<QueryPool>,
    first: u32,
    count: u32,
    size: usize,
    data: *mut u8,
    stride: usize,
    flags: vk::QueryResultFlags,
) -> Status {
    let queries = pool.queries(first..first + count)?;
    let timeout = if flags.contains(vk::QueryResultFlags::WAIT) { Duration::MAX } else { Duration::ZERO };
    device.wait(timeout, || queries.iter().all(Query::is_available))?;
    let complete = pool.write_results(first..first + count, convert::query_layout(flags, stride), |offset, word| {
        if offset + word.len() > size {
            return Err(Error::OutOfBounds { offset, len: word.len(), size });
        }
        data.add(offset).copy_from_nonoverlapping(word.as_ptr(), word.len());
        Ok(())
    })?;
    Ok(if complete { vk::Result::SUCCESS } else { vk::Result::NOT_READY })
}

pub fn reset(_: &Device, pool: &Arc<QueryPool>, first: u32, count: u32) -> Unreturned {
    Unreturned(
        pool.queries(first..first + count).map(|queries| queries.iter().for_each(Query::reset)).map_err(Failure::from),
    )
}
