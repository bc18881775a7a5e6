//! The images that stand for buffers. All stay in the general layout.

use std::collections::HashMap;

use ash::vk::{DescriptorType, FormatFeatureFlags, ImageUsageFlags};
use ash::{Device, vk};

use super::gpu::Gpu;
use super::memory::{Memory, regions};
use crate::error::{Result, VulkanResult, ensure};
use crate::model::{Buffer, BufferId, Pipeline, Script};

/// A buffer has an image for each role, so that a pipeline can sample the buffer that it draws to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Attachment,
    Descriptor,
}

/// One way in which a pipeline uses a buffer as an image.
#[derive(Clone, Copy)]
struct Use {
    buffer: BufferId,
    role: Role,
    usage: ImageUsageFlags,
}

pub struct Images<'a> {
    gpu: &'a Gpu,
    script: &'a Script,
    images: HashMap<(BufferId, Role), vk::Image>,
}

impl<'a> Images<'a> {
    pub fn new(gpu: &'a Gpu, script: &'a Script) -> Self {
        Self { gpu, script, images: HashMap::new() }
    }

    /// A multisampled buffer has only one image, which holds its contents.
    fn key(&self, buffer: BufferId, role: Role) -> (BufferId, Role) {
        (buffer, if self.script[buffer].is_multisampled() { Role::Attachment } else { role })
    }

    fn uses(&self, pipeline: &Pipeline) -> impl Iterator<Item = Use> {
        let descriptors = pipeline.descriptors().filter_map(|(kind, buffer)| {
            let usage = match kind {
                DescriptorType::STORAGE_IMAGE => ImageUsageFlags::STORAGE,
                DescriptorType::SAMPLED_IMAGE | DescriptorType::COMBINED_IMAGE_SAMPLER => ImageUsageFlags::SAMPLED,
                _ => return None,
            };
            Some(Use { buffer, role: Role::Descriptor, usage })
        });
        let attachments = pipeline.target.attachments().filter(|_| pipeline.is_graphics()).map(|attachment| {
            let usage = match pipeline.target.depth_stencil == Some(attachment) {
                true => ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT,
                false => ImageUsageFlags::COLOR_ATTACHMENT,
            };
            Use { buffer: attachment.buffer, role: Role::Attachment, usage }
        });
        descriptors.chain(attachments)
    }

    /// A view from `base_level`: of that level for an attachment, and of all the rest for a descriptor.
    pub fn view(&mut self, id: BufferId, role: Role, base_level: u32) -> Result<vk::ImageView> {
        let key = self.key(id, role);
        if !self.images.contains_key(&key) {
            let uses = self.script.pipelines.iter().flat_map(|pipeline| self.uses(pipeline));
            let uses = uses.filter(|other| self.key(other.buffer, other.role) == key);
            let usage = uses.fold(ImageUsageFlags::empty(), |all, other| all | other.usage);
            self.images.insert(key, create(self.gpu, &self.script[id], usage)?);
        }
        let buffer = &self.script[id];
        let format = buffer.texel_format()?;
        let (aspects, levels) = match role {
            Role::Attachment => (format.aspects(), 1),
            Role::Descriptor => (format.planes()[0].0, buffer.mip_levels - base_level),
        };
        let info = vk::ImageViewCreateInfo::default()
            .image(self.images[&key])
            .view_type(buffer.view_type)
            .format(format.raw)
            .subresource_range(range(buffer, aspects).base_mip_level(base_level).level_count(levels));
        // SAFETY: the image has this type and format, and the parser checked the level.
        unsafe { self.gpu.create(&info, Device::create_image_view, Device::destroy_image_view, "create an image view") }
    }

    /// Records `work`, between copies into the images of `pipeline` and out of those that it can write.
    pub fn around(&self, pipeline: &Pipeline, memory: &Memory, commands: vk::CommandBuffer, work: impl FnOnce()) {
        let (device, layout) = (&self.gpu.device, vk::ImageLayout::GENERAL);
        let uses: Vec<_> = self.uses(pipeline).filter(|u| !self.script[u.buffer].is_multisampled()).collect();
        // A clear comes before the descriptors of its pipeline exist.
        let transfers = uses.iter().filter_map(|u| {
            let image = *self.images.get(&(u.buffer, u.role))?;
            Some((u.usage, memory.handle(u.buffer), image, copies(&self.script[u.buffer])))
        });
        for (_, buffer, image, copies) in transfers.clone() {
            // SAFETY: the buffer was sized for these regions, and the image has them.
            unsafe { device.cmd_copy_buffer_to_image(commands, buffer, image, layout, &copies) };
            self.gpu.barrier(commands);
        }
        work();
        for (_, buffer, image, copies) in transfers.filter(|transfer| transfer.0 != ImageUsageFlags::SAMPLED) {
            self.gpu.barrier(commands);
            // SAFETY: as above.
            unsafe { device.cmd_copy_image_to_buffer(commands, image, layout, buffer, &copies) };
        }
    }
}

fn create(gpu: &Gpu, buffer: &Buffer, usage: ImageUsageFlags) -> Result<vk::Image> {
    check(gpu, buffer, usage)?;
    let (image_type, flags) = match buffer.view_type {
        vk::ImageViewType::TYPE_1D => (vk::ImageType::TYPE_1D, vk::ImageCreateFlags::empty()),
        vk::ImageViewType::TYPE_3D => (vk::ImageType::TYPE_3D, vk::ImageCreateFlags::empty()),
        vk::ImageViewType::CUBE => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::CUBE_COMPATIBLE),
        _ => (vk::ImageType::TYPE_2D, vk::ImageCreateFlags::empty()),
    };
    let (format, first) = (buffer.texel_format()?, &regions(buffer)[0]);
    let info = vk::ImageCreateInfo::default()
        .flags(flags)
        .image_type(image_type)
        .format(format.raw)
        .extent(first.extent)
        .mip_levels(buffer.mip_levels)
        .array_layers(first.layers)
        .samples(buffer.samples)
        .usage(usage | ImageUsageFlags::TRANSFER_SRC | ImageUsageFlags::TRANSFER_DST);
    let device = &gpu.device;
    // SAFETY: `check` found the format and extent supported, and the memory meets the image's requirements.
    let image = unsafe {
        let action = format!("create an image for `{}`", buffer.name);
        let image = gpu.create(&info, Device::create_image, Device::destroy_image, &action)?;
        let memory = gpu.allocate(device.get_image_memory_requirements(image), vk::MemoryPropertyFlags::empty())?;
        device.bind_image_memory(image, memory, 0).or_cannot("bind memory")?;
        image
    };
    let barrier = vk::ImageMemoryBarrier::default()
        .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
        .new_layout(vk::ImageLayout::GENERAL)
        .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
        .image(image)
        .subresource_range(range(buffer, format.aspects()));
    let all = vk::PipelineStageFlags::ALL_COMMANDS;
    // SAFETY: the barrier covers the new image.
    gpu.submit(|commands| unsafe {
        device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[barrier]);
    })?;
    Ok(image)
}

fn check(gpu: &Gpu, buffer: &Buffer, usage: ImageUsageFlags) -> Result<()> {
    let (name, format) = (&buffer.name, buffer.texel_format()?);
    ensure!(buffer.elements > 0, "the image `{name}` has no size");
    let supported = gpu.adapter.format(format).optimal_tiling_features;
    for (flag, feature, role) in [
        (ImageUsageFlags::SAMPLED, FormatFeatureFlags::SAMPLED_IMAGE, "a sampled image"),
        (ImageUsageFlags::STORAGE, FormatFeatureFlags::STORAGE_IMAGE, "a storage image"),
        (ImageUsageFlags::COLOR_ATTACHMENT, FormatFeatureFlags::COLOR_ATTACHMENT, "a colour attachment"),
        (ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT, FormatFeatureFlags::DEPTH_STENCIL_ATTACHMENT, "a depth attachment"),
    ] {
        let is_descriptor = (ImageUsageFlags::SAMPLED | ImageUsageFlags::STORAGE).contains(flag);
        let is_allowed = if is_descriptor { gpu.allows(supported, feature) } else { supported.contains(feature) };
        ensure!(!usage.contains(flag) || is_allowed, "the driver cannot use {format} as {role} (`{name}`)");
    }
    let (limits, [width, height, depth]) = (gpu.limits(), buffer.extent);
    let (limit, has_shape) = match buffer.view_type {
        vk::ImageViewType::TYPE_1D => (limits.max_image_dimension1_d, height == 1 && depth == 1),
        vk::ImageViewType::TYPE_3D => (limits.max_image_dimension3_d, true),
        vk::ImageViewType::CUBE => (limits.max_image_dimension_cube, width == height && depth == 6),
        _ => (limits.max_image_dimension2_d, depth == 1),
    };
    ensure!(has_shape, "`{name}` is {width}x{height}x{depth}, which does not suit its dimensionality");
    ensure!(
        width.max(height).max(depth) <= limit,
        "`{name}` is larger than the driver's limit of {limit} texels a side"
    );
    let is_plain = buffer.view_type == vk::ImageViewType::TYPE_2D && buffer.mip_levels == 1;
    ensure!(
        is_plain || !buffer.is_multisampled(),
        "only a 2D image with one level can be multisampled, unlike `{name}`"
    );
    Ok(())
}

fn range(buffer: &Buffer, aspects: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    let layers = regions(buffer)[0].layers;
    vk::ImageSubresourceRange::default().aspect_mask(aspects).level_count(buffer.mip_levels).layer_count(layers)
}

fn copies(buffer: &Buffer) -> Vec<vk::BufferImageCopy> {
    let copies = regions(buffer).into_iter().map(|region| {
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(region.aspect).layer_count(region.layers);
        vk::BufferImageCopy::default()
            .buffer_offset(region.bytes.start as u64)
            .image_subresource(layers.mip_level(region.level))
            .image_extent(region.extent)
    });
    copies.collect()
}
