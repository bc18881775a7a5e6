//! From a coordinate to texels and a weight, along one axis of one level.

use softlane_ir::{Builder, Value};

use super::fixed::SUBTEXEL_BITS;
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
    /// Weights are to be those of [`super::fixed`].
    pub fixed_point: bool,
}

/// The one or two texels that a lookup reads along an axis.
pub(super) struct Span {
    /// Always inside the level.
    pub first: Value,
    pub second: Second,
    /// The share of the second texel: from 0 to 1, unless it is in fixed point.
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
    /// The texel after the first, or the first again where `same`.
    NextOrSame {
        same: Value,
    },
    At(Value),
}

impl Axis {
    /// The common cases need one wrap only, and find their texels side by side.
    pub fn span(&self, b: &Builder, reach: Reach) -> Span {
        let (coordinate, plain) = (self.coordinate, self.offset.is_none());
        match (self.mode, reach) {
            (AddressMode::Repeat, _) if plain => self.repeating_span(b, reach),
            (AddressMode::ClampToEdge, Reach::Nearest | Reach::Linear | Reach::Mixed { .. }) => {
                self.clamped_span(b, coordinate, reach)
            }
            // A linear filter is symmetric, so mirroring the coordinate is as good as mirroring each texel.
            (AddressMode::MirroredRepeat, Reach::Linear) if plain => {
                self.clamped_span(b, b.abs(b.fma(b.round_even(b.mul(coordinate, 0.5)), -2.0, coordinate)), reach)
            }
            (AddressMode::MirrorClampToEdge, Reach::Linear) if plain => self.clamped_span(b, b.abs(coordinate), reach),
            _ => self.general_span(b, reach),
        }
    }

    fn repeating_span(&self, b: &Builder, reach: Reach) -> Span {
        let last = b.sub(self.size, 1);
        let position = self.position(b, b.sub(self.coordinate, b.floor(self.coordinate)), reach);
        let (first, weight) = self.split(b, position, !matches!(reach, Reach::Nearest));
        // As an unsigned number, the texel before the start is past the end, and so is a NaN.
        let first = b.min_unsigned(first, last);
        Span::inside(b, first, Second::NextOrStart { at_end: b.eq(first, last) }, weight, reach)
    }

    fn clamped_span(&self, b: &Builder, coordinate: Value, reach: Reach) -> Span {
        let last = b.sub(self.size, 1);
        let in_steps = |texels| b.to_float(b.mul(texels, self.steps()));
        let position = self.position(b, coordinate, reach);
        let moved = self.offset.map_or(position, |offset| b.add(position, in_steps(offset)));
        let (first, weight) = self.split(b, b.clamp(moved, 0.0, in_steps(last)), false);
        Span::inside(b, first, Second::NextOrNothing { at_end: b.eq(first, last) }, weight, reach)
    }

    /// The first texel before wrapping, and the share of the one after it.
    pub fn unwrapped(&self, b: &Builder, coordinate: Value, reach: Reach) -> (Value, Value) {
        self.split(b, self.position(b, coordinate, reach), true)
    }

    /// The units of a position in one texel.
    fn steps(&self) -> u32 {
        if self.fixed_point { 1 << SUBTEXEL_BITS } else { 1 }
    }

    /// A position whose whole texels are the first one to read.
    fn position(&self, b: &Builder, coordinate: Value, reach: Reach) -> Value {
        let steps = self.steps() as f32;
        let in_steps = |x| if self.fixed_point { b.mul(x, steps) } else { x };
        let scale = if self.normalized { b.to_float(self.size) } else { b.value(1.0) };
        let (nearest, linear) = (|| b.mul(coordinate, scale), || b.fma(in_steps(coordinate), scale, -0.5 * steps));
        match reach {
            Reach::Nearest => nearest(),
            Reach::Linear | Reach::Gather => linear(),
            Reach::Mixed { nearest: is_nearest } => b.select(is_nearest, in_steps(b.floor(nearest())), linear()),
        }
    }

    /// A position's texel and weight.
    fn split(&self, b: &Builder, position: Value, may_be_negative: bool) -> (Value, Value) {
        if self.fixed_point {
            let position = b.round_to_int(position);
            return (b.shr_signed(position, SUBTEXEL_BITS), position);
        }
        let whole = b.floor(position);
        (b.to_int(if may_be_negative { whole } else { position }), b.sub(position, whole))
    }

    fn general_span(&self, b: &Builder, reach: Reach) -> Span {
        // Far enough for any offset to leave the smallest image, near enough for an integer to hold the position.
        const FAR: f32 = 128.0;
        let coordinate = match self.mode {
            AddressMode::Repeat | AddressMode::MirroredRepeat => {
                b.fma(b.trunc(b.mul(self.coordinate, 0.5)), -2.0, self.coordinate)
            }
            _ if self.normalized => b.clamp(self.coordinate, -FAR, FAR),
            _ => b.clamp(self.coordinate, -FAR, FAR * 16384.0),
        };
        let (first, weight) = self.unwrapped(b, coordinate, reach);
        let first = self.offset.map_or(first, |offset| b.add(first, offset));
        let texels = [first, b.add(first, 1)];
        let second = match self.mode {
            AddressMode::ClampToEdge | AddressMode::ClampToBorder => {
                Second::NextOrSame { same: b.ge_unsigned(first, b.sub(self.size, 1)) }
            }
            _ => Second::At(self.wrap(b, texels[1])),
        };
        let mut span = Span::inside(b, self.wrap(b, first), second, weight, reach);
        if self.mode == AddressMode::ClampToBorder {
            span.outside = texels.map(|texel| b.ge_unsigned(texel, self.size));
        }
        span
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
            AddressMode::ClampToEdge | AddressMode::ClampToBorder => b.max(texel, 0),
            AddressMode::MirrorClampToEdge => mirror(texel),
        };
        b.min_unsigned(wrapped, last)
    }
}

impl Span {
    fn inside(b: &Builder, first: Value, second: Second, weight: Value, reach: Reach) -> Self {
        let second = if matches!(reach, Reach::Nearest) { Second::None } else { second };
        Self { first, second, weight, outside: [b.value(false); 2] }
    }
}
