use ash::vk::{self, ImageAspectFlags as Aspects, ImageLayout, ImageUsageFlags as Usage};

use super::{Gpu, own};

pub const RGBA8: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH_STENCIL: vk::Format = vk::Format::D32_SFLOAT_S8_UINT;

pub fn usage(format: vk::Format) -> Usage {
    let attachment = match format {
        DEPTH_STENCIL => Usage::DEPTH_STENCIL_ATTACHMENT | Usage::INPUT_ATTACHMENT,
        vk::Format::BC1_RGB_UNORM_BLOCK => Usage::empty(),
        _ => Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT,
    };
    Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::SAMPLED | attachment
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub handle: vk::Buffer,
    words: *const [u32],
}

impl Buffer {
    pub fn read(&self) -> Vec<u32> {
        unsafe { (*self.words).to_vec() }
    }

    pub fn info(&self) -> [vk::DescriptorBufferInfo; 1] {
        [vk::DescriptorBufferInfo { buffer: self.handle, offset: 0, range: vk::WHOLE_SIZE }]
    }
}

#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    pub view: vk::ImageView,
    pub extent: vk::Extent3D,
    pub range: vk::ImageSubresourceRange,
}

impl Image {
    pub fn layers(&self, mip_level: u32) -> vk::ImageSubresourceLayers {
        let vk::ImageSubresourceRange { aspect_mask, layer_count, .. } = self.range;
        vk::ImageSubresourceLayers { aspect_mask, mip_level, base_array_layer: 0, layer_count }
    }

    /// Cleared to these bits, if there are any.
    pub fn attachment(&self, clear: Option<[u32; 4]>) -> vk::RenderingAttachmentInfo<'static> {
        vk::RenderingAttachmentInfo::default()
            .image_view(self.view)
            .image_layout(ImageLayout::GENERAL)
            .load_op(if clear.is_some() { vk::AttachmentLoadOp::CLEAR } else { vk::AttachmentLoadOp::LOAD })
            .clear_value(vk::ClearValue { color: vk::ClearColorValue { uint32: clear.unwrap_or_default() } })
    }
}

pub fn area(x: i32, y: i32, width: u32, height: u32) -> vk::Rect2D {
    vk::Rect2D { offset: vk::Offset2D { x, y }, extent: vk::Extent2D { width, height } }
}

pub fn image_2d(format: vk::Format, width: u32, height: u32) -> vk::ImageCreateInfo<'static> {
    let info = vk::ImageCreateInfo::default().image_type(vk::ImageType::TYPE_2D).format(format);
    info.extent(vk::Extent3D { width, height, depth: 1 })
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
}

impl Gpu {
    pub fn memory(&self, requirements: vk::MemoryRequirements) -> vk::DeviceMemory {
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
        let info = vk::MemoryAllocateInfo::default().allocation_size(requirements.size).push_next(&mut flags);
        own!(self, allocate_memory, free_memory, info)
    }

    pub fn buffer(&self, words: &[u32]) -> Buffer {
        let usage = vk::BufferUsageFlags::from_raw(0x1bff) | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
        let info = vk::BufferCreateInfo::default().size(size_of_val(words) as u64).usage(usage);
        let handle = own!(self, create_buffer, destroy_buffer, info);
        let memory = self.memory(unsafe { self.get_buffer_memory_requirements(handle) });
        unsafe {
            self.bind_buffer_memory(handle, memory, 0).unwrap();
            let start = self.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<u32>();
            start.copy_from(words.as_ptr(), words.len());
            Buffer { handle, words: std::ptr::slice_from_raw_parts(start, words.len()) }
        }
    }

    pub fn image(&self, info: vk::ImageCreateInfo) -> Image {
        let aspect_mask = if info.format == DEPTH_STENCIL { Aspects::DEPTH | Aspects::STENCIL } else { Aspects::COLOR };
        let formats = [info.format];
        let mut formats = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        let handle = own!(self, create_image, destroy_image, info.usage(usage(info.format)).push_next(&mut formats));
        let memory = self.memory(unsafe { self.get_image_memory_requirements(handle) });
        unsafe { self.bind_image_memory(handle, memory, 0) }.unwrap();

        let range = vk::ImageSubresourceRange::default().level_count(info.mip_levels).layer_count(info.array_layers);
        let range = range.aspect_mask(aspect_mask);
        let barrier = vk::ImageMemoryBarrier2::default().image(handle).subresource_range(range);
        let barriers = [barrier.new_layout(ImageLayout::GENERAL).dst_stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barriers);
        self.run(|cmd| unsafe { self.cmd_pipeline_barrier2(cmd, &dependency) });

        let kind = match (info.image_type, info.array_layers) {
            (vk::ImageType::TYPE_3D, _) => vk::ImageViewType::TYPE_3D,
            (_, 1) => vk::ImageViewType::TYPE_2D,
            _ => vk::ImageViewType::TYPE_2D_ARRAY,
        };
        let view = vk::ImageViewCreateInfo::default().image(handle).view_type(kind).format(info.format);
        let view = own!(self, create_image_view, destroy_image_view, view.subresource_range(range));
        Image { handle, view, extent: info.extent, range }
    }

    /// An image whose first level has these texels, of four bytes each.
    pub fn image_of(&self, info: vk::ImageCreateInfo, texels: &[u32]) -> Image {
        let (image, buffer) = (self.image(info), self.buffer(texels));
        let region = vk::BufferImageCopy::default().image_subresource(image.layers(0)).image_extent(image.extent);
        self.run(|cmd| unsafe {
            self.cmd_copy_buffer_to_image(cmd, buffer.handle, image.handle, ImageLayout::GENERAL, &[region])
        });
        image
    }

    /// The bytes of some layers, followed by zeros if a texel has fewer than four.
    pub fn download(&self, image: &Image, layers: vk::ImageSubresourceLayers) -> Vec<u32> {
        let vk::Extent3D { width, height, depth } = image.extent;
        let [width, height, depth] = [width, height, depth].map(|size| (size >> layers.mip_level).max(1));
        let buffer = self.buffer(&vec![0; (width * height * depth * layers.layer_count) as usize]);
        let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(vk::Extent3D {
            width,
            height,
            depth,
        });
        self.run(|cmd| unsafe {
            self.cmd_copy_image_to_buffer(cmd, image.handle, ImageLayout::GENERAL, buffer.handle, &[region])
        });
        buffer.read()
    }

    pub fn texels(&self, image: &Image) -> Vec<u32> {
        self.download(image, image.layers(0))
    }
}
