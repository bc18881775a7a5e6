//! Generated code's handle on a view: its queries, and access to single texels.

use std::mem::offset_of;

use smallvec::SmallVec;
use softlane_ir::{Address, Builder, Type, Value};

use crate::codec::{Words, decode, encode, load_texel, one, store_texel};
use crate::level::Spread;
use crate::{ImageDescriptor, Swizzle, ViewKind, ViewState};

/// A view, for building code that uses it. Results have the [`crate::Format::channel_type`] of the view's format.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub state: ViewState,
    /// The uniform address of an [`ImageDescriptor`].
    pub descriptor: Value,
}

/// Which texel an access means. All values are `I32`, and any may be out of range.
#[derive(Clone, Copy, Debug)]
pub struct TexelLocation<'a> {
    /// [`ViewKind::texel_coordinates`] of them. Missing ones are zero, and extra ones are ignored.
    pub coordinates: &'a [Value],
    pub level: Option<Value>,
    pub sample: Option<Value>,
}

impl Image {
    /// Reads a texel. One that is out of range has all bits zero.
    pub fn fetch(&self, b: &Builder, at: TexelLocation) -> [Value; 4] {
        let format = self.state.format;
        self.swizzle(b, || {
            let (inside, offset) = self.locate(b, at);
            let address = Address::new(self.base(b)).offset(b.select(inside, offset, 0)).all_lanes_valid();
            let words: Words = load_texel(b, format, address).iter().map(|&word| b.select(inside, word, 0)).collect();
            decode(b, format, &words)
        })
    }

    /// Writes a texel, unless it is out of range.
    pub fn write(&self, b: &Builder, at: TexelLocation, color: [Value; 4]) {
        let ((inside, offset), words) = (self.locate(b, at), encode(b, self.state.format, color));
        b.if_then(inside, || store_texel(b, self.state.format, Address::new(self.base(b)).offset(offset), &words));
    }

    /// Where a texel is, for atomics. If it is out of range, accesses read zero and write nothing.
    pub fn texel_address(&self, b: &Builder, at: TexelLocation) -> Address {
        let (inside, offset) = self.locate(b, at);
        Address::new(self.base(b)).offset(b.select(inside, offset, -1)).within(b.value(i32::MAX))
    }

    /// A Bool: the texel is in range.
    pub fn contains(&self, b: &Builder, at: TexelLocation) -> Value {
        self.locate(b, at).0
    }

    /// A Bool: the view stands for an unbound descriptor.
    pub fn is_null(&self, b: &Builder) -> Value {
        b.eq(self.levels(b), 0)
    }

    /// For each coordinate of a texel, the least value that is out of range.
    pub fn texel_counts(&self, b: &Builder, level: Option<Value>) -> SmallVec<[Value; 4]> {
        let (kind, level) = (self.state.kind, self.level(b, level, Spread::Lanes));
        let count = |axis| if axis < kind.axes() { level.size(b, axis) } else { self.layers(b) };
        (0..kind.texel_coordinates()).map(count).collect()
    }

    /// Whether a texel is in range, and if so its offset.
    fn locate(&self, b: &Builder, at: TexelLocation) -> (Value, Value) {
        let level = self.level(b, at.level, Spread::Lanes);
        let axes = self.state.kind.axes();
        let (mut inside, mut offset) = (b.value(true), level.offset(b));
        let mut step = |index: Value, count: Value, pitch: Value| {
            inside = b.and(inside, b.lt_unsigned(index, count));
            offset = b.add(offset, b.mul(index, pitch));
        };
        for (axis, &coordinate) in at.coordinates.iter().enumerate().take(self.state.kind.texel_coordinates()) {
            if axis < axes {
                step(coordinate, level.size(b, axis), level.pitch(b, axis));
            } else {
                step(coordinate, self.layers(b), level.slice_pitch(b));
            }
        }
        if let Some(sample) = at.sample {
            step(sample, self.samples(b), self.sample_pitch(b));
        }
        if let Some(level) = at.level {
            step(level, self.levels(b), b.value(0));
        }
        (inside, offset)
    }

    /// The size along each axis, then for arrays the number of layers or cubes.
    pub fn size(&self, b: &Builder, level: Option<Value>) -> SmallVec<[Value; 4]> {
        let (kind, level) = (self.state.kind, self.level(b, level, Spread::Lanes));
        let layers = || b.div_unsigned(self.layers(b), if kind == ViewKind::CubeArray { 6 } else { 1 });
        (0..kind.axes()).map(|axis| level.size(b, axis)).chain(kind.is_array().then(layers)).collect()
    }

    pub fn levels(&self, b: &Builder) -> Value {
        self.field(b, offset_of!(ImageDescriptor, level_count))
    }

    pub fn samples(&self, b: &Builder) -> Value {
        self.field(b, offset_of!(ImageDescriptor, samples))
    }

    pub(crate) fn sample_pitch(&self, b: &Builder) -> Value {
        self.field(b, offset_of!(ImageDescriptor, sample_pitch))
    }

    pub(crate) fn layers(&self, b: &Builder) -> Value {
        self.field(b, offset_of!(ImageDescriptor, layers))
    }

    pub(crate) fn last_level(&self, b: &Builder) -> Value {
        if self.state.mipmapped { b.sub(self.levels(b), 1) } else { b.value(0) }
    }

    pub(crate) fn base(&self, b: &Builder) -> Value {
        b.load(Type::I64, Address::field(self.descriptor, offset_of!(ImageDescriptor, address)))
    }

    /// Rearranges a color. It is not made at all if only constants remain, as in a null view.
    pub(crate) fn swizzle(&self, b: &Builder, color: impl FnOnce() -> [Value; 4]) -> [Value; 4] {
        let color = std::cell::LazyCell::new(color);
        self.state.swizzle.map(|swizzle| self.component(b, swizzle, |channel| color[channel]))
    }

    pub(crate) fn component(&self, b: &Builder, swizzle: Swizzle, channel: impl FnOnce(usize) -> Value) -> Value {
        match swizzle {
            Swizzle::Zero => b.zero(self.state.format.channel_type()),
            Swizzle::One => one(b, self.state.format),
            Swizzle::R | Swizzle::G | Swizzle::B | Swizzle::A => channel(swizzle as usize),
        }
    }

    fn field(&self, b: &Builder, offset: usize) -> Value {
        b.load(Type::I32, Address::field(self.descriptor, offset))
    }
}
