//! The contents of buffers as values, through a block's explicit [`Layout`].

pub mod json;
mod scalar;

use softlane_shader::{Layout, Sequence, Shape};

/// The largest buffer, in bytes.
pub(crate) const MAX_BYTES: usize = softlane_device::limits::BUFFER_RANGE as usize;

/// Looks through the structs that naga, Slang and DXC wrap around a value, and gives its offset too.
pub(crate) fn unwrapped(layout: &Layout) -> (usize, &Layout) {
    let Shape::Struct { name, members } = &layout.shape else { return (0, layout) };
    let [member] = &members[..] else { return (0, layout) };
    let made_up = name.as_deref().is_some_and(|name| name.starts_with("_Array_") || name.starts_with("_MatrixStorage"));
    if !made_up && !matches!(member.name.as_deref(), None | Some("" | "__member0" | "_m0")) {
        return (0, layout);
    }
    let (offset, inner) = unwrapped(&member.layout);
    (member.offset as usize + offset, inner)
}

/// The elements of a sequence that has `room` bytes from its start on. The last needs no padding.
pub(crate) fn length(sequence: &Sequence, room: usize) -> usize {
    let after_first = room.checked_sub(sequence.element.size as usize);
    let fitting = after_first.map_or(0, |rest| rest / sequence.stride.max(1) as usize + 1);
    sequence.count.map_or(fitting, |count| count as usize)
}

/// How many numbers a value has, with a runtime array taken as empty.
pub(crate) fn scalar_count(layout: &Layout) -> usize {
    match &layout.shape {
        Shape::Scalar(_) => 1,
        Shape::Sequence(sequence) => scalar_count(&sequence.element).saturating_mul(sequence.count.unwrap_or(0) as _),
        Shape::Struct { members, .. } => {
            members.iter().fold(0, |sum, member| sum.saturating_add(scalar_count(&member.layout)))
        }
        Shape::Opaque => 0,
    }
}
