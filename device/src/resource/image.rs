use std::sync::Arc;

use softlane_rasterizer::{MAX_SIZE, Surface};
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
        ensure!(!extent.contains(&0) && layers > 0 && (1..=64).contains(&samples), "an image has no texels");
        // The sampler finds texels with floats, which are exact only so far.
        if extent.into_iter().chain([layers]).any(|length| length > MAX_SIZE) {
            return Err(Error::unsupported(format!("an image with over {MAX_SIZE} layers or texels a side")));
        }
        ensure!((1..=MAX_LEVELS).contains(&(levels as usize)), "an image cannot have {levels} levels");
        let texels: u64 = extent.into_iter().chain([layers]).map(u64::from).product();
        // The first test keeps the sums of the second from overflowing.
        let size = if texels > MAX_IMAGE_BYTES { texels } else { layout.size() };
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
        let ViewInfo { kind, format, aspect, levels, layers, .. } = &info;
        let stored = if format.is_ycbcr() { format.aspects().each().next().unwrap_or(*aspect) } else { *aspect };
        ensure!(!levels.is_empty() && levels.end <= image.layout.levels, "the image lacks the levels {levels:?}");
        // A 3D image has the fewest slices in its last level.
        let slices = image.level(stored, levels.end - 1)?.slices;
        ensure!(!layers.is_empty() && layers.end <= slices, "the image lacks the layers {layers:?}");
        let ([width, height, _], blocks) = (image.layout.extent, image.layout.format.stored_extent(stored));
        let is_square = width == height && !format.is_ycbcr() && (format.is_compressed() || blocks[0] == blocks[1]);
        let has_shape = match kind {
            ViewKind::D3 => layers.start == 0,
            ViewKind::Cube | ViewKind::CubeArray => is_square && layers.len() >= 6,
            _ => true,
        };
        ensure!(has_shape, "the layers {layers:?} of a {width}x{height} image make no {kind:?} view");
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

#[cfg(test)]
mod tests {
    use softlane_texel::{Filter, Format, Swizzle, TransferKind};

    use super::*;
    use crate::{ImagePart, Recorder};

    const FORMAT: Format = Format::R8G8B8A8_UNORM;

    fn image(extent: [u32; 3], levels: u32, layers: u32) -> Result<Image> {
        let image = Image::new(ImageLayout { format: FORMAT, extent, levels, layers, samples: 1 })?;
        image.bind(&Memory::new(image.size())?, 0).map(|()| image)
    }

    #[test]
    fn a_view_cannot_show_more_than_its_image_has() {
        let fits = |extent, levels, count, kind, layers| {
            let (aspect, swizzle) = (Aspect::Color, Swizzle::IDENTITY);
            let info = ViewInfo { kind, format: FORMAT, aspect, swizzle, levels: 0..levels, layers };
            ImageView::new(&image(extent, levels, count).unwrap(), info).is_ok()
        };
        assert!(fits([8, 8, 1], 2, 6, ViewKind::Cube, 0..6) && fits([8, 8, 8], 1, 1, ViewKind::D2, 7..8));
        assert!(!fits([8, 8, 1], 1, 6, ViewKind::Cube, 1..6));
        assert!(!fits([8, 1, 1], 1, 6, ViewKind::CubeArray, 0..6));
        assert!(!fits([8, 8, 8], 1, 1, ViewKind::D3, 7..8));
        assert!(!fits([8, 8, 8], 2, 1, ViewKind::D2, 7..8));
        assert!(image([MAX_SIZE + 1, 1, 1], 1, 1).is_err() && image([1; 3], 1, MAX_SIZE + 1).is_err());
    }

    #[test]
    fn a_resolve_cannot_read_more_samples_than_its_image_has() {
        let (image, corners) = (image([4, 4, 1], 1, 1).unwrap(), [[0; 3], [4, 4, 1]]);
        let part = ImagePart { image: &image, aspect: Aspect::Color, level: 0 };
        let record = |kind| Recorder::default().transfer(kind, part, corners, part, corners);
        assert!(record(TransferKind::Blit(Filter::Linear)).is_ok());
        assert!(record(TransferKind::Resolve { samples: 4 }).is_err());
    }
}
