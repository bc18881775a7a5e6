//! From a coordinate to texels and a weight, along one axis of one level.

use softlane_ir::{Builder, Value};

use super::footprint::Reach;
use crate::AddressMode;

pub(super) struct Axis {
    pub coordinate: Value,
    pub normalized: bool,
    /// `I32` texels.
    pub offset: Option<Value>,
    /// `I32` texels.
    pub size: Value,
    pub mode: AddressMode,
}

/// The one or two texels that a lookup reads along an axis.
pub(super) struct Span {
    /// Always inside the level.
    pub first: Value,
    pub second: Second,
    /// The share of the second texel, from 0 to 1.
    pub weight: Value,
    /// `Bool`s: the border takes the place of the first or the second texel.
    pub outside: [Value; 2],
}

#[derive(Clone, Copy)]
pub(super) enum Second {
    None,
    /// The texel after the first, or texel zero where `at_end`.
    NextOrStart {
        at_end: Value,
    },
    /// The texel after the first. Where `at_end` there is none, and the weight is zero.
    NextOrNothing {
        at_end: Value,
    },
    At(Value),
}

impl Axis {
    pub fn span(&self, b: &Builder, reach: Reach) -> Span {
        let last = b.sub(self.size, 1);
        let inside = [b.value(false); 2];
        // Filtering in the two common modes needs one wrap only, and finds its texels side by side.
        let (position, repeats) = match (self.mode, reach) {
            (_, Reach::Gather) => return self.general_span(b, reach),
            (AddressMode::Repeat, _) if self.offset.is_none() => {
                (self.position(b, b.sub(self.coordinate, b.floor(self.coordinate)), reach), true)
            }
            (AddressMode::ClampToEdge, _) => {
                let position = self.position(b, self.coordinate, reach);
                let moved = self.offset.map_or(position, |offset| b.add(position, b.to_float(offset)));
                (b.clamp(moved, 0.0, b.to_float(last)), false)
            }
            _ => return self.general_span(b, reach),
        };
        let whole = b.floor(position);
        let first = b.to_int(if repeats && !matches!(reach, Reach::Nearest) { whole } else { position });
        // As an unsigned number, the texel before the start is past the end, and so is a NaN.
        let first = if repeats { b.min_unsigned(first, last) } else { first };
        let at_end = b.eq(first, last);
        let second = match reach {
            Reach::Nearest => Second::None,
            _ if repeats => Second::NextOrStart { at_end },
            _ => Second::NextOrNothing { at_end },
        };
        Span { first, second, weight: b.sub(position, whole), outside: inside }
    }

    /// The first texel before wrapping, and the share of the one after it.
    pub fn unwrapped(&self, b: &Builder, coordinate: Value, reach: Reach) -> (Value, Value) {
        let position = self.position(b, coordinate, reach);
        let whole = b.floor(position);
        (b.to_int(whole), b.sub(position, whole))
    }

    /// In texels, such that the floor is the first texel to read.
    fn position(&self, b: &Builder, coordinate: Value, reach: Reach) -> Value {
        let scale = if self.normalized { b.to_float(self.size) } else { b.value(1.0) };
        let (nearest, linear) = (|| b.mul(coordinate, scale), || b.fma(coordinate, scale, -0.5));
        match reach {
            Reach::Nearest => nearest(),
            Reach::Linear | Reach::Gather => linear(),
            Reach::Mixed { nearest: is_nearest } => b.select(is_nearest, b.floor(nearest()), linear()),
        }
    }

    fn general_span(&self, b: &Builder, reach: Reach) -> Span {
        // Far enough for any offset to leave the largest image, near enough for an integer to hold the texel.
        const FAR: f32 = 16384.0;
        let coordinate = match self.mode {
            AddressMode::Repeat | AddressMode::MirroredRepeat => {
                b.fma(b.trunc(b.mul(self.coordinate, 0.5)), -2.0, self.coordinate)
            }
            _ if self.normalized => b.clamp(self.coordinate, -FAR, FAR),
            _ => b.clamp(self.coordinate, -FAR, FAR * FAR),
        };
        let (first, weight) = self.unwrapped(b, coordinate, reach);
        let first = self.offset.map_or(first, |offset| b.add(first, offset));
        let texels = [first, b.add(first, 1)];
        let has_border = self.mode == AddressMode::ClampToBorder;
        Span {
            first: self.wrap(b, texels[0]),
            second: if matches!(reach, Reach::Nearest) { Second::None } else { Second::At(self.wrap(b, texels[1])) },
            weight,
            outside: texels.map(|texel| if has_border { b.ge_unsigned(texel, self.size) } else { b.value(false) }),
        }
    }

    fn wrap(&self, b: &Builder, texel: Value) -> Value {
        let last = b.sub(self.size, 1);
        let modulo = |period: Value| {
            let turns = b.floor(b.div(b.add(b.to_float(texel), 0.5), b.to_float(period)));
            b.sub(texel, b.mul(b.to_int(turns), period))
        };
        let mirror = |texel: Value| b.xor(texel, b.shr_signed(texel, 31));
        let wrapped = match self.mode {
            AddressMode::Repeat => modulo(self.size),
            AddressMode::MirroredRepeat => b.sub(last, mirror(b.sub(modulo(b.shl(self.size, 1)), self.size))),
            AddressMode::ClampToEdge => b.max(texel, 0),
            AddressMode::ClampToBorder => texel,
            AddressMode::MirrorClampToEdge => mirror(texel),
        };
        b.min_unsigned(wrapped, last)
    }
}
