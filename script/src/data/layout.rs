//! Where the numbers of one element lie.

use super::{Kind, Number, Scalar};
use crate::error::{Result, ensure};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Component {
    pub offset: usize,
    pub scalar: Scalar,
}

/// One element of an array: its components in the order that a script lists them, and the distance to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub components: Vec<Component>,
    pub stride: usize,
}

impl Layout {
    /// Scalars that follow each other without padding.
    pub fn tight(scalars: impl IntoIterator<Item = Scalar>) -> Self {
        let mut layout = Self { components: Vec::new(), stride: 0 };
        for scalar in scalars {
            layout.components.push(Component { offset: layout.stride, scalar });
            layout.stride += scalar.size();
        }
        layout
    }

    pub fn bytes() -> Self {
        Self::tight([Scalar::new(Kind::Uint, 8)])
    }

    /// The components of an endless array of these elements, with offsets from the start of the array.
    pub fn array(&self) -> impl Iterator<Item = Component> + '_ {
        (0..).step_by(self.stride).flat_map(|start| {
            self.components.iter().map(move |component| Component { offset: start + component.offset, ..*component })
        })
    }

    /// Lays `numbers` out as an array. The result ends with the last number.
    pub fn encode(&self, numbers: impl IntoIterator<Item = Number>) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (Component { offset, scalar }, number) in self.array().zip(numbers) {
            let end = offset + scalar.size();
            bytes.resize(bytes.len().max(end), 0);
            bytes[offset..end].copy_from_slice(&scalar.encode(number).to_le_bytes()[..scalar.size()]);
        }
        bytes
    }

    /// Every number in `bytes`, with its offset.
    pub fn decode<'a>(&'a self, bytes: &'a [u8]) -> impl Iterator<Item = (usize, Number)> + 'a {
        self.array()
            .take_while(|component| component.offset + component.scalar.size() <= bytes.len())
            .map(|Component { offset, scalar }| (offset, scalar.read(&bytes[offset..])))
    }

    /// Rejects a fraction that is meant for an integer component.
    pub fn check(&self, numbers: &[Number]) -> Result<()> {
        for (component, number) in self.array().zip(numbers) {
            let fits = component.scalar.kind == Kind::Float || matches!(number, Number::Int(_));
            ensure!(fits, "expected an integer, found {number}");
        }
        Ok(())
    }
}
