//! Texel formats, image addressing and sampling, written as builders of lane IR.
//!
//! The host describes an image with an [`ImageLayout`] and makes [`View`]s of it. Views and samplers each have a small
//! state, on which code is specialised, and a descriptor, which that code reads as it runs. An [`Image`] or a
//! [`Sampler`] joins a state to the address of a descriptor, and builds the code.

mod astc;
mod codec;
mod compare;
mod compression;
mod format;
mod image;
mod layout;
mod level;
mod sampler;
mod sampling;
mod transfer;
mod view;

pub use codec::{Words, decode, encode, encode_clear, load_texel, store_texel};
pub use compare::CompareOp;
pub use format::{Aspect, Aspects, Channel, Features, Format, Numeric};
pub use image::{Image, TexelLocation};
pub use layout::{ImageLayout, LevelLayout, MAX_IMAGE_BYTES, MAX_LEVELS};
pub use sampler::{AddressMode, Filter, MAX_ANISOTROPY, MAX_LOD_BIAS, Reduction, SamplerDescriptor, SamplerState};
pub use sampling::{ColorModel, Conversion, Lod, Lookup, Sampler};
pub use transfer::{Transfer, TransferKind, TransferState};
pub use view::{ImageDescriptor, Swizzle, View, ViewInfo, ViewKind, ViewState};
