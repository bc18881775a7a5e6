//! Barriers, events and queries. Commands run in order and images have one layout, so scopes do not matter.

use std::ffi::c_void;
use std::sync::Arc;

use ash::vk::{self, PipelineStageFlags as Stages, PipelineStageFlags2 as Stages2};
use softlane_device::{Buffer, Flag, QueryPool};

use super::Recording;
use crate::abi::{Handle, Result, slice};
use crate::convert;

type Barriers = *const c_void;

#[expect(clippy::too_many_arguments)]
#[rustfmt::skip]
pub fn barrier(
    cmd: &mut Recording, _: Stages, _: Stages, _: vk::DependencyFlags,
    _: u32, _: Barriers, _: u32, _: Barriers, _: u32, _: Barriers,
) {
    cmd.barrier();
}

pub fn barrier2(cmd: &mut Recording, _: Barriers) {
    cmd.barrier();
}

/// Serves every version of setting and resetting, which differ only in their scope.
pub fn store_event<const SET: bool, Scope>(cmd: &mut Recording, event: &Arc<Flag>, _: Scope) {
    cmd.store_event(event, SET);
}

#[expect(clippy::too_many_arguments)]
#[rustfmt::skip]
pub unsafe fn wait_events(
    cmd: &mut Recording, count: u32, events: *const vk::Event, _: Stages, _: Stages,
    _: u32, barriers: Barriers, _: u32, _: Barriers, _: u32, _: Barriers,
) {
    wait_events2(cmd, count, events, barriers);
}

pub unsafe fn wait_events2(cmd: &mut Recording, count: u32, events: *const vk::Event, _: Barriers) {
    slice(events, count).iter().for_each(|event| cmd.wait_event(event.object()));
}

pub fn reset_queries(cmd: &mut Recording, pool: &Arc<QueryPool>, first: u32, count: u32) {
    cmd.reset_queries(pool, first..first + count);
}

pub fn begin_query(cmd: &mut Recording, pool: &Arc<QueryPool>, query: u32, _: vk::QueryControlFlags) -> Result {
    Ok(cmd.begin_query(pool, query, 0)?)
}

pub fn end_query(cmd: &mut Recording, pool: &Arc<QueryPool>, query: u32) -> Result {
    Ok(cmd.end_query(pool, query, 0)?)
}

pub fn begin_stream_query(
    cmd: &mut Recording,
    pool: &Arc<QueryPool>,
    query: u32,
    _: vk::QueryControlFlags,
    stream: u32,
) -> Result {
    Ok(cmd.begin_query(pool, query, stream)?)
}

pub fn end_stream_query(cmd: &mut Recording, pool: &Arc<QueryPool>, query: u32, stream: u32) -> Result {
    Ok(cmd.end_query(pool, query, stream)?)
}

pub fn timestamp(cmd: &mut Recording, _: Stages, pool: &Arc<QueryPool>, query: u32) {
    cmd.timestamp(pool, query);
}

pub fn timestamp2(cmd: &mut Recording, _: Stages2, pool: &Arc<QueryPool>, query: u32) {
    cmd.timestamp(pool, query);
}

#[expect(clippy::too_many_arguments)]
pub fn copy_queries(
    cmd: &mut Recording,
    pool: &Arc<QueryPool>,
    first: u32,
    count: u32,
    target: &Buffer,
    offset: usize,
    stride: usize,
    flags: vk::QueryResultFlags,
) -> Result {
    cmd.copy_queries(pool, first..first + count, target.starting_at(offset)?, convert::query_layout(flags, stride));
    Ok(())
}
