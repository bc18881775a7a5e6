//! Transfer commands on colour images in the `GENERAL` layout. Each waits for the transfers before it.

use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};
use glam::UVec2;

use super::{Buffer, Commands, Image};

const ANY: Access = Access::from_raw(Access::MEMORY_READ.as_raw() | Access::MEMORY_WRITE.as_raw());

/// A rectangle of one mip level.
#[derive(Clone, Copy)]
pub struct Region {
    pub image: Image,
    pub level: u32,
    pub origin: UVec2,
    pub size: UVec2,
}

impl Image {
    pub fn level(self, level: u32) -> Region {
        Region { image: self, level, origin: UVec2::ZERO, size: (self.size >> level).max(UVec2::ONE) }
    }

    pub fn part(self, origin: UVec2, size: UVec2) -> Region {
        Region { image: self, level: 0, origin, size }
    }
}

impl Region {
    fn corners(self) -> [vk::Offset3D; 2] {
        [self.origin.extend(0), (self.origin + self.size).extend(1)].map(|corner| vk::Offset3D {
            x: corner.x as i32,
            y: corner.y as i32,
            z: corner.z as i32,
        })
    }

    fn packed(self) -> vk::BufferImageCopy {
        let extent = vk::Extent3D { width: self.size.x, height: self.size.y, depth: 1 };
        self.image.copy_region(self.level).image_offset(self.corners()[0]).image_extent(extent)
    }
}

impl Commands<'_> {
    /// Makes all earlier work visible to all later work.
    pub fn wait(&self) {
        self.barrier((Stage::ALL_COMMANDS, ANY), (Stage::ALL_COMMANDS, ANY));
    }

    /// Drops an image's contents, and puts it in the `GENERAL` layout.
    pub fn reuse(&self, image: Image) {
        self.relayout(image, Layout::UNDEFINED, Layout::GENERAL);
    }

    /// Leaves the image as a scene's picture must be left.
    pub fn show(&self, image: Image) {
        self.relayout(image, Layout::GENERAL, Layout::TRANSFER_SRC_OPTIMAL);
    }

    fn relayout(&self, image: Image, from: Layout, to: Layout) {
        self.transition(image, (from, Stage::ALL_COMMANDS, ANY), (to, Stage::ALL_COMMANDS, ANY));
    }

    pub fn clear(&self, image: Image, float32: [f32; 4]) {
        self.wait();
        let color = vk::ClearColorValue { float32 };
        unsafe { self.device.cmd_clear_color_image(self.handle, image.handle, Layout::GENERAL, &color, &[image.range]) }
    }

    pub fn write_image(&self, from: Buffer, to: Region) {
        self.wait();
        let (image, regions) = (to.image.handle, [to.packed()]);
        unsafe { self.device.cmd_copy_buffer_to_image(self.handle, from.handle, image, Layout::GENERAL, &regions) }
    }

    pub fn read_image(&self, from: Region, to: Buffer) {
        self.wait();
        let (image, regions) = (from.image.handle, [from.packed()]);
        unsafe { self.device.cmd_copy_image_to_buffer(self.handle, image, Layout::GENERAL, to.handle, &regions) }
    }

    pub fn copy_image(&self, from: Region, to: Region) {
        self.wait();
        let [source, target] = [from.packed(), to.packed()];
        let region = vk::ImageCopy {
            src_subresource: source.image_subresource,
            src_offset: source.image_offset,
            dst_subresource: target.image_subresource,
            dst_offset: target.image_offset,
            extent: source.image_extent,
        };
        let (from, to) = (from.image.handle, to.image.handle);
        unsafe { self.device.cmd_copy_image(self.handle, from, Layout::GENERAL, to, Layout::GENERAL, &[region]) }
    }

    pub fn blit(&self, from: Region, to: Region, filter: vk::Filter) {
        self.wait();
        let region = vk::ImageBlit {
            src_subresource: from.packed().image_subresource,
            src_offsets: from.corners(),
            dst_subresource: to.packed().image_subresource,
            dst_offsets: to.corners(),
        };
        let (from, to, layout) = (from.image.handle, to.image.handle, Layout::GENERAL);
        unsafe { self.device.cmd_blit_image(self.handle, from, layout, to, layout, &[region], filter) }
    }
}
