use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use ash::vk;
use softlane_device::texel::Aspect;
use softlane_device::{Image, Memory};

use crate::abi::Result;
use crate::objects::external::shareable_memory;

/// Every format of a surface has four channels of one byte.
pub const PIXEL_BYTES: u32 = 4;

/// The pixels of one image of a swapchain.
pub struct Frame {
    pub memory: Arc<Memory>,
    pub extent: vk::Extent2D,
    pub row_pitch: u32,
}

impl Frame {
    /// Makes memory for the image, and binds it.
    pub fn new(image: &Image) -> Result<Self> {
        let memory = shareable_memory("softlane-frame", image.size())?;
        image.bind(&memory, 0)?;
        let level = image.level(Aspect::Color, 0)?;
        let [width, height, _] = level.extent;
        Ok(Self { memory, extent: vk::Extent2D { width, height }, row_pitch: level.row_pitch as u32 })
    }

    pub fn file(&self) -> &File {
        self.memory.file().expect("the memory is shareable")
    }

    /// A copy without the gaps between rows.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let (pitch, row, height) = (self.row_pitch as usize, self.extent.width * PIXEL_BYTES, self.extent.height);
        let (row, height) = (row as usize, height as usize);
        let mut bytes = vec![0; pitch * height];
        self.file().read_exact_at(&mut bytes, 0)?;
        (1..height).for_each(|y| bytes.copy_within(y * pitch..y * pitch + row, y * row));
        bytes.truncate(row * height);
        Ok(bytes)
    }
}
