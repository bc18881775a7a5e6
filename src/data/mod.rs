//! The contents of buffers as values, through a block's explicit [`Layout`].

pub mod json;
pub mod npy;
mod numbers;
pub(crate) mod pod;
mod scalar;
mod value;

use std::sync::Arc;

pub(crate) use numbers::spread;
pub use scalar::Number;
use softlane_shader::{Layout, Scalar, Sequence, SequenceKind, Shape};
pub use value::Value;

/// What is wrong with some data, as the rest of a sentence that starts with its name.
pub(crate) type Problem = String;

/// The largest buffer, in bytes.
pub(crate) const MAX_BYTES: usize = softlane_device::limits::BUFFER_RANGE as usize;

/// Looks through the structs that naga, Slang and DXC wrap around a value, and gives its offset too.
pub(crate) fn unwrapped(layout: &Layout) -> (usize, &Layout) {
    let Shape::Struct { name, members } = &layout.shape else { return (0, layout) };
    let [member] = &members[..] else { return (0, layout) };
    let made_up = name.as_deref().is_some_and(|name| name.starts_with("_Array_") || name.starts_with("_MatrixStorage"));
    if !made_up && !matches!(member.name.as_deref(), None | Some("" | "__member0" | "_m0" | "@data")) {
        return (0, layout);
    }
    let (offset, inner) = unwrapped(&member.layout);
    (member.offset as usize + offset, inner)
}

/// What a struct of one member holds, however deep, and its offset: the array of `buffer B { float values[]; }`.
pub(crate) fn content(layout: &Layout) -> (usize, &Layout) {
    let [member] = layout.members() else { return (0, layout) };
    let (offset, inner) = content(&member.layout);
    (member.offset as usize + offset, inner)
}

/// The runtime array that `layout` is or ends with, and its offset.
pub(crate) fn runtime_array(layout: &Layout) -> Option<(usize, &Sequence)> {
    let own = layout.sequence().filter(|sequence| sequence.count.is_none()).map(|array| (0, array));
    own.or_else(|| {
        let last = layout.members().last()?;
        runtime_array(&last.layout).map(|(offset, array)| (last.offset as usize + offset, array))
    })
}

/// The elements of a sequence that has `room` bytes from its start on. The last needs no padding.
pub(crate) fn length(sequence: &Sequence, room: usize) -> usize {
    let after_first = room.checked_sub(sequence.element.size as usize);
    let fitting = after_first.map_or(0, |rest| rest / sequence.stride.max(1) as usize + 1);
    sequence.count.map_or(fitting, |count| count as usize)
}

/// Makes `bytes` end with `count` elements of the runtime array at `offset`.
pub(crate) fn resize(bytes: &mut Vec<u8>, offset: usize, array: &Sequence, count: usize) -> Result<(), Problem> {
    bytes.truncate(offset);
    grow(bytes, offset.saturating_add(count.saturating_mul(array.stride.max(array.element.size) as usize)))
}

pub(crate) fn grow(bytes: &mut Vec<u8>, size: usize) -> Result<(), Problem> {
    bytes.resize(limited(size)?.max(bytes.len()), 0);
    Ok(())
}

pub(crate) fn limited(size: usize) -> Result<usize, Problem> {
    if size > MAX_BYTES { Err(format!("needs {size} bytes, and a buffer can have {MAX_BYTES}")) } else { Ok(size) }
}

/// Tightly packed numbers in nested arrays, the outermost first. `None` is a runtime array.
pub(crate) fn dense(scalar: Scalar, counts: &[Option<u32>]) -> Arc<Layout> {
    let one = Layout::new(Shape::Scalar(scalar));
    counts.iter().rev().fold(one, |element, &count| array_of(element, count))
}

pub(crate) fn array_of(element: Arc<Layout>, count: Option<u32>) -> Arc<Layout> {
    Layout::new(Shape::Sequence(Sequence { kind: SequenceKind::Array, stride: element.size, element, count }))
}

/// How many numbers a value of `size` bytes has.
pub(crate) fn number_count(layout: &Layout, size: usize) -> usize {
    let open = runtime_array(layout).map_or(0, |(offset, array)| {
        length(array, size.saturating_sub(offset)).saturating_mul(scalar_count(&array.element))
    });
    scalar_count(layout).saturating_add(open)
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
