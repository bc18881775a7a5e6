//! Pipeline layouts, and the *root*: the words through which a kernel finds everything that is bound.
//!
//! A root holds the address of the [`Environment`]; then for each set its address and the slots of its dynamic
//! buffers; then the push constants.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use bumpalo::Bump;
use softlane_rasterizer::prefetch;
use softlane_shader::Stage;

use crate::descriptor::{Contents, SetShape};
use crate::error::ensure;
use crate::{Result, SetLayout, limits};

/// What all the kernels of a submission share. A command with probes has its own.
#[repr(C)]
pub(crate) struct Environment<'a> {
    pub cancel: &'a AtomicU32,
    /// The table behind buffer device addresses.
    pub address_slots: u64,
    pub address_count: u32,
    /// What probes pass to the host.
    pub watch: u64,
}

#[derive(PartialEq, Eq, Hash)]
pub struct PipelineLayout {
    /// Each set, and where its words start in the root.
    pub(crate) sets: Vec<(Arc<SetShape>, usize)>,
    pub(super) push_constants_start: usize,
    pub(super) push_constant_bytes: usize,
    /// The bytes of push constants that each stage has been given.
    push_ranges: Vec<(Stage, Range<u32>)>,
}

impl PipelineLayout {
    /// A layout in which every stage has all of the push constants.
    pub fn new(layouts: &[Arc<SetLayout>], push_constant_bytes: usize) -> Result<Arc<Self>> {
        let end = push_constant_bytes.try_into().unwrap_or(u32::MAX);
        Self::with_push_ranges(layouts, Stage::ALL.map(|stage| (stage, 0..end)).into())
    }

    pub fn with_push_ranges(layouts: &[Arc<SetLayout>], push_ranges: Vec<(Stage, Range<u32>)>) -> Result<Arc<Self>> {
        Self::of_shapes(&Vec::from_iter(layouts.iter().map(|layout| &layout.shape)), push_ranges)
    }

    /// This layout, with the sets and the push constants that only the other has.
    pub fn union(&self, other: &Self) -> Result<Arc<Self>> {
        let shape = |index: usize| {
            let shapes = [other, self].into_iter().filter_map(|layout| Some(&layout.sets.get(index)?.0));
            shapes.max_by_key(|shape| !shape.bindings.is_empty())
        };
        let added = other.push_ranges.iter().filter(|(stage, _)| self.push_range(*stage).is_empty());
        Self::of_shapes(
            &Vec::from_iter((0..).map_while(shape)),
            self.push_ranges.iter().chain(added).cloned().collect(),
        )
    }

    fn of_shapes(shapes: &[&Arc<SetShape>], push_ranges: Vec<(Stage, Range<u32>)>) -> Result<Arc<Self>> {
        let push_constant_bytes = push_ranges.iter().map(|(_, range)| range.end as usize).max().unwrap_or(0);
        ensure!(shapes.len() <= limits::DESCRIPTOR_SETS, "{} descriptor sets are too many", shapes.len());
        ensure!(push_constant_bytes <= limits::PUSH_CONSTANT_BYTES, "{push_constant_bytes} bytes of push constants");
        let (mut sets, mut next) = (Vec::new(), 1);
        for &shape in shapes {
            sets.push((shape.clone(), next));
            next += 1 + 2 * shape.dynamic.len();
        }
        Ok(Arc::new(Self { sets, push_constants_start: next, push_constant_bytes, push_ranges }))
    }

    pub(super) fn push_range(&self, stage: Stage) -> Range<u32> {
        self.push_ranges.iter().find(|range| range.0 == stage).map_or(0..0, |range| range.1.clone())
    }

    /// Writes a root. Sets that the shaders do not use may be missing, or have any shape.
    #[inline]
    pub(crate) fn root(
        &self,
        arena: &Bump,
        environment: &Environment,
        sets: &[Option<&Contents>],
        dynamic_offsets: &[&[u32]],
        push_constants: &[u64],
    ) -> u64 {
        let push_constants = &push_constants[..self.push_constant_bytes.div_ceil(8)];
        // Generated code may read 16 bytes of push constants even if there are fewer.
        let root = arena.alloc_slice_fill_copy(self.push_constants_start + push_constants.len().max(2), 0);
        // The arena grows downwards.
        prefetch(root.as_ptr().wrapping_sub(128), size_of_val(root));
        root[0] = std::ptr::from_ref(environment) as u64;
        for (((shape, start), set), offsets) in self.sets.iter().zip(sets).zip(dynamic_offsets) {
            let Some(set) = set else { continue };
            root[*start] = set.address();
            let slots = root[start + 1..][..2 * shape.dynamic.len()].as_chunks_mut().0;
            for ((target, &slot), &offset) in slots.iter_mut().zip(&set.shape.dynamic).zip(*offsets) {
                *target = set.buffer(slot, offset);
            }
        }
        root[self.push_constants_start..][..push_constants.len()].copy_from_slice(push_constants);
        root.as_ptr() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BindingInfo, DescriptorKind};

    #[test]
    fn a_union_has_the_sets_of_both_layouts() {
        let [none, one, two] = [0, 1, 2].map(|count| {
            let (kind, immutable_samplers) = (DescriptorKind::DynamicBuffer, Vec::new());
            SetLayout::new(vec![BindingInfo { binding: 0, kind, count, is_variable: false, immutable_samplers }])
                .unwrap()
        });
        let first = PipelineLayout::new(std::slice::from_ref(&one), 8).unwrap();
        let (second, both) =
            (PipelineLayout::new(&[none, two.clone()], 8).unwrap(), PipelineLayout::new(&[one, two], 8).unwrap());
        assert!(first.union(&second).unwrap() == both && second.union(&first).unwrap() == both);
    }
}
