//! The mistakes that one message, or one look at a pipeline or a command, is enough to tell.

mod cause;
mod control;
mod interface;
mod stray;

use std::sync::Arc;
use std::time::Duration;

pub use interface::unfed_inputs;
use softlane_shader::probe::{Attribute, Data, Event, Fetch, Object, Place, Space, Texel, unwritten_origin};
use softlane_shader::{Resource, ScalarKind, Shader, join_path};

use crate::lane::{Lane, access, count, tuple};
use crate::tally::{Mistake, Sighting, Tally, identify, source};
use crate::{Finding, Kind, Occurrence, Run};

pub(crate) fn observe(tally: &mut Tally, run: &Run, lane: Lane, timeout: Option<Duration>) {
    let site = lane.message.site;
    let mut note = |kind, subject, instruction, describe: &dyn Fn() -> Finding| {
        let sighting = Sighting { site, invocation: lane.id(), instruction, other: None };
        tally.note(run, Mistake { kind, subject }, sighting, describe);
    };
    let (at, here) = (site.instruction, [site.instruction, 0]);
    match &site.event {
        Event::Stray(it) => {
            let fault = stray::Fault::of(lane, it);
            let subject = match (fault.kind(), it.place.object.space) {
                (Kind::BufferTooSmall | Kind::UnboundDescriptor, Space::Descriptor(it)) => [it.set, it.binding],
                _ => here,
            };
            note(fault.kind(), subject, at, &|| fault.describe(lane, it));
        }
        Event::Texel(it) => note(Kind::OutOfBounds, here, at, &|| texel(lane, it)),
        Event::Attribute(it) => note(Kind::OutOfBounds, [it.location, 1], at, &|| attribute(lane, it)),
        Event::Barrier { arrived, invocations, innermost } if control::speaks_for_group(lane, *arrived) => {
            let describe = || control::barrier(lane, *arrived, *invocations, innermost.as_ref());
            note(Kind::DivergentBarrier, here, at, &describe);
        }
        // The flag is seen by whichever loop runs just then, which may be a short one inside the guilty one.
        Event::Cancelled(loops) if let Some(it) = loops.iter().max_by_key(|it| lane.long(it.iterations)) => {
            note(Kind::Timeout, [it.instruction, 0], it.instruction, &|| control::runaway(lane, it, timeout));
        }
        Event::DivisionByZero => note(Kind::DivisionByZero, here, at, &|| {
            let hint = "test the divisor first: softlane gives zero, but GPUs give other values";
            by(lane, Finding::new("integer division by zero", hint))
        }),
        Event::Unwritten { tag, variables } => {
            let (number, byte) = unwritten_origin(lane.get(*tag));
            // Every use of one variable is the same mistake.
            note(Kind::UnwrittenMemory, [number as u32, 1], at, &|| unwritten(lane, variables.get(number), byte));
        }
        Event::NotFinite(place, data) => note(Kind::NotFinite, here, at, &|| not_finite(lane, place, data)),
        _ => {}
    }
}

fn by(lane: Lane, mut finding: Finding) -> Finding {
    finding.first.invocation = Some(lane.invocation());
    finding
}

/// A finding with the path, the binding and the bytes of a place, as far as it has them.
pub(crate) fn about_place(lane: Lane, place: &Place, message: String, hint: &str) -> Finding {
    let mut finding = Finding::new(message, hint);
    let (space, has_bytes) = (place.object.space, place.object.layout.size > 0 || !place.indices.is_empty());
    finding.first.path = Some(lane.path(place));
    finding.first.bytes =
        (has_bytes && !matches!(space, Space::Local | Space::Input | Space::Patch)).then(|| lane.bytes(place));
    match space {
        Space::Descriptor(it) => (finding.set, finding.binding) = (Some(it.set), Some(it.binding)),
        Space::Shared if place.start.is_none() => finding.size = Some(place.object.layout.size),
        _ => {}
    }
    finding
}

fn at_place(lane: Lane, place: &Place, message: String, hint: &str) -> Finding {
    by(lane, about_place(lane, place, message, hint))
}

fn texel(lane: Lane, Texel { verb, place, coordinates, level, sample }: &Texel) -> Finding {
    let outside = |pair: &Option<[_; 2]>, unit| {
        let [index, limit] = pair.filter(|&[index, limit]| lane.get(index) >= lane.get(limit))?;
        Some(format!("{unit} {} of an image with {}", lane.signed(index), count(lane.get(limit), unit)))
    };
    let texel = tuple(coordinates.iter().map(|&[coordinate, _]| lane.signed(coordinate)));
    let extent = coordinates.iter().map(|&[_, count]| lane.get(count).to_string()).collect::<Vec<_>>().join(" x ");
    let level_name = level.map(|[level, _]| format!(" in level {}", lane.get(level))).unwrap_or_default();
    let detail = outside(level, "level").or(outside(sample, "sample"));
    let detail = detail.unwrap_or_else(|| format!("texel {texel} of an image of {extent} texels{level_name}"));
    let message = format!("{} `{}` at {texel} is outside the image", access(*verb), lane.path(place));
    let hint = "compare the coordinates with `imageSize` or `textureSize` first; no address mode applies to a fetch";
    at_place(lane, place, message, hint).with_detail(detail)
}

fn unwritten(lane: Lane, variable: Option<&Arc<Object>>, byte: u32) -> Finding {
    let path = variable.map_or_else(String::new, |it| {
        join_path(&it.name, &it.layout.scalar_at(byte.into()).map(|part| part.path).unwrap_or_default())
    });
    let hint = "give the variable a value on every path to here: softlane reads zero, but GPUs read anything";
    let mut finding = Finding::new(format!("use of `{path}`, which nothing has written"), hint);
    finding.first.path = Some(path);
    by(lane, finding)
}

fn not_finite(lane: Lane, place: &Place, data: &Data) -> Finding {
    let mut offsets = Vec::new();
    data.layout.for_each_scalar(0, &mut |offset, _| offsets.push(offset));
    let mut floats = lane.numbers(data).into_iter().zip(offsets).filter(|(it, _)| it.scalar.kind == ScalarKind::Float);
    let first = floats.find(|(it, _)| !it.float().is_finite());
    let what = match first {
        Some((it, _)) if it.float().is_nan() => "a NaN",
        Some(_) => "an infinity",
        None => "a NaN or an infinity",
    };
    let member = first.and_then(|(_, at)| data.layout.scalar_at(at.into())).filter(|_| !data.layout.is_leaf());
    let path = join_path(&lane.path(place), &member.map(|member| member.path).unwrap_or_default());
    let hint =
        "look for a division by zero, a zero vector in `normalize`, or a negative operand of `sqrt`, `pow` or `log`";
    let mut finding = at_place(lane, place, format!("{what} reaches `{path}`"), hint);
    finding.first.path = Some(path);
    finding.with_detail(format!("the value is {}", lane.value(data)))
}

fn attribute(lane: Lane, Attribute { place, location, fetch }: &Attribute) -> Finding {
    let &Fetch { binding, offset, bytes, element, stride, size } = fetch;
    let (element, [stride, size]) = (lane.signed(element), [stride, size].map(|it| i64::from(lane.get(it))));
    let start = element * stride + i64::from(offset);
    let whole = (size - i64::from(offset + bytes)).checked_div_euclid(stride).map_or(0, |last| (last + 1).max(0));
    let message = format!("read of `{}` is outside its vertex buffer", lane.path(place));
    let hint = "check the draw's counts and offsets, its indices and the stride against the size of the buffer";
    let mut finding = at_place(lane, place, message, hint).with_detail(format!("element {element}"));
    (finding.first.bytes, finding.size) = (Some([start, start + i64::from(bytes) - 1]), Some(size as u32));
    let whole = count(whole, "element");
    finding
        .notes
        .push(format!("Location {location}, vertex binding {binding}, which holds {whole} at stride {stride}"));
    finding
}

/// The finding, if a draw of `count` indices from `first` on needs more than the `size` bytes that are bound.
pub fn short_index_buffer(first: u32, indices: u32, index_bytes: u32, size: usize) -> Option<Finding> {
    let (end, there) = (i64::from(first) + i64::from(indices), size as i64 / i64::from(index_bytes));
    (end > there).then(|| {
        let stray = there.max(first.into());
        let message = format!("read of indices {stray}..{} is outside the index buffer", end - 1);
        let hint = "check the draw's first index and count, and the index type, against the size of the buffer";
        let bytes = Some([stray * i64::from(index_bytes), end * i64::from(index_bytes) - 1]);
        let note = format!(
            "the draw takes {indices} indices from {first} on; the buffer holds {there} of {} bits",
            8 * index_bytes
        );
        Finding {
            id: identify(("indices", first, indices, size)),
            kind: Kind::OutOfBounds,
            first: Occurrence { bytes, ..Occurrence::default() },
            size: size.try_into().ok(),
            notes: vec![note],
            ..Finding::new(message, hint)
        }
    })
}

/// For a resource of a shader in a descriptor set that no command has bound.
pub fn missing_set(shader: &Shader, Resource { binding, name, .. }: &Resource) -> Finding {
    let path = name.as_deref().filter(|name| !name.is_empty()).map(String::from);
    let user = path.as_ref().map_or("a shader".into(), |path| format!("`{path}`"));
    let message = format!("{user} needs descriptor set {}, which is not bound", binding.set);
    Finding {
        id: identify(("set", shader.module().fingerprint(), binding.set)),
        kind: Kind::UnboundDescriptor,
        first: Occurrence { path, ..Occurrence::default() },
        set: Some(binding.set),
        binding: Some(binding.binding),
        source: source(shader.module(), shader.stage(), 0),
        ..Finding::new(message, "bind the set, at this bind point, before the command")
    }
}
