//! The rule sets that a layout obeys, and what is wrong with one that obeys none.

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use softlane_shader::{Layout, Member, Part, Sequence, SequenceKind, Shape};

/// A set of rules for offsets and strides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Rules {
    /// As std430, with arrays, matrices and structs aligned to 16 bytes.
    Std140,
    /// A vector is aligned to the size of two or four scalars.
    Std430,
    /// Everything is aligned to its largest scalar.
    Scalar,
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Rules {
    /// The strictest first.
    pub const ALL: [Self; 3] = [Self::Std140, Self::Std430, Self::Scalar];

    /// Whether every offset and stride is allowed, however much padding there is.
    pub fn allow(self, layout: &Layout) -> bool {
        self.holds(layout, |actual, least, alignment| actual >= least && actual.is_multiple_of(alignment))
    }

    /// Whether these rules give exactly this layout.
    pub fn produce(self, layout: &Layout) -> bool {
        layout.members().is_sorted_by_key(|member| member.offset)
            && self.holds(layout, |actual, least, alignment| actual == least.next_multiple_of(alignment))
    }

    /// The rule sets that [allow](Self::allow) a layout, and those of them that [produce](Self::produce) it.
    pub fn of(layout: &Layout) -> (&'static [Self], Vec<Self>) {
        // Each allows all that those before it do.
        let allowing = &Self::ALL[Self::ALL.iter().take_while(|rules| !rules.allow(layout)).count()..];
        (allowing, allowing.iter().copied().filter(|rules| rules.produce(layout)).collect())
    }

    /// `test` takes each offset and stride, with the least that avoids an overlap, and its alignment.
    fn holds(self, layout: &Layout, test: fn(u64, u64, u64) -> bool) -> bool {
        let mut end = 0;
        let own =
            stride(layout).is_none_or(|(stride, least)| test(stride.into(), least.into(), self.alignment(layout)));
        own && layout.array().is_none_or(|array| self.holds(&array.element, test))
            && by_offset(layout).into_iter().all(|(_, Member { offset, layout, .. })| {
                let least = std::mem::replace(&mut end, u64::from(*offset) + self.footprint(layout));
                test((*offset).into(), least, self.alignment(layout)) && self.holds(layout, test)
            })
    }

    /// The bytes in which no later member may start.
    fn footprint(self, layout: &Layout) -> u64 {
        let size = reach(layout);
        let is_padded = self != Self::Scalar && (stride(layout).is_some() || !layout.is_leaf());
        if is_padded { size.next_multiple_of(self.alignment(layout)) } else { size }
    }

    pub(super) fn alignment(self, layout: &Layout) -> u64 {
        let bytes = layout.scalar().map_or(1, |scalar| scalar.bytes().into());
        let vector =
            |count: u32| if self == Self::Scalar { bytes } else { bytes * u64::from(count.next_power_of_two()) };
        let inner = match (&layout.shape, layout.matrix_vectors()) {
            (_, Some((_, length))) => vector(length),
            (Shape::Sequence(Sequence { kind: SequenceKind::Vector, count, .. }), _) => {
                return vector(count.unwrap_or(1));
            }
            (Shape::Sequence(array), _) => self.alignment(&array.element),
            (Shape::Struct { members, .. }, _) => members.iter().map(|m| self.alignment(&m.layout)).max().unwrap_or(1),
            (Shape::Scalar(_) | Shape::Opaque, _) => return bytes,
        };
        if self == Self::Std140 { inner.max(16) } else { inner }
    }
}

/// The stride of an array or a matrix, and the size of each thing that it steps over.
pub(super) fn stride(layout: &Layout) -> Option<(u32, u32)> {
    match layout.array() {
        Some(array) => Some((array.stride, array.element.size)),
        None => Some((layout.matrix_stride()?, layout.matrix_vectors()?.1 * layout.scalar()?.bytes())),
    }
}

/// The members with their indices, the lowest offset first.
pub(super) fn by_offset(layout: &Layout) -> Vec<(u32, &Member)> {
    let mut members: Vec<_> = (0..).zip(layout.members()).collect();
    members.sort_by_key(|(_, member)| member.offset);
    members
}

/// Whether it ends in a runtime array.
pub(super) fn is_open(layout: &Layout) -> bool {
    layout.array().is_some_and(|array| array.count.is_none()) || layout.members().iter().any(|m| is_open(&m.layout))
}

/// Its size, where a runtime array goes on past every offset.
fn reach(layout: &Layout) -> u64 {
    if is_open(layout) { 1 << 32 } else { layout.size.into() }
}

/// An overlap or a misalignment, which no rule set allows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// It names the members.
    pub message: String,
    /// Where it first shows.
    pub bytes: Range<u64>,
}

/// The faults of a layout. Of an array, only those of the first element are listed.
pub fn faults(layout: &Layout) -> Vec<Fault> {
    let mut faults = Vec::new();
    if !Rules::Scalar.allow(layout) {
        collect_faults(&Part::root(layout), &mut faults);
    }
    faults
}

fn collect_faults(part: &Part, faults: &mut Vec<Fault>) {
    let Part { path, offset, layout, .. } = part;
    let mut report = |message, bytes| faults.push(Fault { message, bytes });
    if let Some((stride, size)) = stride(layout) {
        let (alignment, second) = (Rules::Scalar.alignment(layout), offset + u64::from(stride));
        if stride < size {
            let message =
                format!("the elements of `{path}` overlap: each has {size} bytes, but the stride is {stride}");
            report(message, second..offset + u64::from(size));
        } else if u64::from(stride) % alignment != 0 {
            let message = format!("`{path}` is misaligned: its stride {stride} is no multiple of {alignment}");
            report(message, second..second + u64::from(size));
        }
    }
    let end = |member: &Part| member.offset + reach(member.layout);
    let members: Vec<_> = by_offset(layout).into_iter().filter_map(|(index, _)| part.child(index)).collect();
    let mut furthest: Option<&Part> = None;
    for member in &members {
        let (Part { path, offset: start, .. }, alignment) = (member, Rules::Scalar.alignment(member.layout));
        if (start - offset) % alignment != 0 {
            let message =
                format!("`{path}` is misaligned: its offset {} is no multiple of {alignment}", start - offset);
            report(message, *start..start + alignment);
        }
        if let Some(other) = furthest.filter(|other| end(other) > *start) {
            report(
                format!("`{path}` overlaps `{}` from byte {start}", other.path),
                *start..end(other).min(end(member)),
            );
        }
        furthest = furthest.filter(|other| end(other) > end(member)).or(Some(member));
    }
    let element = layout.array().and_then(|_| part.child(0));
    members.iter().chain(&element).for_each(|inner| collect_faults(inner, faults));
}
