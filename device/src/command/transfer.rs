//! Copies and clears become moves of blocks of bytes. Blits and resolves get a kernel.

use std::ops::Range;
use std::sync::Arc;

use softlane_texel::{Aspect, ImageLayout, Swizzle, Transfer, TransferKind, ViewInfo, ViewKind, encode_clear};

use super::{Command, Recorder};
use crate::error::ensure;
use crate::{Error, Image, ImageView, MemoryRange, Result, Span};

/// Rows of bytes, in slices.
pub(crate) struct Rows {
    memory: MemoryRange,
    /// From row to row, and from slice to slice.
    pitches: [usize; 2],
}

/// Writes `size[2]` slices of `size[1]` rows of `size[0]` bytes, from other rows or from a repeated pattern.
pub(crate) struct Block<Source> {
    pub source: Source,
    pub target: Rows,
    pub size: [usize; 3],
}

pub(crate) struct Blit {
    pub transfer: Transfer,
    _views: [Arc<ImageView>; 2],
}

/// Decodes a box of a compressed image's blocks, which a copy has just written.
pub(crate) struct Decompress {
    pub layout: ImageLayout,
    pub memory: MemoryRange,
    pub level: u32,
    pub origin: [u32; 3],
    pub extent: [u32; 3],
}

/// One plane of one level. In its coordinates, the third is the array layer or the depth.
#[derive(Clone, Copy)]
pub struct ImagePart<'a> {
    pub image: &'a Image,
    pub aspect: Aspect,
    pub level: u32,
}

/// Texels in a buffer.
pub struct BufferRows {
    pub memory: MemoryRange,
    /// In texels and rows. Zero means those of the region that is copied.
    pub row_length: u32,
    pub image_height: u32,
}

impl Rows {
    fn flat(memory: MemoryRange) -> Self {
        Self { memory, pitches: [0; 2] }
    }

    fn check(&self, [bytes, rows, slices]: [usize; 3]) -> Result<()> {
        let last =
            (rows - 1).saturating_mul(self.pitches[0]).saturating_add((slices - 1).saturating_mul(self.pitches[1]));
        self.memory.span().slice(last, bytes).map(drop)
    }

    /// The bytes from a position on.
    pub fn at(&self, [byte, row, slice]: [usize; 3]) -> Span<'_> {
        self.memory.span().clamped(byte + row * self.pitches[0] + slice * self.pitches[1], usize::MAX)
    }
}

impl ImagePart<'_> {
    /// A position or a size in what the image stores: texels, or compressed blocks.
    fn stored(self, texels: [u32; 3]) -> [u32; 3] {
        let block = self.image.layout().format.block_extent();
        std::array::from_fn(|axis| texels[axis].div_ceil(block[axis]))
    }

    /// A box of [`Self::stored`] texels and its size as a block, in which each sample is a slice.
    fn rows(self, origin: [u32; 3], extent: [u32; 3]) -> Result<(Rows, [usize; 3])> {
        let level = self.image.level(self.aspect, self.level)?;
        let limits = [level.extent[0], level.extent[1], level.slices];
        let inside = (0..3).all(|axis| origin[axis].checked_add(extent[axis]).is_some_and(|end| end <= limits[axis]));
        ensure!(inside, "{extent:?} texels at {origin:?} are not inside a level of {limits:?}");
        let memory = self.image.starting_at(level.texel_offset(origin, 0))?;
        let size = [extent[0] * level.format.bytes(), extent[1], extent[2] * self.image.layout().samples];
        Ok((
            Rows { memory, pitches: [level.row_pitch as usize, level.sample_pitch as usize] },
            size.map(|n| n as usize),
        ))
    }

    fn view(self) -> Result<Arc<ImageView>> {
        let (Self { image, aspect, level }, layout) = (self, self.image.layout());
        let kind = if layout.extent[2] > 1 { ViewKind::D3 } else { ViewKind::D2Array };
        let (levels, layers) = (level..level.saturating_add(1), 0..layout.layers);
        ImageView::new(
            image,
            ViewInfo { kind, format: layout.format, aspect, swizzle: Swizzle::IDENTITY, levels, layers },
        )
    }
}

impl BufferRows {
    fn rows(self, image: ImagePart, extent: [u32; 3], size: [usize; 3]) -> Rows {
        let [row_length, image_height, _] = image.stored([self.row_length, self.image_height, 0]);
        let or = |given: u32, tight: u32| if given == 0 { tight } else { given } as usize;
        let row = or(row_length, extent[0]) * size[0].checked_div(extent[0] as usize).unwrap_or(0);
        Rows { memory: self.memory, pitches: [row, row.saturating_mul(or(image_height, extent[1]))] }
    }
}

impl Recorder {
    fn copy(&mut self, source: Rows, target: Rows, mut size: [usize; 3]) -> Result<()> {
        if !size.contains(&0) {
            source.check(size)?;
            target.check(size)?;
            if source.pitches[0] == size[0] && target.pitches[0] == size[0] {
                size = [size[0] * size[1], 1, size[2]];
            }
            self.push(Command::Copy(Box::new(Block { source, target, size })));
        }
        Ok(())
    }

    fn decompress(&mut self, part: ImagePart, origin: [u32; 3], extent: [u32; 3]) -> Result<()> {
        let (layout, level) = (*part.image.layout(), part.level);
        if layout.format.is_compressed() && !extent.contains(&0) {
            let memory = part.image.starting_at(0)?;
            self.push(Command::Decompress(Box::new(Decompress { layout, memory, level, origin, extent })));
        }
        Ok(())
    }

    fn fill(&mut self, pattern: &[u8], target: Rows, size: [usize; 3]) -> Result<()> {
        if !size.contains(&0) {
            target.check(size)?;
            self.push(Command::Fill(Box::new(Block { source: pattern.into(), target, size })));
        }
        Ok(())
    }

    pub fn copy_buffer(&mut self, source: MemoryRange, target: MemoryRange, bytes: usize) -> Result<()> {
        self.copy(Rows::flat(source), Rows::flat(target), [bytes, 1, 1])
    }

    /// Fills as many whole words as the target has.
    pub fn fill_buffer(&mut self, target: MemoryRange, word: u32) -> Result<()> {
        let bytes = target.span().len() / 4 * 4;
        self.fill(&word.to_ne_bytes(), Rows::flat(target), [bytes, 1, 1])
    }

    pub fn update_buffer(&mut self, target: MemoryRange, bytes: &[u8]) -> Result<()> {
        self.fill(bytes, Rows::flat(target), [bytes.len(), 1, 1])
    }

    pub fn copy_buffer_to_image(
        &mut self,
        source: BufferRows,
        target: ImagePart,
        origin: [u32; 3],
        extent: [u32; 3],
    ) -> Result<()> {
        let (origin, extent) = (target.stored(origin), target.stored(extent));
        let (rows, size) = target.rows(origin, extent)?;
        self.copy(source.rows(target, extent, size), rows, size)?;
        self.decompress(target, origin, extent)
    }

    pub fn copy_image_to_buffer(
        &mut self,
        target: BufferRows,
        source: ImagePart,
        origin: [u32; 3],
        extent: [u32; 3],
    ) -> Result<()> {
        let extent = source.stored(extent);
        let (rows, size) = source.rows(source.stored(origin), extent)?;
        self.copy(rows, target.rows(source, extent, size), size)
    }

    pub fn copy_image(
        &mut self,
        source: ImagePart,
        from: [u32; 3],
        target: ImagePart,
        to: [u32; 3],
        extent: [u32; 3],
    ) -> Result<()> {
        let (from, to, extent) = (source.stored(from), target.stored(to), source.stored(extent));
        let ((source, size), (rows, target_size)) = (source.rows(from, extent)?, target.rows(to, extent)?);
        ensure!(size == target_size, "the images of a copy differ in texel size or in samples");
        self.copy(source, rows, size)?;
        self.decompress(target, to, extent)
    }

    /// Clears some array layers, or all of a 3D level. `value` is the bits of a colour, or of a depth or stencil first.
    pub fn clear_image(&mut self, target: ImagePart, layers: Range<u32>, value: [u32; 4]) -> Result<()> {
        let level = target.image.level(target.aspect, target.level)?;
        let [width, height, depth] = level.extent;
        let (rows, size) =
            target.rows([0, 0, layers.start], [width, height, depth.saturating_mul(layers.len() as u32)])?;
        self.fill(&encode_clear(level.format, value)[..level.format.bytes() as usize], rows, size)
    }

    /// Blits or resolves. Each region is given by two opposite corners, whose order mirrors the picture.
    pub fn transfer(
        &mut self,
        kind: TransferKind,
        source: ImagePart,
        from: [[i32; 3]; 2],
        target: ImagePart,
        to: [[i32; 3]; 2],
    ) -> Result<()> {
        let views @ [source, target] = &[source.view()?, target.view()?];
        if source.view.state.format.is_integer() != target.view.state.format.is_integer() {
            return Err(Error::unsupported("a blit between integers and floats"));
        }
        if let TransferKind::Resolve { samples } = kind {
            ensure!(
                samples == source.samples(),
                "a resolve of {samples} samples reads an image with {}",
                source.samples()
            );
        }
        let transfer = Transfer::new(kind, &source.view, from, &target.view, to);
        self.push(Command::Blit(Box::new(Blit { transfer, _views: views.clone() })));
        Ok(())
    }
}
