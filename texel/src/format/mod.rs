//! What a texel's bits mean, and what each format can be used for.

mod name;
mod table;
mod ycbcr;

use softlane_ir::Type;

use crate::compression::Scheme;
pub use table::Format;
pub(crate) use ycbcr::{Part, Ycbcr};

/// How a channel's bits stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    /// Like `Unorm`, with the sRGB curve on all channels but alpha.
    Srgb,
}

/// Where a channel lies in a texel, read as one little-endian number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub shift: u32,
    pub bits: u32,
}

/// One plane of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    Color,
    Depth,
    Stencil,
    Plane0,
    Plane1,
    Plane2,
}

bitflags::bitflags! {
    /// A set of aspects, with the values of `VkImageAspectFlags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Aspects: u32 {
        const COLOR = 1;
        const DEPTH = 2;
        const STENCIL = 4;
        const PLANE_0 = 0x10;
        const PLANE_1 = 0x20;
        const PLANE_2 = 0x40;
    }

    /// What a format can be used for, with the values of `VkFormatFeatureFlags`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Features: u32 {
        const SAMPLED_IMAGE = 0x1;
        const STORAGE_IMAGE = 0x2;
        const STORAGE_IMAGE_ATOMIC = 0x4;
        const UNIFORM_TEXEL_BUFFER = 0x8;
        const STORAGE_TEXEL_BUFFER = 0x10;
        const STORAGE_TEXEL_BUFFER_ATOMIC = 0x20;
        const VERTEX_BUFFER = 0x40;
        const COLOR_ATTACHMENT = 0x80;
        const COLOR_ATTACHMENT_BLEND = 0x100;
        const DEPTH_STENCIL_ATTACHMENT = 0x200;
        const BLIT_SRC = 0x400;
        const BLIT_DST = 0x800;
        const SAMPLED_IMAGE_FILTER_LINEAR = 0x1000;
        const TRANSFER_SRC = 0x4000;
        const TRANSFER_DST = 0x8000;
        const SAMPLED_IMAGE_FILTER_MINMAX = 0x1_0000;
        const MIDPOINT_CHROMA_SAMPLES = 0x2_0000;
        const YCBCR_LINEAR_FILTER = 0x4_0000;
        const YCBCR_SEPARATE_FILTER = 0x8_0000;
        const COSITED_CHROMA_SAMPLES = 0x80_0000;
    }
}

impl From<Aspect> for Aspects {
    fn from(aspect: Aspect) -> Self {
        match aspect {
            Aspect::Color => Self::COLOR,
            Aspect::Depth => Self::DEPTH,
            Aspect::Stencil => Self::STENCIL,
            Aspect::Plane0 => Self::PLANE_0,
            Aspect::Plane1 => Self::PLANE_1,
            Aspect::Plane2 => Self::PLANE_2,
        }
    }
}

impl Aspect {
    /// Whether it is one of the planes of a Y'CbCr format.
    pub fn is_color_plane(self) -> bool {
        matches!(self, Self::Plane0 | Self::Plane1 | Self::Plane2)
    }
}

impl Aspects {
    /// The members, in the order of an image's planes.
    pub fn each(self) -> impl Iterator<Item = Aspect> {
        use Aspect::*;
        [Color, Depth, Stencil, Plane0, Plane1, Plane2].into_iter().filter(move |&aspect| self.contains(aspect.into()))
    }
}

#[derive(Clone, Copy)]
struct Description {
    bytes: u32,
    numeric: Numeric,
    aspects: Aspects,
    channels: [Option<Channel>; 4],
    /// With the format that blocks are decoded to, whose numeric type and channels are the ones above.
    compression: Option<(Scheme, Format)>,
    ycbcr: Option<Ycbcr>,
}

impl Format {
    /// The `VkFormat` value.
    pub const fn raw(self) -> u32 {
        self as u32
    }

    /// The size of a texel, or of a compressed block. A format with several aspects is never stored as such:
    /// ask its [`Self::plane`]s.
    pub const fn bytes(self) -> u32 {
        self.description().bytes
    }

    /// How many 32-bit words hold a texel.
    pub const fn words(self) -> usize {
        self.bytes().div_ceil(4) as usize
    }

    pub const fn numeric(self) -> Numeric {
        self.description().numeric
    }

    /// Red, green, blue and alpha. Depth or stencil is red.
    pub const fn channels(self) -> [Option<Channel>; 4] {
        self.description().channels
    }

    pub const fn aspects(self) -> Aspects {
        self.description().aspects
    }

    /// Whether shaders see the channels as integers, not as floats.
    pub const fn is_integer(self) -> bool {
        matches!(self.numeric(), Numeric::Uint | Numeric::Sint)
    }

    /// Whether the channels are stored as floats.
    pub const fn is_float(self) -> bool {
        matches!(self.numeric(), Numeric::Ufloat | Numeric::Sfloat)
    }

    /// The type of a decoded channel.
    pub const fn channel_type(self) -> Type {
        if self.is_integer() { Type::I32 } else { Type::F32 }
    }

    pub const fn is_compressed(self) -> bool {
        self.compression().is_some()
    }

    /// Whether a sampler needs a [`crate::Conversion`] to read it.
    pub const fn is_ycbcr(self) -> bool {
        self.ycbcr().is_some()
    }

    pub(crate) const fn ycbcr(self) -> Option<&'static Ycbcr> {
        self.description().ycbcr.as_ref()
    }

    /// The texels that are copied as one: a compressed block, or a pair that shares its chroma.
    pub fn block_extent(self) -> [u32; 3] {
        self.stored_extent(Aspect::Color)
    }

    /// The texels of the image that one stored texel of an aspect covers.
    pub fn stored_extent(self, aspect: Aspect) -> [u32; 3] {
        match self.ycbcr().and_then(|ycbcr| Some(ycbcr.scale(ycbcr.stored(aspect)?))) {
            Some([x, y]) => [x, y, 1],
            None => self.compression().map_or([1; 3], |(scheme, _)| scheme.block_extent()),
        }
    }

    pub(crate) const fn compression(self) -> Option<(Scheme, Format)> {
        self.description().compression
    }

    /// Whether a view of this format can show the `aspect` of an image of `format`. A compressed image is decoded in
    /// one way, so its views may differ in the sRGB curve but not in signedness.
    pub fn can_view(self, format: Format, aspect: Aspect) -> bool {
        if self.is_ycbcr() {
            return self == format && aspect == Aspect::Color;
        }
        let meaning = |format: Format| Some((format.compression()?.0, format.numeric() == Numeric::Snorm));
        let shown = if aspect.is_color_plane() { Aspect::Color } else { aspect };
        self.plane(shown).zip(format.plane(aspect)).is_some_and(|(view, image)| view.bytes() == image.bytes())
            && (!self.is_compressed() || meaning(self) == meaning(format))
    }

    /// The single-aspect format in which `aspect` is stored, if this format has it. A compressed block is stored as
    /// one texel of integers.
    pub fn plane(self, aspect: Aspect) -> Option<Format> {
        if let Some(ycbcr) = self.ycbcr() {
            return ycbcr.stored(aspect).map(|part| part.format);
        }
        self.aspects().contains(aspect.into()).then_some(match (aspect, self) {
            (Aspect::Stencil, _) => Self::S8_UINT,
            (_, Self::D16_UNORM_S8_UINT) => Self::D16_UNORM,
            (_, Self::D24_UNORM_S8_UINT) => Self::X8_D24_UNORM_PACK32,
            (_, Self::D32_SFLOAT_S8_UINT) => Self::D32_SFLOAT,
            _ if self.is_compressed() && self.bytes() == 8 => Self::R32G32_UINT,
            _ if self.is_compressed() => Self::R32G32B32A32_UINT,
            _ => self,
        })
    }

    /// The bits of each word of a texel that hold the channels of `mask` (bit 0 is red, bit 3 alpha).
    pub fn channel_bits(self, mask: u32) -> [u32; 4] {
        let mut words = [0; 4];
        for (index, channel) in self.channels().into_iter().enumerate() {
            if let Some(Channel { shift, bits }) = channel.filter(|_| mask >> index & 1 != 0) {
                words[shift as usize / 32] |= u32::MAX >> (32 - bits) << (shift % 32);
            }
        }
        words
    }

    /// What images of this format support.
    pub fn image_features(self) -> Features {
        let basic = Features::SAMPLED_IMAGE | Features::TRANSFER_SRC | Features::TRANSFER_DST;
        if self.is_ycbcr() {
            let filters =
                Features::SAMPLED_IMAGE_FILTER_LINEAR | Features::YCBCR_LINEAR_FILTER | Features::YCBCR_SEPARATE_FILTER;
            return basic | filters | Features::MIDPOINT_CHROMA_SAMPLES | Features::COSITED_CHROMA_SAMPLES;
        }
        let readable = basic | Features::BLIT_SRC | Features::SAMPLED_IMAGE_FILTER_MINMAX;
        if self.has_64_bit_channels() || matches!(self.numeric(), Numeric::Uscaled | Numeric::Sscaled) {
            return Features::empty();
        }
        if self.is_compressed() {
            return readable | Features::SAMPLED_IMAGE_FILTER_LINEAR;
        }
        let color = self.aspects() == Aspects::COLOR;
        // Tiles hold whole words or parts of one, and a shared exponent cannot be written channel by channel.
        let renderable = color && self.bytes().is_power_of_two() && self != Self::E5B9G9R9_UFLOAT_PACK32;
        let mut features = readable | Features::BLIT_DST;
        features.set(Features::SAMPLED_IMAGE_FILTER_LINEAR, !self.is_integer());
        features.set(Features::STORAGE_IMAGE, self.is_storable());
        features.set(Features::STORAGE_IMAGE_ATOMIC, self.is_atomic());
        features.set(Features::COLOR_ATTACHMENT, renderable);
        features.set(Features::COLOR_ATTACHMENT_BLEND, renderable && !self.is_integer());
        features.set(Features::DEPTH_STENCIL_ATTACHMENT, !color);
        features
    }

    /// What buffers of this format support.
    pub fn buffer_features(self) -> Features {
        if self.is_compressed() || self.is_ycbcr() || self.aspects() != Aspects::COLOR {
            return Features::empty();
        }
        if self.has_64_bit_channels() {
            return Features::VERTEX_BUFFER;
        }
        let mut features = Features::UNIFORM_TEXEL_BUFFER;
        // Clients disagree on whether the curve applies to attributes.
        features.set(Features::VERTEX_BUFFER, self.numeric() != Numeric::Srgb);
        features.set(Features::STORAGE_TEXEL_BUFFER, self.is_storable());
        features.set(Features::STORAGE_TEXEL_BUFFER_ATOMIC, self.is_atomic());
        features
    }

    /// A shader takes such channels as they are, and only from vertex buffers.
    pub fn has_64_bit_channels(self) -> bool {
        self.channels()[0].is_some_and(|red| red.bits == 64)
    }

    fn is_storable(self) -> bool {
        self.aspects() == Aspects::COLOR
            && self.bytes().is_power_of_two()
            && !matches!(self.numeric(), Numeric::Uscaled | Numeric::Sscaled | Numeric::Srgb)
    }

    fn is_atomic(self) -> bool {
        matches!(self, Self::R32_UINT | Self::R32_SINT | Self::R32_SFLOAT)
    }
}
