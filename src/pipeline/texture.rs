//! Pictures for shaders to sample, and how they are sampled.

use std::sync::Arc;

use image::DynamicImage;
use softlane_device::Sampler;
use softlane_device::texel::{AddressMode, CompareOp, Filter, MAX_LEVELS, SamplerDescriptor, SamplerState};

/// A picture for [`Pipeline::texture`](crate::Pipeline::texture). Any picture of the `image` crate converts to one.
///
/// A cube map is a row or a column of its six faces, in the order +x, -x, +y, -y, +z, -z. An array or a 3D texture is
/// a column of square layers.
#[derive(Clone, Debug)]
pub struct Texture {
    /// The texels. 8-bit, 16-bit and float pictures keep their precision.
    pub picture: DynamicImage,
    /// Decodes an 8-bit picture from sRGB to linear values. At first, false.
    pub srgb: bool,
    /// Turns the picture upside down, besides any turn for [`Pipeline::y_up`](crate::Pipeline::y_up).
    pub flip: bool,
    /// How it is sampled. It also goes for separate samplers that are given none of their own.
    pub sampling: Sampling,
}

impl<T: Into<DynamicImage>> From<T> for Texture {
    fn from(picture: T) -> Self {
        Self { picture: picture.into(), srgb: false, flip: false, sampling: Sampling::default() }
    }
}

/// How a texture is sampled. By default it is filtered, with mipmaps, and repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampling {
    /// Blends between texels, rather than taking the nearest.
    pub linear: bool,
    /// Makes and uses smaller levels.
    pub mipmaps: bool,
    /// What lies outside the picture.
    pub wrap: Wrap,
}

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrap {
    /// The picture again.
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The texels of its edge.
    Clamp,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { linear: true, mipmaps: true, wrap: Wrap::Repeat }
    }
}

impl Sampling {
    /// The nearest texel of the full picture.
    pub const NEAREST: Self = Self { linear: false, mipmaps: false, wrap: Wrap::Repeat };

    pub(super) fn sampler(self) -> Arc<Sampler> {
        let filter = if self.linear { Filter::Linear } else { Filter::Nearest };
        let address = match self.wrap {
            Wrap::Repeat => AddressMode::Repeat,
            Wrap::Mirror => AddressMode::MirroredRepeat,
            Wrap::Clamp => AddressMode::ClampToEdge,
        };
        let state = SamplerState {
            mag_filter: filter,
            min_filter: filter,
            mipmap_filter: filter,
            address: [address; 3],
            // Only shadow lookups compare.
            compare: Some(CompareOp::LessOrEqual),
            ..SamplerState::default()
        };
        let max_lod = if self.mipmaps { MAX_LEVELS as f32 } else { 0.0 };
        Arc::new(Sampler { state, descriptor: SamplerDescriptor { max_lod, ..SamplerDescriptor::default() } })
    }
}
