//! One invocation's part of a message, put into words.

use softlane_shader::probe::{Data, Datum, Message, Place, Site, Verb};
use softlane_shader::{Layout, Part, Scalar, ScalarKind, Shape, Stage, join_path};

use crate::Invocation;

#[derive(Clone, Copy)]
pub struct Lane<'a> {
    pub message: Message<'a>,
    pub index: usize,
}

/// A scalar's value.
#[derive(Clone, Copy)]
pub struct Number {
    pub scalar: Scalar,
    /// As in [`Data`].
    pub bits: u64,
}

impl<'a> Lane<'a> {
    /// The lanes that the message concerns.
    pub fn all(message: Message<'a>) -> impl Iterator<Item = Self> {
        let rests = std::iter::successors(Some(message.mask), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(move |rest| Self { message, index: rest.trailing_zeros() as usize })
    }

    #[inline]
    pub fn get(self, datum: Datum) -> u32 {
        self.message.get(datum, self.index)
    }

    /// SPIR-V takes indices as signed.
    pub fn signed(self, datum: Datum) -> i64 {
        (self.get(datum) as i32).into()
    }

    #[inline]
    pub fn long(self, [low, high]: [Datum; 2]) -> u64 {
        u64::from(self.get(high)) << 32 | u64::from(self.get(low))
    }

    /// See [`Site::invocation`].
    pub fn id(self) -> [u32; 4] {
        self.message.site.invocation.map(|datum| self.get(datum))
    }

    pub fn invocation(self) -> Invocation {
        invocation(self.message.site, self.id())
    }

    /// Each step of a place: the layout that is indexed, and the index.
    pub fn steps<'p>(self, place: &'p Place) -> impl Iterator<Item = (&'p Layout, i64)> + use<'a, 'p> {
        place.indices.iter().scan(&*place.object.layout, move |layout, &index| {
            let index = self.signed(index);
            Some((std::mem::replace(layout, child(layout, index)?.1), index))
        })
    }

    /// The offset of a place in its memory, and its layout.
    pub fn locate(self, place: &Place) -> (i64, &Layout) {
        let start = (place.start.map_or(0, |start| self.signed(start)), &*place.object.layout);
        let children = self.steps(place).filter_map(|(layout, index)| child(layout, index));
        children.fold(start, |(offset, _), (step, layout)| (offset.saturating_add(step), layout))
    }

    /// The first and the last byte of a place.
    pub fn bytes(self, place: &Place) -> [i64; 2] {
        let (offset, layout) = self.locate(place);
        [offset, offset.saturating_add(i64::from(layout.size) - 1)]
    }

    /// A place as the source spells it.
    pub fn path(self, place: &Place) -> String {
        self.partial_path(place, place.indices.len())
    }

    /// With only the first `steps` of its indices.
    pub fn partial_path(self, place: &Place, steps: usize) -> String {
        let mut path = place.via.as_ref().map_or_else(|| place.object.name.clone(), |via| self.path(via));
        path.extend(place.element.map(|element| format!("[{}]", self.signed(element))));
        self.steps(place).take(steps).fold(path, |path, (layout, index)| {
            let part = u32::try_from(index).ok().and_then(|index| Part::root(layout).child(index));
            join_path(&path, &part.map_or_else(|| format!("[{index}]"), |part| part.path))
        })
    }

    /// The scalars of a value, as far as the message has them.
    pub fn numbers(self, data: &Data) -> Vec<Number> {
        let (mut numbers, mut words) = (Vec::new(), data.words.iter().map(|&word| u64::from(self.get(word))));
        data.layout.for_each_scalar(0, &mut |_, scalar| {
            let bits = words
                .next()
                .and_then(|low| if scalar.bits == 64 { Some(words.next()? << 32 | low) } else { Some(low) });
            numbers.extend(bits.map(|bits| Number { scalar, bits }));
        });
        numbers
    }

    /// Such as `(1.0, 0.5)`, or `{count: 2, weights: (0.25, 0.75)}`.
    pub fn value(self, data: &Data) -> String {
        show(&data.layout, &mut self.numbers(data).iter())
    }
}

/// The offset and the layout of a member or an element, which may lie outside its array.
fn child(layout: &Layout, index: i64) -> Option<(i64, &Layout)> {
    match layout.sequence() {
        Some(sequence) => Some((index * i64::from(sequence.stride), &sequence.element)),
        None => layout.members().get(index as usize).map(|member| (member.offset.into(), &*member.layout)),
    }
}

fn show(layout: &Layout, numbers: &mut std::slice::Iter<Number>) -> String {
    if let Shape::Scalar(_) = layout.shape {
        return numbers.next().map_or("...".into(), |number| number.to_string());
    }
    let (is_struct, mut parts) = (layout.sequence().is_none(), Vec::new());
    for child in Part::root(layout).children(u32::MAX) {
        if numbers.len() == 0 {
            parts.push("...".into());
            break;
        }
        let value = show(child.layout, numbers);
        parts.push(if is_struct { format!("{}: {value}", child.path) } else { value });
    }
    if is_struct { format!("{{{}}}", parts.join(", ")) } else { format!("({})", parts.join(", ")) }
}

impl Number {
    /// Its bits as a float, whatever its type.
    pub fn float(self) -> f64 {
        if self.scalar.bits == 64 { f64::from_bits(self.bits) } else { f32::from_bits(self.bits as u32).into() }
    }

    /// Its bits as a signed integer.
    pub fn signed(self) -> i64 {
        if self.scalar.bits == 64 { self.bits as i64 } else { (self.bits as i32).into() }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.scalar.kind {
            ScalarKind::Bool => write!(out, "{}", self.bits != 0),
            ScalarKind::Unsigned => write!(out, "{}", self.bits),
            ScalarKind::Signed => write!(out, "{}", self.signed()),
            ScalarKind::Float if self.scalar.bits == 64 => write!(out, "{:?}", self.float()),
            ScalarKind::Float => write!(out, "{:?}", self.float() as f32),
        }
    }
}

/// The invocation of a site's shader that has this [id](Site::invocation).
pub fn invocation(site: &Site, [a, b, c, d]: [u32; 4]) -> Invocation {
    match site.stage {
        Stage::Vertex => Invocation::Vertex { vertex: b, instance: a },
        Stage::TessellationControl => Invocation::TessellationControl { patch: a, invocation: b },
        Stage::TessellationEvaluation => {
            let coordinate = [c, b].map(|bits| (f64::from(f32::from_bits(bits)) * 1e6).round() as u32);
            Invocation::TessellationEvaluation { patch: a, coordinate }
        }
        Stage::Geometry => Invocation::Geometry { primitive: a, invocation: b },
        Stage::Fragment => Invocation::Fragment { pixel: [b, a], primitive: c, sample: d },
        Stage::Compute => {
            let (global, size) = ([c, b, a], site.local_size);
            let [workgroup, local] =
                [u32::wrapping_div, u32::wrapping_rem].map(|part| [0, 1, 2].map(|at| part(global[at], size[at])));
            Invocation::Compute { global, workgroup, local }
        }
    }
}

/// Such as "read of", to go before a path.
pub fn access(verb: Verb) -> &'static str {
    match verb {
        Verb::Read => "read of",
        Verb::Write => "write of",
        _ => "atomic on",
    }
}

/// Such as "1 byte" or "4 bytes".
pub fn count(number: impl Into<i64>, unit: &str) -> String {
    let number = number.into();
    format!("{number} {unit}{}", if number == 1 { "" } else { "s" })
}

/// Such as "(3, -1)".
pub fn tuple(numbers: impl IntoIterator<Item = impl ToString>) -> String {
    format!("({})", numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(", "))
}
