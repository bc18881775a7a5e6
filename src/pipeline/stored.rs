//! An image of the device, and the copies in and out of it.

use std::sync::Arc;

use bytemuck::Pod;
use image::{DynamicImage, ImageBuffer, Pixel};
use softlane_device::texel::{Aspect, Filter, Format, ImageLayout, Swizzle, TransferKind, ViewInfo, ViewKind};
use softlane_device::{Image, ImagePart, ImageView, Memory, Recorder, Span};
use softlane_shader::Layout;

use super::error::{Result, invalid};
use super::formats;

pub struct StoredImage {
    image: Image,
    memory: Arc<Memory>,
    pub view: Arc<ImageView>,
}

impl StoredImage {
    /// An image of zeros.
    pub fn new(layout: ImageLayout, kind: ViewKind) -> Result<Self> {
        let image = Image::new(layout)?;
        let memory = Memory::new(image.size())?;
        image.bind(&memory, 0)?;
        let ImageLayout { format, levels, layers, .. } = layout;
        let aspect = format.aspects().each().next().unwrap_or(Aspect::Color);
        let info = ViewInfo { kind, format, aspect, swizzle: Swizzle::IDENTITY, levels: 0..levels, layers: 0..layers };
        Ok(Self { view: ImageView::new(&image, info)?, image, memory })
    }

    pub fn layout(&self) -> ImageLayout {
        *self.image.layout()
    }

    /// A new image like its first level, in another format.
    pub fn like(&self, format: Format) -> Result<Self> {
        Self::new(ImageLayout { format, levels: 1, ..self.layout() }, self.view.info().kind)
    }

    /// The rows of the first level, slice by slice. With `flip`, each slice goes from its last row to its first.
    fn rows(&self, flip: bool) -> Result<impl Iterator<Item = Span<'_>>> {
        let level = self.image.level(Aspect::Color, 0)?;
        let [width, height, _] = level.extent;
        Ok((0..level.slices * height).map(move |row| {
            let y = if flip { height - 1 - row % height } else { row % height };
            let offset = level.texel_offset([0, y, row / height], 0);
            self.memory.span().clamped(offset as usize, (width * level.format.bytes()) as usize)
        }))
    }

    /// Fills the first level from texels without gaps.
    pub fn write(&self, bytes: &[u8], flip: bool) -> Result<()> {
        let mut rows = self.rows(flip)?.enumerate();
        Ok(rows.try_for_each(|(index, row)| row.write(0, &bytes[index * row.len()..][..row.len()]))?)
    }

    /// The first level, without gaps.
    pub fn read<T: Pod>(&self, flip: bool) -> Result<Vec<T>> {
        let ImageLayout { format, extent, layers, .. } = self.layout();
        let size = extent.into_iter().chain([layers, format.bytes()]).map(|n| n as usize).product::<usize>();
        let mut texels = bytemuck::zeroed_vec(size / size_of::<T>());
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut texels);
        for (index, row) in self.rows(flip)?.enumerate() {
            row.read_into(0, &mut bytes[index * row.len()..][..row.len()])?;
        }
        Ok(texels)
    }

    /// The texels as nested arrays: the slices if there are several, the rows, the columns and the channels.
    pub fn texel_layout(&self) -> Arc<Layout> {
        let ImageLayout { format, extent: [width, height, depth], layers, .. } = self.layout();
        let lengths = [depth * layers, height, width].map(Some);
        formats::layout(format, &lengths[usize::from(depth * layers == 1)..])
    }

    /// The first level, with its slices in a column. `None` if the `image` crate has no type for its format.
    pub fn picture(&self, flip: bool) -> Option<Result<DynamicImage>> {
        Some(match self.layout().format {
            Format::R8_UNORM | Format::R8_UINT => self.pixels(flip).map(DynamicImage::ImageLuma8),
            Format::R16_UNORM | Format::R16_UINT => self.pixels(flip).map(DynamicImage::ImageLuma16),
            Format::R8G8B8A8_UNORM | Format::R8G8B8A8_SRGB | Format::R8G8B8A8_UINT => {
                self.pixels(flip).map(DynamicImage::ImageRgba8)
            }
            Format::R16G16B16A16_UNORM | Format::R16G16B16A16_UINT => self.pixels(flip).map(DynamicImage::ImageRgba16),
            Format::R32G32B32A32_SFLOAT => self.pixels(flip).map(DynamicImage::ImageRgba32F),
            _ => return None,
        })
    }

    fn pixels<P: Pixel<Subpixel: Pod>>(&self, flip: bool) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
        let ImageLayout { extent: [width, height, depth], layers, .. } = self.layout();
        let pixels = ImageBuffer::from_raw(width, height * depth * layers, self.read(flip)?);
        pixels.ok_or_else(|| invalid!("the picture is too large"))
    }

    /// Records a blit of a whole level over one of `target`.
    pub fn blit(&self, recorder: &mut Recorder, level: u32, target: &Self, target_level: u32) -> Result<()> {
        let ((source, from), (target, to)) = (self.whole(level)?, target.whole(target_level)?);
        let filter = if from == to { Filter::Nearest } else { Filter::Linear };
        Ok(recorder.transfer(TransferKind::Blit(filter), source, from, target, to)?)
    }

    /// A level, and its opposite corners.
    fn whole(&self, level: u32) -> Result<(ImagePart<'_>, [[i32; 3]; 2])> {
        let layout = self.image.level(Aspect::Color, level)?;
        let end = [layout.extent[0], layout.extent[1], layout.slices].map(|length| length as i32);
        Ok((ImagePart { image: &self.image, aspect: Aspect::Color, level }, [[0; 3], end]))
    }
}
