//! Vulkan's plain values as the device's.

use std::ops::Range;

use ash::vk;
use softlane_device::rasterizer::{CullMode, FrontFace, LogicOp, Rect, StencilOp, StencilTest, Topology, Viewport};
use softlane_device::texel::{Aspect, Aspects, CompareOp, Filter, Format, Reduction, Swizzle};
use softlane_device::{BindPoint, Faces, QueryResultLayout, Setting};

use crate::abi::{Failure, Result};

/// Converts an enumerant with the `from_raw` of the device's type.
pub fn known<T>(raw: i32, from_raw: impl FnOnce(u32) -> Option<T>, what: &str) -> Result<T> {
    from_raw(raw as u32).ok_or_else(|| Failure::unsupported(format!("the {what} {raw}")))
}

/// Converts an enumerant by its place among `choices`.
pub fn pick<T: Copy>(raw: i32, choices: &[T], what: &str) -> Result<T> {
    known(raw, |raw| choices.get(raw as usize).copied(), what)
}

pub fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

/// Looks at a value only if it is enabled, since otherwise it may be anything.
pub fn when<T>(enabled: vk::Bool32, value: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
    on(enabled).then(value).transpose()
}

pub fn format(format: vk::Format) -> Result<Format> {
    Format::from_raw(format.as_raw() as u32).ok_or_else(|| Failure::unsupported(format!("the format {format:?}")))
}

pub fn filter(raw: i32) -> Result<Filter> {
    pick(raw, &[Filter::Nearest, Filter::Linear], "filter")
}

pub fn swizzle(vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping) -> [Swizzle; 4] {
    use Swizzle::*;
    std::array::from_fn(|index| {
        let own = Swizzle::IDENTITY[index];
        [own, Zero, One, R, G, B, A].get([r, g, b, a][index].as_raw() as usize).copied().unwrap_or(own)
    })
}

pub fn reduction(mode: vk::ResolveModeFlags) -> Option<Reduction> {
    match mode {
        vk::ResolveModeFlags::AVERAGE => Some(Reduction::Average),
        vk::ResolveModeFlags::MIN => Some(Reduction::Min),
        vk::ResolveModeFlags::MAX => Some(Reduction::Max),
        _ => None,
    }
}

pub fn compare_op(op: vk::CompareOp) -> Result<CompareOp> {
    known(op.as_raw(), CompareOp::from_raw, "comparison")
}

pub fn topology(topology: vk::PrimitiveTopology) -> Result<Topology> {
    known(topology.as_raw(), Topology::from_raw, "topology")
}

pub fn logic_op(op: vk::LogicOp) -> Result<LogicOp> {
    known(op.as_raw(), LogicOp::from_raw, "logic operation")
}

pub fn cull_mode(mode: vk::CullModeFlags) -> Result<CullMode> {
    known(mode.as_raw() as i32, CullMode::from_raw, "cull mode")
}

pub fn front_face(face: vk::FrontFace) -> Result<FrontFace> {
    known(face.as_raw(), FrontFace::from_raw, "front face")
}

pub fn stencil_test([fail, pass, depth_fail]: [vk::StencilOp; 3], compare: vk::CompareOp) -> Result<StencilTest> {
    let op = |op: vk::StencilOp| known(op.as_raw(), StencilOp::from_raw, "stencil operation");
    Ok(StencilTest { compare: compare_op(compare)?, fail: op(fail)?, pass: op(pass)?, depth_fail: op(depth_fail)? })
}

pub fn color_writes(enables: &[vk::Bool32]) -> Setting {
    Setting::DisabledColors(enables.iter().rfold(0, |bits, &enable| bits << 1 | u32::from(!on(enable))))
}

pub fn faces(mask: vk::StencilFaceFlags) -> Faces {
    [vk::StencilFaceFlags::FRONT, vk::StencilFaceFlags::BACK].map(|face| mask.contains(face))
}

pub fn bind_point(point: vk::PipelineBindPoint) -> Result<BindPoint> {
    pick(point.as_raw(), &[BindPoint::Graphics, BindPoint::Compute], "bind point")
}

pub fn aspects(mask: vk::ImageAspectFlags) -> impl Iterator<Item = Aspect> {
    Aspects::from_bits_truncate(mask.as_raw()).each()
}

pub fn first_aspect(mask: vk::ImageAspectFlags) -> Aspect {
    aspects(mask).next().unwrap_or(Aspect::Color)
}

pub fn extent(vk::Extent3D { width, height, depth }: vk::Extent3D) -> [u32; 3] {
    [width, height, depth]
}

pub fn rect(vk::Rect2D { offset, extent }: vk::Rect2D) -> Rect {
    Rect::new([offset.x, offset.y], [extent.width, extent.height])
}

pub fn viewports(first: u32, viewports: &[vk::Viewport]) -> impl Iterator<Item = Setting> {
    (first..).zip(viewports).map(|(index, &vk::Viewport { x, y, width, height, min_depth, max_depth })| {
        Setting::Viewport(index, Viewport { x, y, width, height, min_depth, max_depth })
    })
}

pub fn scissors(first: u32, scissors: &[vk::Rect2D]) -> impl Iterator<Item = Setting> {
    (first..).zip(scissors).map(|(index, &scissor)| Setting::Scissor(index, rect(scissor)))
}

/// Levels or layers, where a count of all ones means those that remain of `total`.
pub fn subrange(first: u32, count: u32, total: u32) -> Range<u32> {
    first..if count == u32::MAX { total } else { first.saturating_add(count) }
}

/// A depth and a stencil value, as that aspect's clear value.
pub fn depth_stencil(value: vk::ClearDepthStencilValue, aspect: Aspect) -> [u32; 4] {
    [if aspect == Aspect::Stencil { value.stencil & 0xff } else { value.depth.to_bits() }, 0, 0, 0]
}

pub unsafe fn clear_value(value: vk::ClearValue, aspect: Aspect) -> [u32; 4] {
    if aspect == Aspect::Color { value.color.uint32 } else { depth_stencil(value.depth_stencil, aspect) }
}

pub fn query_layout(flags: vk::QueryResultFlags, stride: usize) -> QueryResultLayout {
    QueryResultLayout {
        stride,
        wide: flags.contains(vk::QueryResultFlags::TYPE_64),
        with_availability: flags.contains(vk::QueryResultFlags::WITH_AVAILABILITY),
        partial: flags.contains(vk::QueryResultFlags::PARTIAL),
    }
}
