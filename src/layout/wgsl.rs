//! Undoes what naga does to the types of WGSL, so that blocks read as they were written. No byte moves.

use std::sync::Arc;

use softlane_shader::{Block, Layout, Member, Sequence, SequenceKind, Shape};

/// Uniform blocks cannot hold WGSL's matrices of two rows, so naga makes copies of their types with this prefix, in
/// which each column is a member.
const COPY_PREFIX: &str = "std140_";

/// Also takes away the nameless struct around a variable.
pub fn as_written(block: Block) -> Block {
    let layout = variable_type(&block.layout);
    if let Shape::Struct { name, .. } = &layout.shape {
        return Block { name: name.as_deref().map_or(block.name, String::from), layout, ..block };
    }
    let name = block.instance.clone().unwrap_or(block.name);
    let members = vec![Member { name: Some(name.as_str().into()), offset: 0, layout, points_to: None }];
    Block { name, layout: Layout::new(Shape::Struct { name: None, members }), ..block }
}

/// The type of the variable whose block has this layout.
pub fn variable_type(block: &Arc<Layout>) -> Arc<Layout> {
    match block.members() {
        [Member { name: None, offset: 0, layout, .. }] => restore(layout),
        _ => restore(block),
    }
}

fn restore(layout: &Arc<Layout>) -> Arc<Layout> {
    match &layout.shape {
        Shape::Sequence(array) => Layout::new(Shape::Sequence(Sequence { element: restore(&array.element), ..*array })),
        Shape::Struct { name: Some(name), members } if name.starts_with(COPY_PREFIX) => {
            let is_next_column = |first: &Member, next: &Member| {
                column(first).is_some_and(|(matrix, index)| column(next) == Some((matrix, index.wrapping_add(1))))
            };
            let mut members: Vec<_> = members.chunk_by(is_next_column).map(merge).collect();
            if name.contains('<') && members.len() == 1 {
                return members.remove(0).layout;
            }
            Layout::new(Shape::Struct { name: Some(name[COPY_PREFIX.len()..].into()), members })
        }
        _ => layout.clone(),
    }
}

/// The matrix and the index in a name such as `turn_col1` or `col1`.
fn column(member: &Member) -> Option<(&str, u32)> {
    let (matrix, index) = member.name.as_deref()?.rsplit_once("col")?;
    Some((matrix.strip_suffix('_').or(matrix.is_empty().then_some(""))?, index.parse().ok()?))
}

/// One member, or the columns of one matrix.
fn merge(run: &[Member]) -> Member {
    let first = &run[0];
    let (name, layout) = match (run, column(first)) {
        ([_, second, ..], Some((matrix, _))) => {
            let (count, stride) = (Some(run.len() as u32), second.offset - first.offset);
            let columns =
                Sequence { kind: SequenceKind::ColumnMajorMatrix, element: first.layout.clone(), count, stride };
            (Some(matrix.into()), Layout::new(Shape::Sequence(columns)))
        }
        _ => (first.name.clone(), restore(&first.layout)),
    };
    Member { name, offset: first.offset, layout, points_to: None }
}
