//! Generated code's handle on one mip level in each lane.

use std::mem::offset_of;

use softlane_ir::{Address, Builder, Type, Value};

use crate::view::LevelDescriptor;
use crate::{Image, ImageDescriptor, MAX_LEVELS};

/// Which lanes may differ in a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spread {
    Uniform,
    Quads,
    Lanes,
}

#[derive(Clone, Copy)]
pub(crate) struct Level {
    image: Image,
    /// Within the view in every lane.
    index: Value,
    spread: Spread,
}

impl Image {
    pub(crate) fn first_level(&self, b: &Builder) -> Level {
        Level { image: *self, index: b.value(u32::from(self.state.part)), spread: Spread::Uniform }
    }

    /// The level `index`, or the last if that is out of range. Without an index, the first.
    pub(crate) fn level(&self, b: &Builder, index: Option<Value>, spread: Spread) -> Level {
        let Some(index) = index.filter(|&index| self.state.mipmapped && b.as_constant(index) != Some(0)) else {
            return self.first_level(b);
        };
        let spread = if b.as_constant(index).is_some() { Spread::Uniform } else { spread };
        Level { image: *self, index: b.min_unsigned(index, self.last_level(b)), spread }
    }
}

impl Level {
    pub fn size(&self, b: &Builder, axis: usize) -> Value {
        let axis = if self.image.state.kind.is_cube() { 0 } else { axis };
        self.field(b, offset_of!(LevelDescriptor, extent) + 4 * axis)
    }

    pub fn offset(&self, b: &Builder) -> Value {
        let is_first = b.as_constant(self.index) == Some(0);
        if is_first { b.value(0) } else { self.field(b, offset_of!(LevelDescriptor, offset)) }
    }

    /// The bytes from a texel to the next along `axis`.
    pub fn pitch(&self, b: &Builder, axis: usize) -> Value {
        match axis {
            0 => b.value(self.image.state.format.bytes()),
            1 => self.field(b, offset_of!(LevelDescriptor, row_pitch)),
            _ => self.slice_pitch(b),
        }
    }

    pub fn slice_pitch(&self, b: &Builder) -> Value {
        self.field(b, offset_of!(LevelDescriptor, slice_pitch))
    }

    /// Lanes that differ read four words at once, and fields that share such a load are merged by the builder.
    fn field(&self, b: &Builder, offset: usize) -> Value {
        let address = |index, offset| {
            let field = Address::field(self.image.descriptor, offset_of!(ImageDescriptor, levels) + offset);
            field.offset(b.mul(index, size_of::<LevelDescriptor>() as u32))
        };
        let load = |address| b.load_words(Type::I32, 4, address)[offset % 16 / 4];
        let group = offset / 16 * 16;
        match self.spread {
            Spread::Uniform => b.load(Type::I32, address(self.index, offset)),
            // So many lanes mean vectors that hold a field of every level, and permute it in one instruction.
            _ if b.lanes() as usize > MAX_LEVELS => {
                b.permute(load(address(b.and(b.lane(), MAX_LEVELS as u32 - 1), group)), self.index)
            }
            Spread::Quads => load(address(self.index, group).quad_uniform()),
            Spread::Lanes => load(address(self.index, group)),
        }
    }
}
