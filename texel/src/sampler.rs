//! Samplers, split into what code is specialised on and what it reads at run time.

use bytemuck::{Pod, Zeroable};

use crate::{CompareOp, Conversion};

/// The bound on the sum of the sampler's and the shader's level-of-detail bias.
pub const MAX_LOD_BIAS: f32 = 16.0;

/// The most samples that anisotropic filtering takes.
pub const MAX_ANISOTROPY: f32 = 16.0;

/// How texels, or mip levels, are combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// How a pixel's samples, or the texels that a linear filter gives some weight, become one colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Reduction {
    #[default]
    Average,
    Min,
    Max,
}

/// What a coordinate outside the image reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AddressMode {
    #[default]
    Repeat,
    MirroredRepeat,
    ClampToEdge,
    ClampToBorder,
    MirrorClampToEdge,
}

/// The part of a sampler that generated code is specialised on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SamplerState {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub mipmap_filter: Filter,
    pub address: [AddressMode; 3],
    pub compare: Option<CompareOp>,
    pub unnormalized: bool,
    pub anisotropic: bool,
    /// Each face of a cube is sampled as an image of its own.
    pub cube_seams: bool,
    pub reduction: Reduction,
    pub conversion: Option<Conversion>,
}

/// The part of a sampler that generated code reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SamplerDescriptor {
    /// The bits of four floats, or four integers for views of integer formats.
    pub border: [u32; 4],
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    /// Read only if the state is anisotropic.
    pub max_anisotropy: f32,
}

impl SamplerDescriptor {
    /// The `border` for a `VkBorderColor` value, unless it is a custom colour.
    pub fn standard_border(raw: u32) -> Option<[u32; 4]> {
        let one = if raw.is_multiple_of(2) { 1f32.to_bits() } else { 1 };
        [[0; 4], [0, 0, 0, one], [one; 4]].get(raw as usize / 2).copied()
    }
}
