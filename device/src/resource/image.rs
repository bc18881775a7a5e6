use std::sync::Arc;

use softlane_rasterizer::Surface;
use softlane_texel::{
    Aspect, ImageLayout, LevelLayout, MAX_IMAGE_BYTES, MAX_LEVELS, SamplerDescriptor, SamplerState, View, ViewInfo,
    ViewKind,
};

use super::memory::{Backing, Memory, MemoryRange};
use crate::command::Decompress;
use crate::error::ensure;
use crate::{Error, Result};

pub struct Image {
    layout: ImageLayout,
    size: usize,
    backing: Backing,
}

impl Image {
    pub fn new(layout: ImageLayout) -> Result<Self> {
        let ImageLayout { format, extent, levels, layers, samples } = layout;
        if format.image_features().is_empty() {
            return Err(Error::unsupported(format!("an image of {format:?}")));
        }
        let texels: u128 = extent.into_iter().chain([layers]).map(u128::from).product();
        ensure!(texels > 0 && (1..=64).contains(&samples), "an image has no texels");
        ensure!((1..=MAX_LEVELS).contains(&(levels as usize)), "an image cannot have {levels} levels");
        // The first test keeps the sums of the second from overflowing.
        let size = if texels > MAX_IMAGE_BYTES.into() { texels.try_into().unwrap_or(u64::MAX) } else { layout.size() };
        if size > MAX_IMAGE_BYTES {
            return Err(Error::OutOfMemory(size as usize));
        }
        Ok(Self { layout, size: size as usize, backing: Backing::default() })
    }

    pub fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn bind(&self, memory: &Arc<Memory>, offset: usize) -> Result<()> {
        self.backing.bind(memory, offset, self.size)
    }

    pub fn level(&self, aspect: Aspect, level: u32) -> Result<LevelLayout> {
        let ImageLayout { format, levels, .. } = self.layout;
        ensure!(format.plane(aspect).is_some(), "an image of {format:?} has no {aspect:?} aspect");
        ensure!(level < levels, "an image of {levels} levels has no level {level}");
        Ok(self.layout.level(aspect, level))
    }

    pub(crate) fn starting_at(&self, offset: u64) -> Result<MemoryRange> {
        self.backing.range(offset as usize, usize::MAX)
    }
}

pub struct ImageView {
    pub(crate) view: View,
    layout: ImageLayout,
    info: ViewInfo,
    memory: MemoryRange,
}

impl ImageView {
    pub fn new(image: &Image, info: ViewInfo) -> Result<Arc<Self>> {
        let ViewInfo { format, aspect, levels, layers, .. } = &info;
        let stored = if format.is_ycbcr() { format.aspects().each().next().unwrap_or(*aspect) } else { *aspect };
        let first = image.level(stored, levels.start)?;
        ensure!(!levels.is_empty() && levels.end <= image.layout.levels, "the image lacks the levels {levels:?}");
        ensure!(!layers.is_empty() && layers.end <= first.slices, "the image lacks the layers {layers:?}");
        let fits = format.can_view(image.layout.format, *aspect)
            && (!matches!(aspect, Aspect::Depth | Aspect::Stencil) || *format == image.layout.format);
        ensure!(fits, "an image of {:?} cannot be viewed as {format:?}", image.layout.format);
        let memory = image.starting_at(0)?;
        let view = View::image(&image.layout, memory.span().address(), &info);
        Ok(Arc::new(Self { view, layout: image.layout, info, memory }))
    }

    pub fn info(&self) -> &ViewInfo {
        &self.info
    }

    pub fn samples(&self) -> u32 {
        self.layout.samples
    }

    /// The size of the first level.
    pub fn extent(&self) -> [u32; 3] {
        match self.info.format.is_ycbcr() || self.info.format.is_compressed() {
            true => self.layout.level_extent(self.info.levels.start),
            false => self.layout.level(self.info.aspect, self.info.levels.start).extent,
        }
    }

    /// Whether its texels are the blocks of a compressed image.
    pub(crate) fn shows_blocks(&self) -> bool {
        self.layout.format.is_compressed() && !self.info.format.is_compressed()
    }

    pub(crate) fn blocks(&self) -> Decompress {
        let ([width, height, depth], ViewInfo { kind, levels, layers, .. }) = (self.extent(), &self.info);
        let extent = [width, height, if *kind == ViewKind::D3 { depth } else { layers.len() as u32 }];
        let memory = self.memory.clone();
        Decompress { layout: self.layout, memory, level: levels.start, origin: [0, 0, layers.start], extent }
    }

    /// The first level from a layer on, to render to. An attachment has all its image's aspects, whatever its view's.
    pub(crate) fn surface(&self, aspect: Aspect, layer: u32) -> Option<Surface> {
        let format = self.info.format.plane(aspect)?;
        let stored = if self.info.aspect.is_color_plane() { self.info.aspect } else { aspect };
        let level = self.layout.level(stored, self.info.levels.start);
        let slice = self.info.layers.clone().nth(layer as usize)?;
        let address = self.memory.span().address() + level.texel_offset([0, 0, slice], 0);
        Some(Surface {
            address,
            row_pitch: level.row_pitch,
            sample_pitch: level.sample_pitch,
            layer_pitch: level.slice_pitch,
            format,
        })
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Sampler {
    pub state: SamplerState,
    pub descriptor: SamplerDescriptor,
}
