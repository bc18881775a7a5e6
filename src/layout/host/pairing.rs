//! Decides which field of a host's struct stands for which member of a shader's.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use softlane_shader::{Layout, SequenceKind};

use super::{HostField, HostShape, HostType, is_filler, is_padding, plain};
use crate::layout::rules::{by_offset, is_open};

pub struct Pairs<'a> {
    /// The index of each member that is not itself padding, the lowest offset first, with its field.
    pub members: Vec<(u32, Option<HostField>)>,
    /// The fields that stand for no member.
    pub spare: Vec<&'a HostField>,
}

/// Pairs by name where that fits, whatever the style, and the rest in order.
pub fn pair<'a>(layout: &Layout, fields: &'a [HostField]) -> Pairs<'a> {
    let members: Vec<_> = by_offset(layout).into_iter().filter(|(_, member)| !is_filler(member)).collect();

    let mut free: Vec<_> = fields.iter().map(Some).collect();
    let mut paired = vec![None; members.len()];
    for style in [str::to_owned, plain] {
        let by_name: HashMap<_, _> = fields.iter().enumerate().map(|(at, field)| (style(&field.name), at)).collect();
        for (field, (index, member)) in paired.iter_mut().zip(&members).filter(|(field, _)| field.is_none()) {
            *field = by_name.get(&style(&member.label(*index as usize))).and_then(|&at| free[at].take()).cloned();
        }
    }

    let holds_data = |field: &&HostField| {
        !is_padding(&field.name) && (field.ty.size > 0 || matches!(field.ty.shape, HostShape::Array { .. }))
    };
    let (mut queue, mut spare): (VecDeque<_>, VecDeque<_>) = free.into_iter().flatten().partition(holds_data);
    let mut waiting = paired.iter().filter(|field| field.is_none()).count();
    for (field, (_, member)) in paired.iter_mut().zip(&members).filter(|(field, _)| field.is_none()) {
        // With fields to spare, one that lies in a gap is padding, whatever it is called.
        while queue.len() > waiting && queue[0].offset < member.offset.into() && lies_in_gap(queue[0], layout) {
            spare.extend(queue.pop_front());
        }
        waiting -= 1;
        *field = components(&mut queue, &member.layout, waiting).or_else(|| queue.pop_front().cloned());
    }
    let members = members.iter().map(|(index, _)| *index).zip(paired).collect();
    Pairs { members, spare: spare.into_iter().chain(queue).collect() }
}

/// Whether a field covers no byte that a member needs.
pub fn lies_in_gap(field: &HostField, layout: &Layout) -> bool {
    layout.members().iter().filter(|member| !is_filler(member)).all(|member| {
        let start = u64::from(member.offset);
        field.offset + field.ty.size <= start
            || !is_open(&member.layout) && start + u64::from(member.layout.size) <= field.offset
    })
}

/// Takes separate scalars such as `x, y, z` as one vector, if that leaves fields for the `waiting` members.
fn components(queue: &mut VecDeque<&HostField>, layout: &Layout, waiting: usize) -> Option<HostField> {
    let count = layout.sequence().filter(|sequence| sequence.kind == SequenceKind::Vector)?.count? as usize;
    let are_scalars = queue.iter().take(count).all(|field| matches!(field.ty.shape, HostShape::Scalar(_)));
    if !are_scalars || queue.len() < count + waiting {
        return None;
    }
    let offset = queue.iter().take(count).map(|field| field.offset).min()?;
    let fields: Vec<_> = queue.drain(..count).map(|f| HostField { offset: f.offset - offset, ..f.clone() }).collect();
    let size = fields.iter().map(|field| field.offset + field.ty.size).max()?;
    let name = fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(",");
    let ty = HostType { name: format!("{count} x {}", fields[0].ty.name), size, shape: HostShape::Struct(fields) };
    Some(HostField { name, offset, ty: Arc::new(ty) })
}
