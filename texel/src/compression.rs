//! Block-compressed formats. Blocks are decoded when they are written, so sampling costs what it does for any image.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use texture2ddecoder::{decode_etc2_a8_block, decode_etc2_rgb_block, decode_etc2_rgba1_block, decode_etc2_rgba8_block};

use crate::layout::Plane;
use crate::{Aspect, ImageLayout, Numeric, astc};

/// The decoded texels of one block, row after row. The largest is 12 by 12 texels of one word.
type Texels = [u32; 144];

/// Magenta, for an illegal ASTC block.
const ERROR_COLOR: u32 = 0xffff_00ff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    Bc1Opaque,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6,
    Bc6Signed,
    Bc7,
    Etc2Opaque,
    Etc2Cutout,
    Etc2,
    EacR,
    EacRg,
    /// With a block's width and height.
    Astc(u32, u32),
}

impl Scheme {
    pub const fn block_bytes(self) -> u32 {
        match self {
            Self::Bc1Opaque | Self::Bc1 | Self::Bc4 | Self::Etc2Opaque | Self::Etc2Cutout | Self::EacR => 8,
            _ => 16,
        }
    }

    pub fn block_extent(self) -> [u32; 3] {
        if let Self::Astc(width, height) = self { [width, height, 1] } else { [4, 4, 1] }
    }

    /// The decoded format has an alpha channel that means nothing.
    pub fn is_opaque(self) -> bool {
        matches!(self, Self::Bc1Opaque | Self::Bc6 | Self::Bc6Signed | Self::Etc2Opaque)
    }

    fn decode(self, block: &[u8], snorm: bool, texels: &mut Texels) {
        match self {
            Self::Bc1Opaque | Self::Bc1 => bcdec_rs::bc1(block, cast_slice_mut(texels), 16),
            Self::Bc2 => bcdec_rs::bc2(block, cast_slice_mut(texels), 16),
            Self::Bc3 => bcdec_rs::bc3(block, cast_slice_mut(texels), 16),
            Self::Bc4 => bcdec_rs::bc4(block, cast_slice_mut(texels), 4, snorm),
            Self::Bc5 => bcdec_rs::bc5(block, cast_slice_mut(texels), 8, snorm),
            Self::Bc6 | Self::Bc6Signed => {
                let mut colors = [[0; 3]; 16];
                bcdec_rs::bc6h_half(block, colors.as_flattened_mut(), 12, self == Self::Bc6Signed);
                for (texel, color) in cast_slice_mut::<_, [u16; 4]>(texels).iter_mut().zip(colors) {
                    texel[..3].copy_from_slice(&color);
                }
            }
            Self::Bc7 => bcdec_rs::bc7(block, cast_slice_mut(texels), 16),
            Self::Etc2Opaque => decode_etc2(decode_etc2_rgb_block, block, texels),
            Self::Etc2 => decode_etc2(decode_etc2_rgba8_block, block, texels),
            Self::Etc2Cutout => {
                decode_etc2(decode_etc2_rgba1_block, block, texels);
                // The library keeps the colour of a transparent texel, which the specification makes black.
                texels[..16].iter_mut().filter(|texel| **texel >> 24 == 0).for_each(|texel| *texel = 0);
            }
            Self::EacR | Self::EacRg => {
                let (channels, values) = (block.len() / 8, cast_slice_mut::<_, u16>(texels));
                for (channel, half) in block.as_chunks().0.iter().enumerate() {
                    let places = values[channel..].iter_mut().step_by(channels);
                    places.zip(decode_eac(*half, snorm)).for_each(|(place, value)| *place = value);
                }
            }
            Self::Astc(width, height) => {
                let block = block.try_into().expect("an ASTC block has 16 bytes");
                let texels = &mut texels[..(width * height) as usize];
                if astc::is_legal(u128::from_le_bytes(block), width, height) {
                    texture2ddecoder::decode_astc_block(&block, width as usize, height as usize, texels);
                    put_red_first(texels);
                } else {
                    texels.fill(ERROR_COLOR);
                }
            }
        }
    }
}

fn decode_etc2(decode: fn(&[u8], &mut [u32]), block: &[u8], texels: &mut Texels) {
    decode(block, texels);
    put_red_first(&mut texels[..16]);
}

/// The library's texels have blue first.
fn put_red_first(texels: &mut [u32]) {
    texels.iter_mut().for_each(|texel| *texel = texel.swap_bytes().rotate_right(8));
}

/// One 11-bit channel, widened to 16 bits. The library keeps only eight, so it is asked for the modifiers alone,
/// which are those of an alpha block.
fn decode_eac(mut block: [u8; 8], signed: bool) -> [u16; 16] {
    let base = if signed { 8 * i32::from(block[0] as i8).max(-127) } else { 8 * i32::from(block[0]) + 4 };
    let multiplier = (8 * i32::from(block[1] >> 4)).max(1);
    [block[0], block[1]] = [128, 0x10 | block[1] & 0xf];
    let mut alphas = [0; 16];
    decode_etc2_a8_block(&block, &mut alphas);
    alphas.map(|texel| {
        let value = base + multiplier * ((texel >> 24) as i32 - 128);
        let (size, unsigned) = (value.abs().min(1023), value.clamp(0, 2047));
        (if signed { value.signum() * (size << 5 | size >> 5) } else { unsigned << 5 | unsigned >> 6 }) as u16
    })
}

impl ImageLayout {
    /// Decodes the blocks `columns` of one row of blocks, after they have been written. Rows are independent.
    ///
    /// # Safety
    /// `memory` is the image's, the blocks are within the level, and nothing else is using them or their texels.
    ///
    /// # Panics
    /// If the image is not compressed.
    pub unsafe fn decompress(&self, memory: *mut u8, level: u32, columns: Range<u32>, row: u32, slice: u32) {
        let (scheme, _) = self.format.compression().expect("the image is compressed");
        let (blocks, decoded) = (self.level(Aspect::Color, level), self.plane_level(Plane::Decoded, level));
        let ([width, height, _], bytes) = (scheme.block_extent(), decoded.format.bytes() as usize);
        let mut texels = [0; _];
        for column in columns {
            let start = blocks.texel_offset([column, row, slice], 0) as usize;
            // SAFETY: the block is within the image.
            let block = unsafe { std::slice::from_raw_parts(memory.add(start), scheme.block_bytes() as usize) };
            scheme.decode(block, self.format.numeric() == Numeric::Snorm, &mut texels);

            let (left, top) = (column * width, row * height);
            let length = width.min(decoded.extent[0] - left) as usize * bytes;
            let lines = cast_slice::<_, u8>(&texels).chunks(width as usize * bytes);
            for (y, line) in (top..decoded.extent[1].min(top + height)).zip(lines) {
                let start = decoded.texel_offset([left, y, slice], 0) as usize;
                // SAFETY: the line is cut to the level's extent.
                unsafe { memory.add(start).copy_from_nonoverlapping(line.as_ptr(), length) };
            }
        }
    }
}
