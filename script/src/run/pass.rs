//! The render pass and framebuffer of a pipeline's target.

use ash::{Device, vk};

use super::images::Role;
use super::session::Session;
use crate::error::{Result, ensure};
use crate::model::{ClearValue, Target};

#[derive(Clone, Copy)]
pub struct Pass {
    pub handle: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    pub area: vk::Rect2D,
    pub samples: vk::SampleCountFlags,
    /// The number of colour locations, unused ones included.
    pub locations: usize,
}

/// What a pipeline's next clear writes.
#[derive(Clone, Copy)]
pub struct ClearValues {
    color: [f32; 4],
    depth_stencil: vk::ClearDepthStencilValue,
}

impl Default for ClearValues {
    fn default() -> Self {
        Self { color: [0.0; 4], depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } }
    }
}

impl ClearValues {
    pub fn set(&mut self, value: ClearValue) {
        match value {
            ClearValue::Color(color) => self.color = color,
            ClearValue::Depth(depth) => self.depth_stencil.depth = depth,
            ClearValue::Stencil(stencil) => self.depth_stencil.stencil = stencil,
        }
    }
}

impl Session<'_> {
    pub(super) fn create_pass(&mut self, target: &Target) -> Result<Pass> {
        let (mut descriptions, mut views) = (Vec::new(), Vec::new());
        for attachment in target.attachments() {
            let buffer = &self.script[attachment.buffer];
            views.push(self.images.view(attachment.buffer, Role::Attachment, attachment.mip_level)?);
            // The default operations load and store.
            let description = vk::AttachmentDescription::default().format(buffer.texel_format()?.raw);
            let layout = vk::ImageLayout::GENERAL;
            descriptions.push(description.samples(buffer.samples).initial_layout(layout).final_layout(layout));
        }
        let (drawn, resolved) = descriptions.split_at(descriptions.len() - target.resolves.len());
        let samples = drawn[0].samples;
        ensure!(drawn.iter().all(|other| other.samples == samples), "the attachments differ in their sample counts");
        let can_resolve = |(from, to): (&vk::AttachmentDescription, &vk::AttachmentDescription)| {
            from.format == to.format && to.samples == vk::SampleCountFlags::TYPE_1 && from.samples != to.samples
        };
        ensure!(
            resolved.len() <= target.colors.len() && drawn.iter().zip(resolved).all(can_resolve),
            "each resolve target needs one sample, and a multisampled colour attachment of its format"
        );

        let limit = self.gpu.limits().max_color_attachments;
        let last = target.colors.keys().last().copied().unwrap_or_default();
        ensure!(last < limit, "location {last} is beyond the driver's {limit} colour attachments");
        let reference =
            |index: usize| vk::AttachmentReference { attachment: index as u32, layout: vk::ImageLayout::GENERAL };
        let mut colors = vec![reference(vk::ATTACHMENT_UNUSED as usize); last as usize + 1];
        let mut resolves = colors.clone();
        for (index, &location) in target.colors.keys().enumerate() {
            colors[location as usize] = reference(index);
            if index < resolved.len() {
                resolves[location as usize] = reference(drawn.len() + index);
            }
        }
        let depth_stencil = reference(target.colors.len());
        let mut subpass = vk::SubpassDescription::default().color_attachments(&colors);
        if !resolved.is_empty() {
            subpass = subpass.resolve_attachments(&resolves);
        }
        if target.depth_stencil.is_some() {
            subpass = subpass.depth_stencil_attachment(&depth_stencil);
        }

        let (gpu, subpasses, [width, height]) = (self.gpu, [subpass], target.size);
        let info = vk::RenderPassCreateInfo::default().attachments(&descriptions).subpasses(&subpasses);
        // SAFETY: the references are in range, and each view has the size, format and samples of its description.
        let (handle, framebuffer) = unsafe {
            let pass = gpu.create(&info, Device::create_render_pass, Device::destroy_render_pass, "create a pass")?;
            let info = vk::FramebufferCreateInfo::default().render_pass(pass).attachments(&views);
            let info = info.width(width).height(height).layers(1);
            (pass, gpu.create(&info, Device::create_framebuffer, Device::destroy_framebuffer, "create a framebuffer")?)
        };
        Ok(Pass { handle, framebuffer, area: vk::Extent2D { width, height }.into(), samples, locations: colors.len() })
    }

    /// Records `work` inside `pass`.
    pub(super) fn within(&self, pass: Pass, commands: vk::CommandBuffer, work: impl FnOnce()) {
        let info = vk::RenderPassBeginInfo::default().render_pass(pass.handle).framebuffer(pass.framebuffer);
        // SAFETY: `commands` is recording, outside any other pass.
        unsafe {
            self.gpu.device.cmd_begin_render_pass(commands, &info.render_area(pass.area), vk::SubpassContents::INLINE);
            work();
            self.gpu.device.cmd_end_render_pass(commands);
        }
    }

    pub(super) fn clear_attachments(&self, target: &Target, values: ClearValues) -> Result<Vec<vk::ClearAttachment>> {
        let color = vk::ClearValue { color: vk::ClearColorValue { float32: values.color } };
        let colors = target.colors.keys().map(|&color_attachment| vk::ClearAttachment {
            aspect_mask: vk::ImageAspectFlags::COLOR,
            color_attachment,
            clear_value: color,
        });
        let mut clears: Vec<_> = colors.collect();
        if let Some(attachment) = target.depth_stencil {
            let aspect_mask = self.script[attachment.buffer].texel_format()?.aspects();
            let clear_value = vk::ClearValue { depth_stencil: values.depth_stencil };
            clears.push(vk::ClearAttachment { aspect_mask, color_attachment: 0, clear_value });
        }
        Ok(clears)
    }
}
