//! Descriptor sets. To generated code a set is an array of [`Slot`]s.

mod layout;
mod set;

pub use layout::{BindingInfo, DescriptorKind, SetLayout};
pub(crate) use layout::{BindingLayout, SetShape};
pub(crate) use set::{Contents, ImageState, no_sampler};
pub use set::{Descriptor, DescriptorSet, Resource};

use crate::Span;

/// A buffer's address and size; or the addresses of an image's and a sampler's descriptors; or inline bytes.
pub(crate) type Slot = [u64; 2];

pub(crate) fn buffer_slot(bytes: Span) -> Slot {
    [bytes.address(), bytes.limit().into()]
}
