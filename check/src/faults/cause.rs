//! Guesses, from the size of a range, how the host laid out its data.

use softlane_shader::{Layout, Part, SequenceKind, Shape, join_path};

use crate::lane::count;

#[derive(Default)]
pub struct Cause {
    pub notes: Vec<String>,
    pub hint: Option<String>,
}

/// How the host may have packed the data.
#[derive(Clone, Copy, PartialEq)]
enum Packing {
    /// As a C compiler lays out scalars and arrays of them.
    Tight,
    Std430,
}

impl Packing {
    fn name(self) -> &'static str {
        if self == Self::Tight { "tightly packed" } else { "in std430" }
    }

    /// The size, without padding at the end of a vector, and the alignment.
    fn measure(self, layout: &Layout) -> (u64, u64) {
        match &layout.shape {
            Shape::Scalar(scalar) => (scalar.bytes().into(), scalar.bytes().into()),
            Shape::Sequence(sequence) => {
                let (count, (size, alignment)) =
                    (u64::from(sequence.count.unwrap_or(0)), self.measure(&sequence.element));
                let is_wide = self == Self::Std430 && sequence.kind == SequenceKind::Vector;
                let alignment_of_all = if is_wide { alignment * count.next_power_of_two() } else { alignment };
                (count.saturating_mul(round_up(size, alignment)), alignment_of_all)
            }
            _ => {
                let (end, alignment) = layout.members().iter().fold((0, 1), |(end, widest): (u64, u64), member| {
                    let (size, alignment) = self.measure(&member.layout);
                    (round_up(end, alignment).saturating_add(size), widest.max(alignment))
                });
                (round_up(end, alignment), alignment)
            }
        }
    }

    fn stride(self, element: &Layout) -> u64 {
        let (size, alignment) = self.measure(element);
        round_up(size, alignment).max(1)
    }

    /// Says of the first part that this packing would put elsewhere, how the shader has it.
    fn first_difference(self, root: &str, part: &Part) -> Option<String> {
        let path = |part: &Part| join_path(root, &part.path);
        if let Some(sequence) = part.layout.sequence().filter(|it| it.kind != SequenceKind::Vector) {
            let (decoration, stride) =
                part.layout.matrix_stride().map_or(("Array", sequence.stride), |it| ("Matrix", it));
            let (packed, element) = (self.stride(&sequence.element), &sequence.element);
            let here = || format!("`{}` has {decoration}Stride {stride}, not {packed}, for each {element}", path(part));
            return (packed != u64::from(stride)).then(here).or_else(|| self.first_difference(root, &part.child(0)?));
        }
        let mut end = 0;
        part.children(0).find_map(|member| {
            let (size, alignment) = self.measure(member.layout);
            let (packed, offset) = (round_up(end, alignment), member.offset - part.offset);
            end = packed.saturating_add(size);
            let here = || format!("`{}` ({}) is at offset {offset}, not {packed}", path(&member), member.layout);
            (packed != offset).then(here).or_else(|| self.first_difference(root, &member))
        })
    }
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

/// For a block in `size` bytes. `index` is the one that a faulting access had into its runtime array.
pub fn explain(name: &str, block: &Layout, size: u64, index: Option<i64>) -> Cause {
    let root = Part::root(block);
    let runtime = root.children(0).find(|member| member.layout.array().is_some_and(|array| array.count.is_none()));
    match (runtime, index) {
        (Some(array), Some(index)) if size >= array.offset => explain_array(name, &array, size - array.offset, index),
        _ if size < block.size.into() => explain_block(name, &root, size),
        _ => Cause::default(),
    }
}

fn explain_block(name: &str, block: &Part, size: u64) -> Cause {
    let needs = format!("the block needs {} bytes", block.layout.size);
    let fits = |packing: &Packing| packing.measure(block.layout).0 == size;
    let exact = [Packing::Tight, Packing::Std430].into_iter().find(fits);
    match (exact, exact.unwrap_or(Packing::Std430).first_difference(name, block)) {
        (Some(packing), Some(difference)) => {
            let note = format!("the bound {size} bytes are exactly its size {}", packing.name());
            Cause { notes: vec![format!("{needs}: {difference}"), note], hint: Some(advice(packing, block)) }
        }
        (_, Some(difference)) => Cause { notes: vec![format!("{needs}: {difference}")], hint: None },
        (_, None) => Cause { notes: vec![needs], hint: None },
    }
}

fn explain_array(name: &str, array: &Part, room: u64, index: i64) -> Cause {
    let sequence = array.layout.array().expect("it is an array");
    let (path, stride) = (join_path(name, &array.path), u64::from(sequence.stride.max(1)));
    // The last element needs no padding.
    let whole = (room + stride.saturating_sub(sequence.element.size.into())) / stride;
    let (rest, elements) = (room.saturating_sub(whole * stride), count(whole as i64, "element"));
    let mut notes = vec![format!("the range holds {elements} of `{path}`, at ArrayStride {stride}")];
    if rest > 0 {
        notes[0] += &format!(", and {} more: no whole number of elements", count(rest as i64, "byte"));
    }
    // The host's data explains the fault only if it has the element that the shader wanted.
    let fits = |packing: &Packing| {
        let packed = packing.stride(&sequence.element);
        packed < stride && room.is_multiple_of(packed) && (index as u64) < room / packed
    };
    let packing = [Packing::Tight, Packing::Std430].into_iter().find(fits);
    notes.extend(packing.map(|packing| {
        let (packed, element) = (packing.stride(&sequence.element), &sequence.element);
        format!(
            "its {room} bytes are exactly {} of {element} at {packed} bytes each, {}",
            room / packed,
            packing.name()
        )
    }));
    let off_by_one = || "the index is one past the last: look for `>` in place of `>=`, or `<=` in place of `<`".into();
    let hint = packing.map(|packing| advice(packing, array));
    Cause { notes, hint: hint.or_else(|| (rest == 0 && index as u64 == whole).then(off_by_one)) }
}

fn advice(packing: Packing, part: &Part) -> String {
    let is_std140 = Packing::Std430.first_difference("", part).is_some();
    let (cause, remedy) = match (packing, is_std140) {
        (Packing::Tight, true) => ("tight data for a std140 block, which pads array elements to 16 bytes", "scalar"),
        (Packing::Std430, _) => ("std430 data for a std140 block, which pads array elements to 16 bytes", "std430"),
        _ if has_vec3(part.layout) => ("vec3s packed at 12 bytes, where the shader aligns each to 16", "scalar"),
        _ => ("tight data, where the shader aligns vectors to their size", "scalar"),
    };
    format!(
        "the likely cause is {cause}\npad the host's data as `softlane layout` shows, or declare the block `{remedy}`"
    )
}

fn has_vec3(layout: &Layout) -> bool {
    match layout.sequence() {
        Some(it) => it.kind == SequenceKind::Vector && it.count == Some(3) || has_vec3(&it.element),
        None => layout.members().iter().any(|member| has_vec3(&member.layout)),
    }
}
