//! The host's side of a buffer: its types, however they were learnt, and whether they agree with a block.

mod agreement;
mod dwarf;
mod pairing;
mod value;

use std::sync::Arc;

use softlane_shader::{Layout, Member, Part, ScalarKind, Shape};

pub use self::agreement::Agreement;

/// A type of C, C++ or Rust, as it lies in memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostType {
    /// As its language spells it.
    pub name: String,
    /// In bytes, with the padding at its end.
    pub size: u64,
    /// What it consists of.
    pub shape: HostShape,
}

/// What a [`HostType`] consists of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum HostShape {
    /// A number. Pointers and enumerations are integers.
    Scalar(ScalarKind),
    /// Elements that lie their size apart.
    Array {
        /// The type of each.
        element: Arc<HostType>,
        /// Zero for a flexible array.
        count: u64,
    },
    /// Fields in the order of declaration.
    Struct(Vec<HostField>),
    /// Only the size is known.
    Opaque,
}

/// A field of a struct on the host.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostField {
    /// Its name.
    pub name: String,
    /// In bytes from the start of its struct.
    pub offset: u64,
    /// Its type.
    pub ty: Arc<HostType>,
}

impl HostType {
    fn fields(&self) -> &[HostField] {
        if let HostShape::Struct(fields) = &self.shape { fields } else { &[] }
    }

    /// The one field that holds data, if this is a wrapper such as `std::array`, a newtype or a padded element.
    fn sole_field(&self) -> Option<&HostField> {
        let is_marker = |field: &HostField| field.ty.size == 0 && !matches!(field.ty.shape, HostShape::Array { .. });
        let mut fields = self.fields().iter().filter(|field| !is_padding(&field.name) && !is_marker(field));
        fields.next().filter(|field| field.offset == 0 && fields.next().is_none())
    }

    /// What is inside any wrappers.
    fn unwrapped(&self) -> &Self {
        self.sole_field().map_or(self, |field| field.ty.unwrapped())
    }

    /// Whether its name, without any namespace, is `name` in some style.
    pub(super) fn is_called(&self, name: &str) -> bool {
        plain(self.name.rsplit("::").next().unwrap_or_default()) == plain(name)
    }

    /// The first struct of its name inside a block, and the stride of the array whose element that is.
    pub(super) fn namesake_in<'a>(&self, layout: &'a Layout) -> Option<(Part<'a>, Option<u32>)> {
        fn find<'a>(host: &HostType, outer: &Part<'a>) -> Option<(Part<'a>, Option<u32>)> {
            outer.children(1).filter(|part| !part.layout.is_leaf()).find_map(|part| match &part.layout.shape {
                Shape::Struct { name: Some(name), .. } if host.is_called(name) => {
                    Some((part, outer.layout.array().map(|array| array.stride)))
                }
                _ => find(host, &part),
            })
        }
        find(self, &Part::root(layout))
    }
}

/// A name without its style, so that `lightCount`, `light_count` and `m_lightCount` are the same.
fn plain(name: &str) -> String {
    name.strip_prefix("m_").unwrap_or(name).replace('_', "").to_lowercase()
}

const PADDING_WORDS: [&str; 7] = ["pad", "padding", "reserved", "unused", "dummy", "filler", "spare"];

/// Whether a field's name suggests that it only fills a gap: `_pad0`, `color_pad`, `tailPadding`.
pub(crate) fn is_padding(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.any(|word| PADDING_WORDS.contains(&word.to_lowercase().as_str())) || name.contains("Padding")
}

/// Whether a shader's member is named as nothing but padding. It needs no field, so `launch_pad` must not count.
fn is_filler(member: &Member) -> bool {
    let letters = member.name.as_deref().unwrap_or_default().trim_matches(|c: char| !c.is_alphabetic());
    PADDING_WORDS.contains(&letters.to_lowercase().as_str())
}
