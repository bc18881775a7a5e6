//! Render pass instances, of both kinds.

use std::sync::Arc;

use ash::vk;
use softlane_device::rasterizer::Rect;
use softlane_device::texel::Aspect;
use softlane_device::{ImageView, RenderPass, RenderTarget, Rendering, limits};

use super::Recording;
use crate::abi::{Failure, Handle, Result, chain, slice};
use crate::convert;

/// The render pass that a command buffer is in.
pub struct Instance {
    pass: Arc<RenderPass>,
    subpass: usize,
    views: Vec<Arc<ImageView>>,
    clears: Vec<[u32; 4]>,
    area: Rect,
    layers: u32,
}

fn enter(cmd: &mut Recording, instance: Instance) -> Result {
    let Instance { pass, subpass, views, clears, area, layers } = &instance;
    cmd.begin_subpass(pass, *subpass, views, clears, *area, *layers)?;
    cmd.pass = Some(instance);
    Ok(())
}

pub unsafe fn begin(cmd: &mut Recording, info: &vk::RenderPassBeginInfo, _: vk::SubpassContents) -> Result {
    let framebuffer = info.framebuffer.object();
    let given = chain::find::<vk::RenderPassAttachmentBeginInfo>(info.p_next);
    let given = given.map_or(&[][..], |given| slice(given.p_attachments, given.attachment_count));
    let instance = Instance {
        pass: info.render_pass.object().clone(),
        subpass: 0,
        views: framebuffer.views.clone().unwrap_or_else(|| given.iter().map(|view| view.object().clone()).collect()),
        clears: slice(info.p_clear_values, info.clear_value_count).iter().map(|value| value.color.uint32).collect(),
        area: convert::rect(info.render_area),
        layers: framebuffer.layers,
    };
    enter(cmd, instance)
}

pub fn next(cmd: &mut Recording, _: vk::SubpassContents) -> Result {
    let instance = cmd.pass.take().ok_or_else(|| Failure::invalid("no render pass has begun"))?;
    cmd.end_rendering();
    enter(cmd, Instance { subpass: instance.subpass + 1, ..instance })
}

pub fn end(cmd: &mut Recording) {
    cmd.pass = None;
    cmd.end_rendering();
}

pub unsafe fn begin2(cmd: &mut Recording, info: &vk::RenderPassBeginInfo, first: &vk::SubpassBeginInfo) -> Result {
    begin(cmd, info, first.contents)
}

pub fn next2(cmd: &mut Recording, info: &vk::SubpassBeginInfo, _: *const vk::SubpassEndInfo) -> Result {
    next(cmd, info.contents)
}

pub fn end2(cmd: &mut Recording, _: *const vk::SubpassEndInfo) {
    end(cmd);
}

/// A suspended instance simply ends, without its resolves, and a resumed one begins without its clears.
pub unsafe fn begin_rendering(cmd: &mut Recording, info: &vk::RenderingInfo) -> Result {
    let [suspends, resumes] =
        [vk::RenderingFlags::SUSPENDING, vk::RenderingFlags::RESUMING].map(|flag| info.flags.contains(flag));
    let target = |attachment: Option<&vk::RenderingAttachmentInfo>, aspect| {
        let attachment = attachment?;
        let clears = attachment.load_op == vk::AttachmentLoadOp::CLEAR && !resumes;
        let resolves = attachment.resolve_mode != vk::ResolveModeFlags::NONE && !suspends;
        Some(RenderTarget {
            view: attachment.image_view.optional()?.clone(),
            clear: clears.then(|| convert::clear_value(attachment.clear_value, aspect)),
            kept_views: 0,
            store: attachment.store_op != vk::AttachmentStoreOp::DONT_CARE || suspends,
            resolve: resolves.then(|| attachment.resolve_image_view.optional().cloned()).flatten(),
        })
    };
    let colors = slice(info.p_color_attachments, info.color_attachment_count);
    if colors.len() > limits::COLOR_ATTACHMENTS {
        return Err(Failure::unsupported(format!("rendering to {} colour attachments", colors.len())));
    }
    Ok(cmd.begin_rendering(Rendering {
        area: convert::rect(info.render_area),
        layers: info.layer_count,
        view_mask: info.view_mask,
        colors: std::array::from_fn(|index| target(colors.get(index), Aspect::Color)),
        depth: target(info.p_depth_attachment.as_ref(), Aspect::Depth),
        stencil: target(info.p_stencil_attachment.as_ref(), Aspect::Stencil),
        depth_stencil_reductions: [info.p_depth_attachment, info.p_stencil_attachment]
            .map(|it| convert::reduction(it.as_ref()?.resolve_mode)),
    })?)
}

pub unsafe fn clear_attachments(
    cmd: &mut Recording,
    count: u32,
    clears: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    for clear in slice(clears, count) {
        for aspect in convert::aspects(clear.aspect_mask) {
            let value = convert::clear_value(clear.clear_value, aspect);
            for rect in slice(rects, rect_count) {
                let layers = convert::subrange(rect.base_array_layer, rect.layer_count, u32::MAX);
                cmd.clear_attachment(aspect, clear.color_attachment, value, convert::rect(rect.rect), layers);
            }
        }
    }
}
