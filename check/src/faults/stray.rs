//! Accesses outside an array or a range, and through descriptors that are not there.

use softlane_shader::probe::{Place, Space, Stray};
use softlane_shader::{SequenceKind, Shape, join_path};

use super::{at_place, cause};
use crate::lane::{Lane, access, count};
use crate::{Finding, Kind};

/// What is wrong with an access. The first that applies counts.
#[derive(Clone, Copy)]
pub enum Fault {
    NotInLayout,
    /// The index among descriptors or vertices.
    Element {
        index: i64,
        count: u32,
    },
    Unbound,
    /// The index at this step of the path.
    Index(usize),
    Outside,
    SmallBuffer,
}

impl Fault {
    pub fn of(lane: Lane, Stray { place, elements, range, .. }: &Stray) -> Self {
        let (index, is_descriptor) =
            (place.element.map_or(0, |it| lane.signed(it)), matches!(place.object.space, Space::Descriptor(_)));
        let range = range.map(|(start, end)| i64::from(start)..i64::from(lane.get(end)));
        let stray_step = lane.steps(place).position(|(layout, index)| {
            layout.sequence().is_some_and(|it| index < 0 || it.count.is_some_and(|count| index >= count.into()))
        });
        let [first, last] = lane.bytes(place);
        match (elements.map(|count| lane.get(count)), stray_step) {
            (Some(0), _) => Self::NotInLayout,
            (Some(count), _) if place.start.is_none() && !(0..count.into()).contains(&index) => {
                Self::Element { index, count }
            }
            _ if is_descriptor && range.as_ref().is_none_or(|range| range.end == 0) => Self::Unbound,
            (_, Some(step)) => Self::Index(step),
            _ if is_descriptor && range.is_some_and(|it| it.contains(&first) && it.contains(&last)) => {
                Self::SmallBuffer
            }
            _ => Self::Outside,
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::NotInLayout | Self::Unbound => Kind::UnboundDescriptor,
            Self::Element { .. } | Self::Index(_) => Kind::IndexOutOfRange,
            Self::Outside => Kind::OutOfBounds,
            Self::SmallBuffer => Kind::BufferTooSmall,
        }
    }

    pub fn describe(self, lane: Lane, stray: &Stray) -> Finding {
        let Stray { verb, place, range, .. } = stray;
        let (path, size) = (lane.path(place), range.map(|(_, end)| lane.get(end)));
        let what = if place.object.layout.shape == Shape::Opaque { "use of" } else { access(*verb) };
        let new = |fault: &str, hint: &str| at_place(lane, place, format!("{what} `{path}`{fault}"), hint);
        let finding = match self {
            Self::NotInLayout => new(
                ", whose descriptor is unbound: the pipeline layout has no such binding",
                "bind a resource there, or correct the set and the binding in the shader",
            ),
            Self::Unbound => new(
                ", whose descriptor is unbound",
                "write the descriptor before the command runs, with a range that is not empty",
            ),
            Self::Element { index, count } => {
                let unit = if let Space::Descriptor(_) = place.object.space { "descriptors" } else { "vertices" };
                new(&format!(": index {index} into an array of {count} {unit}"), &index_hint(index, count))
            }
            Self::Index(step) => inner_index(lane, place, step, size, &new),
            Self::Outside => outside(lane, stray, &new),
            Self::SmallBuffer => {
                let name = match &place.object.name[..] {
                    "" => place.object.layout.to_string(),
                    _ => lane.partial_path(place, 0),
                };
                let (size, needed) = (count(size.unwrap_or(0), "byte"), place.object.layout.size);
                let message = format!("the buffer of `{name}` is smaller than its block: {size}, of {needed}");
                explained(lane, stray, Finding { message, ..new("", "bind a range that holds the whole block") })
            }
        };
        let is_bound = !matches!(self, Self::NotInLayout | Self::Unbound | Self::Element { .. });
        Finding { size: size.filter(|_| is_bound).or(finding.size), ..finding }
    }
}

fn index_hint(index: i64, count: u32) -> String {
    match index {
        ..0 => "the index is negative, or is unsigned and has wrapped below zero".into(),
        _ if index == i64::from(count) => format!("the last index is {}: look for `<=` in place of `<`", index - 1),
        _ => format!("keep the index below {count}, or make the array longer"),
    }
}

fn inner_index(
    lane: Lane,
    place: &Place,
    step: usize,
    size: Option<u32>,
    new: &dyn Fn(&str, &str) -> Finding,
) -> Finding {
    let (layout, index) = lane.steps(place).nth(step).expect("the place has this step");
    let sequence = layout.sequence().expect("it is a sequence that is indexed");
    let whole = match (sequence.kind, sequence.count) {
        (_, None) => "a runtime array".into(),
        (SequenceKind::Array, Some(length)) => format!("an array of {length}"),
        (SequenceKind::Vector, Some(length)) => format!("a vector of {length} components"),
        (_, Some(length)) => format!("a matrix of {length} columns"),
    };
    let finding = new(&format!(": index {index} into {whole}"), &index_hint(index, sequence.count.unwrap_or(0)));
    let Some([first, _]) = finding.first.bytes else { return finding };
    let inside = u64::try_from(first - place.start.map_or(0, |start| lane.signed(start))).ok();
    let victim = inside.and_then(|byte| place.object.layout.scalar_at(byte).filter(|part| part.holds(byte)));
    let detail = match (victim, size) {
        (_, Some(size)) if !(0..size.into()).contains(&first) => "that is outside the bound range too".into(),
        (Some(it), _) => format!("byte offset {first} is `{}`", join_path(&lane.partial_path(place, 0), &it.path)),
        (None, _) if (0..place.object.layout.size.into()).contains(&first) => format!("byte offset {first} is padding"),
        (None, _) => format!("byte offset {first} is outside the variable's members"),
    };
    finding.with_detail(detail)
}

fn outside(lane: Lane, stray: &Stray, new: &dyn Fn(&str, &str) -> Finding) -> Finding {
    let Stray { place, range, .. } = stray;
    let (start, size) = range.map_or((0, 0), |(start, end)| (start, lane.get(end)));
    let address = place.slot.map(|slot| (u64::from(lane.get(slot)) << 32).wrapping_add_signed(lane.bytes(place)[0]));
    let noted = |finding: Finding, note: String| Finding { notes: vec![note], ..finding };
    match (place.object.space, address) {
        (Space::PushConstants, _) => {
            let hint = "give the stage a push-constant range that covers the block, and push all of it";
            let note = match size.checked_sub(1) {
                Some(last) => format!("the pipeline layout gives this stage bytes {start}..{last}"),
                None => "the pipeline layout gives this stage no push constants".into(),
            };
            explained(lane, stray, noted(new(" is outside the push-constant range", hint), note))
        }
        (_, Some(address)) if size == 0 => {
            let hint = "the address is null or made up, its buffer is gone, or it lies before the start of its buffer";
            new(" goes through a device address that no buffer has", hint).with_detail(format!("address {address:#x}"))
        }
        (_, Some(address)) => {
            let hint = "keep the index within the buffer that the address came from";
            let finding = new(" is outside the buffer of its device address", hint);
            explained(lane, stray, finding.with_detail(format!("address {address:#x}")))
        }
        (Space::Shared, _) => new(" is outside shared memory", "keep the pointer within its variable"),
        _ => {
            let hint = "compare the index with the array's `length()` first, or bind a larger range";
            explained(lane, stray, new(" is outside the bound range", hint))
        }
    }
}

/// Adds what the size of the range says about the cause.
fn explained(lane: Lane, Stray { place, range, .. }: &Stray, mut finding: Finding) -> Finding {
    let start = place.start.map_or(0, |start| lane.signed(start));
    if let Some(size @ 1..) = range.and_then(|(_, end)| u64::try_from(i64::from(lane.get(end)) - start).ok()) {
        let is_runtime =
            |(layout, _): &(&softlane_shader::Layout, _)| layout.array().is_some_and(|it| it.count.is_none());
        let index = lane.steps(place).find(is_runtime).map(|(_, index)| index);
        let cause = cause::explain(&lane.partial_path(place, 0), &place.object.layout, size, index);
        finding.notes.extend(cause.notes);
        finding.hint = cause.hint.unwrap_or(finding.hint);
    }
    finding
}
