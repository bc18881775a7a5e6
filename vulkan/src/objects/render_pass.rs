//! Render passes and framebuffers.

use std::sync::Arc;

use ash::vk;
use softlane_device::{AttachmentInfo, ImageView, Operations, RenderPass, Subpass};

use super::device::Device;
use crate::abi::{Handle, Out, Result, chain, slice};
use crate::convert;

pub struct Framebuffer {
    /// `None` if they come with each render pass instance.
    pub views: Option<Vec<Arc<ImageView>>>,
    pub layers: u32,
}

fn operations(load: vk::AttachmentLoadOp, store: vk::AttachmentStoreOp) -> Operations {
    Operations { clear: load == vk::AttachmentLoadOp::CLEAR, store: store != vk::AttachmentStoreOp::DONT_CARE }
}

fn index(attachment: u32) -> Option<usize> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment as usize)
}

/// The attachments and subpasses of either version of the create info, whose fields have the same names.
macro_rules! read {
    ($info:ident) => {{
        let attachments = slice($info.p_attachments, $info.attachment_count).iter().map(|attachment| {
            Ok(AttachmentInfo {
                format: convert::format(attachment.format)?,
                operations: operations(attachment.load_op, attachment.store_op),
                stencil_operations: operations(attachment.stencil_load_op, attachment.stencil_store_op),
            })
        });
        let subpasses = slice($info.p_subpasses, $info.subpass_count).iter().map(|subpass| {
            let (inputs, count) = (subpass.input_attachment_count, subpass.color_attachment_count);
            Subpass {
                inputs: slice(subpass.p_input_attachments, inputs).iter().flat_map(|it| index(it.attachment)).collect(),
                colors: slice(subpass.p_color_attachments, count).iter().map(|it| index(it.attachment)).collect(),
                resolves: slice(subpass.p_resolve_attachments, count).iter().map(|it| index(it.attachment)).collect(),
                depth_stencil: subpass.p_depth_stencil_attachment.as_ref().and_then(|it| index(it.attachment)),
                ..Subpass::default()
            }
        });
        (attachments.collect::<Result<Vec<_>>>()?, subpasses.collect::<Vec<_>>())
    }};
}

pub unsafe fn create(_: &Device, info: &vk::RenderPassCreateInfo) -> Result<Arc<RenderPass>> {
    let (attachments, mut subpasses) = read!(info);
    if let Some(multiview) = chain::find::<vk::RenderPassMultiviewCreateInfo>(info.p_next) {
        let masks = slice(multiview.p_view_masks, multiview.subpass_count);
        subpasses.iter_mut().zip(masks).for_each(|(subpass, &mask)| subpass.view_mask = mask);
    }
    Ok(RenderPass::new(attachments, subpasses)?)
}

pub unsafe fn create2(_: &Device, info: &vk::RenderPassCreateInfo2) -> Result<Arc<RenderPass>> {
    let (attachments, mut subpasses) = read!(info);
    for (subpass, description) in subpasses.iter_mut().zip(slice(info.p_subpasses, info.subpass_count)) {
        subpass.view_mask = description.view_mask;
        if let Some(resolve) = chain::find::<vk::SubpassDescriptionDepthStencilResolve>(description.p_next) {
            let target = resolve.p_depth_stencil_resolve_attachment.as_ref().and_then(|it| index(it.attachment));
            subpass.depth_stencil_reductions =
                [resolve.depth_resolve_mode, resolve.stencil_resolve_mode].map(convert::reduction);
            subpass.depth_resolve = target.filter(|_| resolve.depth_resolve_mode != vk::ResolveModeFlags::NONE);
            subpass.stencil_resolve = target.filter(|_| resolve.stencil_resolve_mode != vk::ResolveModeFlags::NONE);
        }
    }
    Ok(RenderPass::new(attachments, subpasses)?)
}

/// Serves dynamic rendering too.
pub fn granularity(_: vk::Device, _pass: *const (), out: Out<vk::Extent2D>) {
    out.write(vk::Extent2D { width: 1, height: 1 });
}

pub unsafe fn create_framebuffer(_: &Device, info: &vk::FramebufferCreateInfo) -> Result<Framebuffer> {
    let views = || slice(info.p_attachments, info.attachment_count).iter().map(|view| view.object().clone()).collect();
    let has_views = !info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
    Ok(Framebuffer { views: has_views.then(views), layers: info.layers })
}
