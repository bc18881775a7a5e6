//! Image and vertex formats. Everything about one is read from its Vulkan name.

use std::fmt;

use ash::vk;
use half::f16;

use super::{Kind, Scalar};

/// The uncompressed formats of Vulkan 1.0.
const FORMATS: std::ops::RangeInclusive<i32> = 1..=vk::Format::D32_SFLOAT_S8_UINT.as_raw();

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encoding {
    Unorm,
    Snorm,
    Srgb,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Channel {
    name: char,
    bits: u32,
    encoding: Encoding,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Format {
    pub raw: vk::Format,
    channels: Vec<Channel>,
    /// The channels share one word, the first in its highest bits.
    packed: bool,
}

impl Format {
    /// Looks up a name such as `B8G8R8A8_UNORM`.
    pub fn parse(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase();
        let raw = FORMATS.map(vk::Format::from_raw).find(|format| format!("{format:?}") == name)?;
        let mut channels = Vec::new();
        let mut encoding = Encoding::Uint;
        for part in name.rsplit('_') {
            match part {
                "UNORM" => encoding = Encoding::Unorm,
                "SNORM" => encoding = Encoding::Snorm,
                "SRGB" => encoding = Encoding::Srgb,
                "UINT" | "USCALED" => encoding = Encoding::Uint,
                "SINT" | "SSCALED" => encoding = Encoding::Sint,
                "UFLOAT" => encoding = Encoding::Ufloat,
                "SFLOAT" => encoding = Encoding::Sfloat,
                "PACK8" | "PACK16" | "PACK32" => {}
                _ => {
                    let names = part.chars().filter(char::is_ascii_alphabetic);
                    let widths = part.split(char::is_alphabetic).filter_map(|bits| bits.parse().ok());
                    channels.splice(..0, names.zip(widths).map(|(name, bits)| Channel { name, bits, encoding }));
                }
            }
        }
        Some(Self { raw, channels, packed: name.contains("PACK") })
    }

    /// The colour format of a script that names none.
    pub fn default_color() -> Self {
        Self::parse("B8G8R8A8_UNORM").expect("a core format")
    }

    /// The format that holds `count` values of one scalar type.
    pub fn vector(scalar: Scalar, count: usize) -> Option<Self> {
        let channels: String = "RGBA".get(..count)?.chars().map(|name| format!("{name}{}", scalar.bits)).collect();
        let encoding = match scalar.kind {
            Kind::Uint => "UINT",
            Kind::Sint => "SINT",
            Kind::Float => "SFLOAT",
        };
        Self::parse(&format!("{channels}_{encoding}"))
    }

    /// The numbers that a script gives for one texel: one for each channel, or a single word if they are packed.
    pub fn scalars(&self) -> Vec<Scalar> {
        if self.packed {
            return vec![Scalar::new(Kind::Uint, 8 * self.texel_size() as u32)];
        }
        self.channels.iter().map(|channel| channel.scalar()).collect()
    }

    pub fn texel_size(&self) -> usize {
        self.channels.iter().map(|channel| channel.bits as usize).sum::<usize>() / 8
    }

    pub fn has_channel(&self, name: char) -> bool {
        self.channels.iter().any(|channel| channel.name == name)
    }

    /// Each aspect, with the size of one of its texels in a buffer copy.
    pub fn planes(&self) -> Vec<(vk::ImageAspectFlags, usize)> {
        let plane = |channel: &Channel| match channel.name {
            'D' => Some((vk::ImageAspectFlags::DEPTH, channel.bits.next_power_of_two() as usize / 8)),
            'S' => Some((vk::ImageAspectFlags::STENCIL, 1)),
            _ => None,
        };
        let planes: Vec<_> = self.channels.iter().filter_map(plane).collect();
        if planes.is_empty() { vec![(vk::ImageAspectFlags::COLOR, self.texel_size())] } else { planes }
    }

    pub fn aspects(&self) -> vk::ImageAspectFlags {
        self.planes().iter().fold(vk::ImageAspectFlags::empty(), |all, &(aspect, _)| all | aspect)
    }

    /// The red, green, blue and alpha of the texel at the start of `bytes`. sRGB values stay encoded unless
    /// `linearize` is set.
    pub fn rgba(&self, bytes: &[u8], linearize: bool) -> [f64; 4] {
        let mut rgba = [0.0, 0.0, 0.0, 1.0];
        let mut shared_scale = None;
        let mut start = 0;
        for channel in &self.channels {
            let offset = if self.packed { 8 * self.texel_size() as u32 - start - channel.bits } else { start };
            start += channel.bits;
            let field = &bytes[offset as usize / 8..(offset + channel.bits).div_ceil(8) as usize];
            let word = field.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            let bits = word >> (offset % 8) & u64::MAX >> (64 - channel.bits);
            match "RGBA".find(channel.name) {
                Some(i) => rgba[i] = shared_scale.map_or_else(|| channel.value(bits, linearize), |s| bits as f64 * s),
                None if channel.name == 'E' => shared_scale = Some((bits as f64 - 24.0).exp2()),
                None => {}
            }
        }
        rgba
    }

    /// Appends the red, green, blue and alpha of each texel, rounded to 8 bits.
    pub fn append_rgba8<'a>(&self, texels: impl Iterator<Item = &'a [u8]>, channels: &mut Vec<u8>) {
        use vk::Format as F;
        match self.raw {
            F::R8G8B8A8_UNORM | F::R8G8B8A8_SRGB => texels.for_each(|t| channels.extend([t[0], t[1], t[2], t[3]])),
            F::B8G8R8A8_UNORM | F::B8G8R8A8_SRGB => texels.for_each(|t| channels.extend([t[2], t[1], t[0], t[3]])),
            _ => channels.extend(texels.flat_map(|t| self.rgba(t, false)).map(|value| (value * 255.0).round() as u8)),
        }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.raw)
    }
}

impl Channel {
    fn scalar(self) -> Scalar {
        let kind = match self.encoding {
            Encoding::Unorm | Encoding::Srgb | Encoding::Uint | Encoding::Ufloat => Kind::Uint,
            Encoding::Snorm | Encoding::Sint => Kind::Sint,
            Encoding::Sfloat => Kind::Float,
        };
        Scalar::new(kind, self.bits)
    }

    fn value(self, bits: u64, linearize: bool) -> f64 {
        let stored = self.scalar().decode(bits).to_f64();
        let largest = |bits: u32| ((1u64 << bits) - 1) as f64;
        match self.encoding {
            Encoding::Srgb if linearize && self.name != 'A' => match stored / largest(self.bits) {
                dark @ ..=0.04045 => dark / 12.92,
                light => ((light + 0.055) / 1.055).powf(2.4),
            },
            Encoding::Unorm | Encoding::Srgb => stored / largest(self.bits),
            Encoding::Snorm => (stored / largest(self.bits - 1)).max(-1.0),
            Encoding::Ufloat => f16::from_bits((bits << (15 - self.bits)) as u16).to_f64(),
            Encoding::Uint | Encoding::Sint | Encoding::Sfloat => stored,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rgba(name: &str, texel: u32) -> [f64; 4] {
        Format::parse(name).unwrap().rgba(&texel.to_le_bytes(), true)
    }

    #[test]
    fn texels_decode_in_rgba_order() {
        assert_eq!(rgba("B8G8R8A8_UNORM", 0x3300_00ff), [0.0, 0.0, 1.0, 0.2]);
        assert_eq!(rgba("R5G6B5_UNORM_PACK16", 0xf800), [1.0, 0.0, 0.0, 1.0]);
        assert_eq!(rgba("A2B10G10R10_SINT_PACK32", 0x4000_0bff), [-1.0, 2.0, 0.0, 1.0]);
        assert_eq!(rgba("R8G8_SNORM", 0x7f80), [-1.0, 1.0, 0.0, 1.0]);
        assert_eq!(rgba("B10G11R11_UFLOAT_PACK32", 0x8000_03c0), [1.0, 0.0, 2.0, 1.0]);
        assert_eq!(rgba("E5B9G9R9_UFLOAT_PACK32", 16 << 27 | 256), [1.0, 0.0, 0.0, 1.0]);
        assert!((rgba("R8_SRGB", 188)[0] - 0.5).abs() < 0.005);
    }

    #[test]
    fn depth_and_stencil_are_separate_planes() {
        let planes = Format::parse("D24_UNORM_S8_UINT").unwrap().planes();
        assert_eq!(planes, [(vk::ImageAspectFlags::DEPTH, 4), (vk::ImageAspectFlags::STENCIL, 1)]);
    }
}
