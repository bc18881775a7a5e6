//! A block as a list of rows in the order of its bytes, which every view of it shares.

use softlane_shader::{Layout, Part, SequenceKind};

use super::rules::{by_offset, stride};

pub enum Row<'a> {
    /// A leaf, or a struct or an array of structs, whose parts follow.
    Part(Part<'a>),
    Padding {
        offset: u64,
        size: u64,
    },
}

/// How many elements of each array of structs can be listed with no more than `most_leaves`: all, or else the first.
pub fn elements_within(layout: &Layout, most_leaves: u64) -> u32 {
    fn leaves(layout: &Layout) -> u64 {
        match layout.array() {
            _ if layout.is_leaf() => 1,
            Some(array) => leaves(&array.element).saturating_mul(array.count.unwrap_or(1).max(1).into()),
            None => {
                layout.members().iter().fold(0, |sum: u64, member| sum.saturating_add(leaves(&member.layout))).max(1)
            }
        }
    }
    if leaves(layout) <= most_leaves { u32::MAX } else { 1 }
}

/// The rows, with the first `elements` of each array of structs.
pub fn outline(layout: &Layout, elements: u32) -> Vec<Row<'_>> {
    let mut rows = Vec::new();
    add_inside(&Part::root(layout), elements, &mut rows);
    rows
}

fn add_inside<'a>(part: &Part<'a>, elements: u32, rows: &mut Vec<Row<'a>>) {
    let pad = |rows: &mut Vec<Row>, offset: u64, end: u64| {
        rows.extend((end > offset).then(|| Row::Padding { offset, size: end - offset }));
    };
    if let Some(array) = part.layout.array().filter(|_| !part.layout.is_leaf()) {
        for element in part.children(elements) {
            add_inside(&element, elements, rows);
            pad(rows, element.offset + element.layout.extent(), element.offset + u64::from(array.stride));
        }
    }
    let mut end = part.offset;
    for member in by_offset(part.layout).into_iter().filter_map(|(index, _)| part.child(index)) {
        pad(rows, end, member.offset);
        end = end.max(member.offset + member.layout.extent());
        let outer = (!member.layout.is_leaf()).then(|| member.clone());
        rows.push(Row::Part(member));
        outer.inspect(|outer| add_inside(outer, elements, rows));
    }
}

/// The type of a part, with a device address as `Node*`.
pub fn type_name(part: &Part) -> String {
    let name = part.layout.to_string();
    let Some(target) = part.member.and_then(|member| member.points_to.as_deref()) else { return name };
    format!("{target}*{}", &name[name.find('[').unwrap_or(name.len())..])
}

/// `row` or `column`, for a matrix or an array of them.
pub fn majorness(layout: &Layout) -> Option<&'static str> {
    match layout.array_element().sequence()?.kind {
        SequenceKind::RowMajorMatrix => Some("row"),
        SequenceKind::ColumnMajorMatrix => Some("column"),
        SequenceKind::Vector | SequenceKind::Array => None,
    }
}

/// The padding inside a leaf, in words.
pub fn inner_padding(layout: &Layout) -> String {
    let gap = |layout: &Layout| {
        let (stride, size) = stride(layout)?;
        let used = layout.array().map_or(size.into(), |array| array.element.extent());
        let unit = if layout.array().is_some() { "element" } else { majorness(layout)? };
        u64::from(stride).checked_sub(used).filter(|&gap| gap > 0).map(|gap| format!("{gap} after each {unit}"))
    };
    let levels = std::iter::successors(Some(layout), |layout| Some(&*layout.array()?.element));
    levels.filter(|_| layout.is_leaf()).filter_map(gap).collect::<Vec<_>>().join(", ")
}
