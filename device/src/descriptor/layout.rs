use std::ops::Range;
use std::sync::Arc;

use super::Slot;
use crate::error::ensure;
use crate::{Error, Result, Sampler, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    Buffer,
    /// A buffer whose range moves by an offset that comes when the set is bound.
    DynamicBuffer,
    /// An image or a texel buffer, a sampler, or both.
    Image,
    /// A uniform block whose bytes are in the set itself.
    Inline,
}

pub struct BindingInfo {
    pub binding: u32,
    pub kind: DescriptorKind,
    /// Descriptors, or the bytes of an inline block.
    pub count: u32,
    /// Whether each set has a count of its own, up to `count`. Only the last binding may.
    pub is_variable: bool,
    /// One for each descriptor, or none.
    pub immutable_samplers: Vec<Arc<Sampler>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BindingLayout {
    pub binding: u32,
    pub kind: DescriptorKind,
    pub count: u32,
    /// If so, the slot before the first starts with the count that the set has room for.
    pub is_variable: bool,
    pub first_slot: usize,
    /// The number of dynamic buffers in the bindings before this one.
    pub first_dynamic: usize,
    /// The number of bindings before this one.
    pub index: usize,
}

/// Code is specialised on each element of an array of images up to this long, but only on the distinct states of a
/// longer one. So filling a large table of textures does not compile a pipeline again for each.
const LONGEST_PLAIN_ARRAY: u32 = 16;

impl BindingLayout {
    /// For a long array of images, the slots after its own. They hold a 32-bit palette index for each element.
    pub fn palette_indices(&self) -> Option<Range<usize>> {
        let start = self.slots().end;
        let has_palette = self.kind == DescriptorKind::Image && (self.is_variable || self.count > LONGEST_PLAIN_ARRAY);
        has_palette.then(|| start..start + (self.count as usize * size_of::<u32>()).div_ceil(size_of::<Slot>()))
    }

    fn descriptors(&self) -> u32 {
        if self.kind == DescriptorKind::Inline { 1 } else { self.count }
    }

    /// Where the next binding may start.
    fn end(&self) -> usize {
        self.palette_indices().unwrap_or(self.slots()).end
    }

    pub fn slots(&self) -> Range<usize> {
        let per_slot = if self.kind == DescriptorKind::Inline { size_of::<Slot>() } else { 1 };
        self.first_slot..self.first_slot + (self.count as usize).div_ceil(per_slot)
    }
}

/// All that generated code assumes of a set. Bindings are in order, and so are their slots.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct SetShape {
    pub bindings: Vec<BindingLayout>,
    /// The slots of the dynamic buffers.
    pub dynamic: Vec<usize>,
    pub slots: usize,
}

impl SetShape {
    pub fn binding(&self, binding: u32) -> Option<&BindingLayout> {
        self.bindings.binary_search_by_key(&binding, |layout| layout.binding).ok().map(|index| &self.bindings[index])
    }
}

#[derive(Default)]
pub struct SetLayout {
    pub(crate) shape: Arc<SetShape>,
    /// Ordered by slot.
    pub(super) immutable_samplers: Vec<(usize, Arc<Sampler>)>,
}

impl SetLayout {
    pub fn new(mut bindings: Vec<BindingInfo>) -> Result<Arc<Self>> {
        bindings.retain(|info| info.count > 0);
        bindings.sort_by_key(|info| info.binding);
        let (mut shape, mut samplers, mut descriptors) = (SetShape::default(), Vec::new(), 0);
        for BindingInfo { binding, kind, count, is_variable, immutable_samplers } in bindings {
            ensure!(shape.binding(binding).is_none(), "binding {binding} is given twice");
            ensure!(shape.bindings.last().is_none_or(|last| !last.is_variable), "a variable binding is not the last");
            let is_inline = kind == DescriptorKind::Inline;
            if is_inline && count > limits::INLINE_BLOCK_BYTES {
                return Err(Error::unsupported(format!("an inline uniform block of {count} bytes")));
            }
            // A small binding gets its full count, which keeps its code simple. So do dynamic buffers, whose slots
            // are in the root, where there is no count.
            let may_vary = matches!(kind, DescriptorKind::Buffer | DescriptorKind::Image);
            let is_variable = is_variable && may_vary && count > LONGEST_PLAIN_ARRAY;
            let layout = BindingLayout {
                binding,
                kind,
                count,
                is_variable,
                first_slot: shape.slots + usize::from(is_variable),
                first_dynamic: shape.dynamic.len(),
                index: shape.bindings.len(),
            };
            shape.slots = layout.end();
            descriptors += layout.descriptors() as usize;
            if descriptors > limits::DESCRIPTORS_PER_SET as usize {
                return Err(Error::unsupported(format!("a set of over {} descriptors", limits::DESCRIPTORS_PER_SET)));
            }
            match kind {
                DescriptorKind::DynamicBuffer => shape.dynamic.extend(layout.slots()),
                DescriptorKind::Image => samplers.extend(layout.slots().zip(immutable_samplers)),
                DescriptorKind::Buffer | DescriptorKind::Inline => {}
            }
            shape.bindings.push(layout);
        }
        Ok(Arc::new(Self { shape: Arc::new(shape), immutable_samplers: samplers }))
    }

    /// The layout of one set, whose variable binding has `count` descriptors.
    pub(super) fn shortened(self: &Arc<Self>, count: u32) -> Arc<Self> {
        let Some(&last) = self.shape.bindings.last().filter(|last| last.is_variable) else { return self.clone() };
        // One more stays null, for the indices that are too large.
        let last = BindingLayout { count: last.count.min(count.saturating_add(1)), ..last };
        let mut shape = SetShape { slots: last.end(), ..SetShape::clone(&self.shape) };
        shape.bindings[last.index] = last;
        let samplers = self.immutable_samplers.iter().take_while(|(slot, _)| *slot < last.slots().end);
        Arc::new(Self { shape: Arc::new(shape), immutable_samplers: samplers.cloned().collect() })
    }

    /// The largest count that a binding could have, with the others as they are.
    pub fn room(&self, binding: u32, kind: DescriptorKind) -> u32 {
        if kind == DescriptorKind::Inline {
            return limits::INLINE_BLOCK_BYTES;
        }
        let others = self.shape.bindings.iter().filter(|layout| layout.binding != binding);
        limits::DESCRIPTORS_PER_SET - others.map(BindingLayout::descriptors).sum::<u32>()
    }

    pub fn is_compatible(&self, other: &Self) -> bool {
        let mut samplers = self.immutable_samplers.iter().zip(&other.immutable_samplers);
        self.shape == other.shape
            && self.immutable_samplers.len() == other.immutable_samplers.len()
            && samplers.all(|(ours, theirs)| ours.0 == theirs.0 && Arc::ptr_eq(&ours.1, &theirs.1))
    }

    #[inline]
    pub fn dynamic_buffers(&self) -> usize {
        self.shape.dynamic.len()
    }

    pub fn kind(&self, binding: u32) -> Option<DescriptorKind> {
        self.shape.binding(binding).map(|layout| layout.kind)
    }

    pub fn has_immutable_samplers(&self, binding: u32) -> bool {
        self.starting_at(binding).first().is_some_and(|layout| self.is_sampler_immutable(layout.first_slot))
    }

    pub(super) fn is_sampler_immutable(&self, slot: usize) -> bool {
        self.immutable_samplers.binary_search_by_key(&slot, |&(slot, _)| slot).is_ok()
    }

    fn starting_at(&self, binding: u32) -> &[BindingLayout] {
        &self.shape.bindings[self.shape.bindings.partition_point(|layout| layout.binding < binding)..]
    }

    /// The descriptors, or inline bytes, from an element of a binding on. They run over into the next bindings.
    pub(super) fn elements(&self, binding: u32, mut first: u32) -> impl Iterator<Item = (&BindingLayout, usize)> {
        self.starting_at(binding).iter().flat_map(move |layout| {
            let elements = first..layout.count;
            first = first.saturating_sub(layout.count);
            elements.map(move |element| (layout, element as usize))
        })
    }
}
