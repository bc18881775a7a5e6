//! Texel formats, image addressing and sampling, written as builders of lane IR.

mod compare;
mod format;
mod layout;
mod sampler;
mod view;

pub use compare::CompareOp;
pub use format::{Aspect, Aspects, Channel, Features, Format, Numeric};
pub use layout::{ImageLayout, LevelLayout, MAX_IMAGE_BYTES, MAX_LEVELS};
pub use sampler::{AddressMode, Filter, MAX_ANISOTROPY, MAX_LOD_BIAS, SamplerDescriptor, SamplerState};
pub use view::{ImageDescriptor, Swizzle, View, ViewInfo, ViewKind, ViewState};
