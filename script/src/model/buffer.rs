use ash::vk;

use crate::data::{Format, Layout};
use crate::error::{Result, ensure, error};

/// The largest buffer that a script may ask for, in bytes.
const MAX_SIZE: usize = 1 << 31;

/// The name of the colour attachment that a pipeline gets by default, and of the picture that a script yields.
pub const FRAMEBUFFER: &str = "framebuffer";

/// Bytes that pipelines use as a buffer or as an image.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub name: String,
    pub line: usize,
    pub layout: Layout,
    /// The format of an element, if it has one.
    pub format: Option<Format>,
    pub elements: usize,
    /// The first bytes; the rest start as zero.
    pub data: Vec<u8>,
    pub view_type: vk::ImageViewType,
    /// Width, height, and depth or number of cube faces.
    pub extent: [u32; 3],
    pub mip_levels: u32,
    pub samples: vk::SampleCountFlags,
}

impl Buffer {
    pub fn new(name: &str, line: usize, layout: Layout, format: Option<Format>) -> Self {
        Self {
            name: name.into(),
            line,
            layout,
            format,
            elements: 0,
            data: Vec::new(),
            view_type: vk::ImageViewType::TYPE_2D,
            extent: [1; 3],
            mip_levels: 1,
            samples: vk::SampleCountFlags::TYPE_1,
        }
    }

    /// An empty buffer of tightly packed texels.
    pub fn with_format(name: &str, line: usize, format: Format) -> Self {
        Self::new(name, line, Layout::tight(format.scalars()), Some(format))
    }

    pub fn size(&self) -> usize {
        self.elements * self.layout.stride
    }

    pub fn set_elements(&mut self, elements: usize) -> Result<()> {
        let size = elements.saturating_mul(self.layout.stride);
        ensure!(size <= MAX_SIZE, "`{}` would be larger than the limit of {MAX_SIZE} bytes", self.name);
        self.elements = elements;
        Ok(())
    }

    pub fn set_extent(&mut self, extent: [u32; 3]) -> Result<()> {
        ensure!(!extent.contains(&0), "the width, height and depth of `{}` must be at least 1", self.name);
        self.extent = extent;
        self.set_elements(extent.iter().fold(1, |texels, &side| texels.saturating_mul(side as usize)))
    }

    pub fn set_data(&mut self, data: Vec<u8>) -> Result<()> {
        self.data = data;
        self.set_elements(self.data.len().div_ceil(self.layout.stride))
    }

    pub fn texel_format(&self) -> Result<&Format> {
        self.format.as_ref().ok_or_else(|| error!("the type of `{}` is not a texel or vertex format", self.name))
    }

    pub fn is_multisampled(&self) -> bool {
        self.samples != vk::SampleCountFlags::TYPE_1
    }
}
