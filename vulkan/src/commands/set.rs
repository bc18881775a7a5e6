//! Dynamic state.

use ash::vk::{self, StencilOp as Op};
use softlane_device::Setting;
use softlane_device::rasterizer::{DepthBias, Stipple};

use super::Recording;
use crate::abi::{Result, slice};
use crate::convert::{self, faces, on};

pub unsafe fn viewport(cmd: &mut Recording, first: u32, count: u32, viewports: *const vk::Viewport) -> Result {
    Ok(convert::viewports(first, slice(viewports, count)).try_for_each(|setting| cmd.set(setting))?)
}

pub unsafe fn scissor(cmd: &mut Recording, first: u32, count: u32, scissors: *const vk::Rect2D) -> Result {
    Ok(convert::scissors(first, slice(scissors, count)).try_for_each(|setting| cmd.set(setting))?)
}

pub unsafe fn all_viewports(cmd: &mut Recording, count: u32, viewports: *const vk::Viewport) -> Result {
    cmd.set(Setting::ViewportCount(count))?;
    viewport(cmd, 0, count, viewports)
}

/// There are as many scissors as viewports.
pub unsafe fn all_scissors(cmd: &mut Recording, count: u32, scissors: *const vk::Rect2D) -> Result {
    scissor(cmd, 0, count, scissors)
}

pub unsafe fn color_writes(cmd: &mut Recording, count: u32, enables: *const vk::Bool32) -> Result {
    Ok(cmd.set(convert::color_writes(slice(enables, count)))?)
}

/// Each row is a command's parameters, and the setting that they make.
macro_rules! setters {
    ($($name:ident($($parameter:ident: $ty:ty),*) => $setting:expr;)*) => {$(
        pub fn $name(cmd: &mut Recording, $($parameter: $ty),*) -> Result {
            Ok(cmd.set($setting)?)
        }
    )*};
}

setters! {
    line_width(width: f32) => Setting::LineWidth(width);
    line_stipple(factor: u32, pattern: u16) => Setting::Stipple(Stipple { factor, pattern });
    depth_bias(constant: f32, clamp: f32, slope: f32) => Setting::DepthBias(DepthBias { constant, clamp, slope });
    blend_constants(constants: &[f32; 4]) => Setting::BlendConstants(*constants);
    depth_bounds(min: f32, max: f32) => Setting::DepthBounds([min, max]);
    stencil_compare_mask(which: vk::StencilFaceFlags, mask: u32) => Setting::StencilCompareMask(faces(which), mask);
    stencil_write_mask(which: vk::StencilFaceFlags, mask: u32) => Setting::StencilWriteMask(faces(which), mask);
    stencil_reference(which: vk::StencilFaceFlags, value: u32) => Setting::StencilReference(faces(which), value);
    cull_mode(mode: vk::CullModeFlags) => Setting::CullMode(convert::cull_mode(mode)?);
    front_face(face: vk::FrontFace) => Setting::FrontFace(convert::front_face(face)?);
    topology(topology: vk::PrimitiveTopology) => Setting::Topology(convert::topology(topology)?);
    depth_test(enable: vk::Bool32) => Setting::DepthTest(on(enable));
    depth_write(enable: vk::Bool32) => Setting::DepthWrite(on(enable));
    depth_compare(op: vk::CompareOp) => Setting::DepthCompare(convert::compare_op(op)?);
    depth_bounds_test(enable: vk::Bool32) => Setting::DepthBoundsTest(on(enable));
    stencil_test(enable: vk::Bool32) => Setting::StencilTest(on(enable));
    stencil_ops(which: vk::StencilFaceFlags, fail: Op, pass: Op, depth_fail: Op, compare: vk::CompareOp)
        => Setting::StencilOps(faces(which), convert::stencil_test([fail, pass, depth_fail], compare)?);
    rasterizer_discard(enable: vk::Bool32) => Setting::RasterizerDiscard(on(enable));
    depth_bias_enable(enable: vk::Bool32) => Setting::DepthBiasEnable(on(enable));
    logic_op(op: vk::LogicOp) => Setting::LogicOp(convert::logic_op(op)?);
    patch_size(vertices: u32) => Setting::PatchSize(vertices);
    primitive_restart(enable: vk::Bool32) => Setting::PrimitiveRestart(on(enable));
}

/// There is one device in the group.
pub fn device_mask(_: &mut Recording, _mask: u32) {}
