//! Loads the texels around a position. Loads are the main cost of sampling, so neighbours in a row share one.

use smallvec::{SmallVec, smallvec};
use softlane_ir::{Address, Value, Var};

use super::axis::{Axis, Second, Span};
use super::cube::step_over_edge;
use super::{Position, Sampling, Vector};
use crate::AddressMode;
use crate::codec::{Words, load_bytes, load_texel};
use crate::level::Level;

/// Something for each corner of a footprint. Bit `n` of the index is set on the far side of axis `n`.
pub(super) type Taps<T> = SmallVec<[T; 4]>;

/// Which texels a lookup reads.
#[derive(Clone, Copy)]
pub(super) enum Reach {
    Nearest,
    Linear,
    /// Linear, but where the `Bool` holds, the nearest texel is the first and has all the weight.
    Mixed {
        nearest: Value,
    },
    /// As `Linear`, but texels without weight matter too.
    Gather,
}

pub(super) struct Footprint {
    pub texels: Taps<Words>,
    /// `Bool`s: the border takes the texel's place.
    pub outside: Taps<Value>,
    /// For each axis that has two texels, the share of the second.
    pub weights: Vector,
}

impl Sampling<'_> {
    pub(super) fn footprint(&self, position: &Position, level: Level, reach: Reach) -> Footprint {
        let b = self.b;
        let axes = position.coordinates.iter().enumerate().map(|(axis, &coordinate)| Axis {
            coordinate,
            normalized: !self.sampler.state.unnormalized,
            offset: self.lookup.offset.get(axis).copied().filter(|&offset| b.as_constant(offset) != Some(0)),
            size: level.size(b, axis),
            mode: if self.is_seamless() { AddressMode::ClampToEdge } else { self.sampler.state.address[axis] },
            fixed_point: self.is_fixed_point(reach),
        });
        let axes: SmallVec<[Axis; 3]> = axes.collect();
        let layer_start = |start, layer| b.add(start, b.mul(layer, level.slice_pitch(b)));
        let start = position.layer.into_iter().fold(level.offset(b), layer_start);
        match (&position.face, reach) {
            (None, _) => self.flat_footprint(&axes, level, start, reach),
            (Some(face), Reach::Linear | Reach::Mixed { .. } | Reach::Gather) if self.is_seamless() => {
                self.seamless_footprint(&axes, level, start, face.index, reach)
            }
            (Some(face), _) => self.flat_footprint(&axes, level, layer_start(start, face.index), reach),
        }
    }

    fn flat_footprint(&self, axes: &[Axis], level: Level, start: Value, reach: Reach) -> Footprint {
        let b = self.b;
        let spans: SmallVec<[Span; 3]> = axes.iter().map(|axis| axis.span(b, reach)).collect();
        let mut rows: Taps<Value> = smallvec![start];
        for (axis, span) in spans.iter().enumerate().skip(1) {
            let steps = self.byte_offsets(span, level.pitch(b, axis));
            rows = steps.iter().flat_map(|&step| rows.iter().map(move |&row| b.add(row, step))).collect();
        }
        let two_wide = || spans.iter().filter(|span| !matches!(span.second, Second::None));
        let texels = self.load_rows(&rows, &spans[0]);
        let is_outside = |corner: usize| {
            let sides = spans.iter().enumerate().map(|(axis, span)| span.outside[corner >> axis & 1]);
            sides.fold(b.value(false), |any, side| b.or(any, side))
        };
        Footprint {
            outside: (0..texels.len()).map(is_outside).collect(),
            weights: two_wide().map(|span| span.weight).collect(),
            texels,
        }
    }

    fn byte_offsets(&self, span: &Span, pitch: Value) -> SmallVec<[Value; 2]> {
        let b = self.b;
        let first = b.mul(span.first, pitch);
        let second = match span.second {
            Second::None => return smallvec![first],
            Second::NextOrStart { at_end } => b.select(at_end, 0, b.add(first, pitch)),
            Second::NextOrNothing { at_end: same } | Second::NextOrSame { same } => {
                b.select(same, first, b.add(first, pitch))
            }
            Second::At(second) => b.mul(second, pitch),
        };
        smallvec![first, second]
    }

    fn load_rows(&self, rows: &[Value], span: &Span) -> Taps<Words> {
        let (b, format) = (self.b, self.image.state.format);
        let columns = self.byte_offsets(span, b.value(format.bytes()));
        let load_pairs = || rows.iter().flat_map(|&row| self.load_pair(b.add(row, columns[0]))).collect();
        match span.second {
            Second::NextOrStart { at_end } if self.loads_pairs() => {
                self.amend(load_pairs(), b.any_active(at_end), |texels| {
                    for (pair, &row) in texels.chunks_mut(2).zip(rows) {
                        pair[1] = self.select_words(at_end, &self.load(row), &pair[1]);
                    }
                })
            }
            Second::NextOrNothing { .. } if self.loads_pairs() && !self.may_not_be_finite() => load_pairs(),
            Second::NextOrNothing { at_end: same } | Second::NextOrSame { same } if self.loads_pairs() => {
                let mut texels: Taps<Words> = load_pairs();
                texels.chunks_mut(2).for_each(|pair| pair[1] = self.select_words(same, &pair[0], &pair[1]));
                texels
            }
            _ => {
                rows.iter().flat_map(|&row| columns.iter().map(move |&column| self.load(b.add(row, column)))).collect()
            }
        }
    }

    /// A cube's footprint, which may hang over the edge of its face.
    fn seamless_footprint(&self, axes: &[Axis], level: Level, start: Value, face: Value, reach: Reach) -> Footprint {
        let b = self.b;
        let last = b.sub(axes[0].size, 1);
        // One is kept inside the last texel, for lanes that take the nearest.
        let on_face = |axis: &Axis| b.clamp(axis.coordinate, 0.0, 1f32.next_down());
        let [(i, across), (j, down)] = [&axes[0], &axes[1]].map(|axis| axis.unwrapped(b, on_face(axis), reach));
        let offset =
            |texel: [Value; 3]| (0..3).fold(start, |sum, axis| b.add(sum, b.mul(texel[axis], level.pitch(b, axis))));
        let corners = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[right, below]| [b.add(i, right), b.add(j, below)]);
        let careful =
            || corners.iter().map(|&corner| self.load(offset(step_over_edge(b, face, corner, last)))).collect();
        let texels = if self.loads_pairs() {
            let rows = [corners[0], corners[2]].map(|[i, j]| [b.min_unsigned(i, last), b.min_unsigned(j, last), face]);
            let pairs = rows.into_iter().flat_map(|first| self.load_pair(offset(first))).collect();
            let touches_edge = b.ge_unsigned(b.max_unsigned(i, j), last);
            self.amend(pairs, b.any_active(touches_edge), |texels| *texels = careful())
        } else {
            careful()
        };
        Footprint { texels, outside: smallvec![b.value(false); 4], weights: smallvec![across, down] }
    }

    fn loads_pairs(&self) -> bool {
        matches!(self.image.state.format.bytes(), 1 | 2 | 4 | 8)
    }

    fn address(&self, offset: Value) -> Address {
        Address::new(self.image.base(self.b)).offset(offset).all_lanes_valid()
    }

    fn load(&self, offset: Value) -> Words {
        load_texel(self.b, self.image.state.format, self.address(offset))
    }

    /// A texel and the one after it in memory. Bits above a texel that is narrower than a word are left in place.
    fn load_pair(&self, offset: Value) -> [Words; 2] {
        let format = self.image.state.format;
        let words = load_bytes(self.b, 2 * format.bytes(), self.address(offset));
        match words[..] {
            [both] => [smallvec![both], smallvec![self.b.shr(both, 8 * format.bytes())]],
            _ => [words[..format.words()].into(), words[format.words()..].into()],
        }
    }

    fn select_words(&self, condition: Value, if_true: &Words, if_false: &Words) -> Words {
        if_true.iter().zip(if_false).map(|(&if_true, &if_false)| self.b.select(condition, if_true, if_false)).collect()
    }

    /// The texels, after `change` if the uniform `needed` holds.
    fn amend(&self, mut texels: Taps<Words>, needed: Value, change: impl FnOnce(&mut Taps<Words>)) -> Taps<Words> {
        let b = self.b;
        let vars: SmallVec<[Var; 8]> = texels.iter().flatten().map(|&word| b.var(word)).collect();
        b.if_then(needed, || {
            change(&mut texels);
            vars.iter().zip(texels.iter().flatten()).for_each(|(&var, &word)| b.set(var, word));
        });
        vars.iter().zip(texels.iter_mut().flatten()).for_each(|(&var, word)| *word = b.get(var));
        texels
    }
}
