use std::ptr;
use std::sync::{Arc, LazyLock, Mutex};

use softlane_texel::{SamplerState, View, ViewKind, ViewState};

use super::{BindingLayout, DescriptorKind, SetLayout, SetShape, Slot, buffer_slot};
use crate::error::ensure;
use crate::{BufferView, Error, ImageView, MemoryRange, Result, Sampler, Span, lock};

#[derive(Clone)]
pub enum Resource {
    Buffer(MemoryRange),
    Image(Arc<ImageView>),
    TexelBuffer(Arc<BufferView>),
}

/// Without a resource it reads as zero and takes no writes.
#[derive(Clone, Default)]
pub struct Descriptor {
    pub resource: Option<Resource>,
    pub sampler: Option<Arc<Sampler>>,
}

/// What code is specialised on, of one descriptor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ImageState {
    pub view: Option<ViewState>,
    pub sampler: SamplerState,
}

/// A set may be written at any time. Running work keeps the contents that it has started with.
pub struct DescriptorSet {
    layout: Arc<SetLayout>,
    contents: Mutex<Arc<Contents>>,
}

#[derive(Clone)]
pub(crate) struct Contents {
    /// As declared, before a variable binding was shortened.
    pub shape: Arc<SetShape>,
    /// For each binding of images: each element's state, or its palette, which only grows.
    pub states: Vec<Vec<ImageState>>,
    slots: Vec<Slot>,
    /// Owns what the slots point to.
    descriptors: Vec<Descriptor>,
    /// Spares the search for them.
    had_block_views: bool,
}

static NO_VIEW: LazyLock<View> = LazyLock::new(|| View::null(ViewKind::D2));
static NO_SAMPLER: LazyLock<Sampler> = LazyLock::new(Sampler::default);

/// What a slot holds in place of the address of a sampler that is not there.
pub(crate) fn no_sampler() -> u64 {
    ptr::from_ref(&NO_SAMPLER.descriptor) as u64
}

impl DescriptorSet {
    /// `variable_count` is for the layout's variable binding, if it has one.
    pub fn new(declared: &Arc<SetLayout>, variable_count: u32) -> Arc<Self> {
        let layout = declared.shortened(variable_count);
        let shape = &layout.shape;
        let states = |binding: &BindingLayout| {
            let is_plain = binding.kind == DescriptorKind::Image && binding.palette_indices().is_none();
            vec![ImageState::default(); if is_plain { binding.count as usize } else { 0 }]
        };
        let mut contents = Contents {
            shape: declared.shape.clone(),
            states: shape.bindings.iter().map(states).collect(),
            // Generated code may read 16 bytes at the end of an inline block.
            slots: vec![Slot::default(); shape.slots + 1],
            descriptors: vec![Descriptor::default(); shape.slots],
            had_block_views: false,
        };
        for (slot, sampler) in &layout.immutable_samplers {
            contents.descriptors[*slot].sampler = Some(sampler.clone());
        }
        for binding in shape.bindings.iter().filter(|binding| binding.kind != DescriptorKind::Inline) {
            binding.slots().for_each(|slot| contents.refresh(binding, slot));
            if binding.is_variable {
                contents.slots[binding.first_slot - 1][0] = binding.count.into();
            }
        }
        Arc::new(Self { layout, contents: Mutex::new(Arc::new(contents)) })
    }

    /// A new set with the same descriptors.
    pub fn duplicate(&self) -> Arc<Self> {
        Arc::new(Self { layout: self.layout.clone(), contents: Mutex::new(self.snapshot()) })
    }

    #[inline]
    pub fn layout(&self) -> &SetLayout {
        &self.layout
    }

    pub fn write(&self, binding: u32, first: u32, descriptors: impl IntoIterator<Item = Descriptor>) -> Result<()> {
        self.update(binding, first, descriptors, |contents, layout, element, Descriptor { resource, sampler }| {
            ensure!(layout.kind != DescriptorKind::Inline, "binding {} holds bytes", layout.binding);
            let slot = layout.first_slot + element;
            contents.descriptors[slot].resource = resource;
            if !self.layout.is_sampler_immutable(slot) {
                contents.descriptors[slot].sampler = sampler;
            }
            contents.refresh(layout, slot);
            Ok(())
        })
    }

    pub fn write_inline(&self, binding: u32, offset: u32, bytes: &[u8]) -> Result<()> {
        self.update(binding, offset, bytes, |contents, layout, element, &byte| {
            ensure!(layout.kind == DescriptorKind::Inline, "binding {} is no inline block", layout.binding);
            bytemuck::cast_slice_mut(&mut contents.slots[layout.slots()])[element] = byte;
            Ok(())
        })
    }

    /// Copies `count` descriptors, or inline bytes. Each side is a binding and its first element.
    pub fn copy(&self, to: [u32; 2], source: &Self, from: [u32; 2], count: u32) -> Result<()> {
        let contents = source.snapshot();
        let elements = source.layout.elements(from[0], from[1]).take(count as usize);
        if source.layout.kind(from[0]) == Some(DescriptorKind::Inline) {
            let inline = elements.take_while(|(layout, _)| layout.kind == DescriptorKind::Inline);
            let bytes = inline.map(|(layout, at)| bytemuck::cast_slice(&contents.slots[layout.slots()])[at]);
            self.write_inline(to[0], to[1], &bytes.collect::<Vec<u8>>())
        } else {
            let slots = elements.map(|(layout, at)| layout.first_slot + at);
            self.write(to[0], to[1], slots.filter_map(|slot| contents.descriptors.get(slot).cloned()))
        }
    }

    fn update<T>(
        &self,
        binding: u32,
        first: u32,
        items: impl IntoIterator<Item = T>,
        put: impl Fn(&mut Contents, &BindingLayout, usize, T) -> Result<()>,
    ) -> Result<()> {
        let mut contents = lock(&self.contents);
        let contents = Arc::make_mut(&mut contents);
        let mut elements = self.layout.elements(binding, first);
        items.into_iter().try_for_each(|item| {
            let past_the_end = || Error::invalid(format!("a write to binding {binding} passes the end of its set"));
            let (layout, element) = elements.next().ok_or_else(past_the_end)?;
            put(contents, layout, element, item)
        })
    }

    pub(crate) fn snapshot(&self) -> Arc<Contents> {
        lock(&self.contents).clone()
    }
}

impl Contents {
    pub fn address(&self) -> u64 {
        self.slots.as_ptr() as u64
    }

    pub fn buffer(&self, slot: usize, dynamic_offset: u32) -> Slot {
        buffer_slot(match &self.descriptors[slot].resource {
            Some(Resource::Buffer(range)) => range.shifted(dynamic_offset as usize),
            _ => Span::empty(),
        })
    }

    /// The views that show compressed blocks as texels.
    pub fn block_views(&self) -> impl Iterator<Item = &ImageView> {
        self.descriptors.iter().take_while(|_| self.had_block_views).filter_map(|it| match &it.resource {
            Some(Resource::Image(view)) if view.shows_blocks() => Some(&**view),
            _ => None,
        })
    }

    /// Derives a slot and its state from its descriptor. A resource of the wrong kind counts as none.
    fn refresh(&mut self, binding: &BindingLayout, slot: usize) {
        if binding.kind != DescriptorKind::Image {
            return self.slots[slot] = self.buffer(slot, 0);
        }
        let Descriptor { resource, sampler } = &self.descriptors[slot];
        self.had_block_views |= matches!(resource, Some(Resource::Image(view)) if view.shows_blocks());
        let view = match resource {
            Some(Resource::Image(image)) => Some(&image.view),
            Some(Resource::TexelBuffer(buffer)) => Some(&buffer.view),
            _ => None,
        };
        let sampler = sampler.as_deref().unwrap_or(&NO_SAMPLER);
        let state = ImageState { view: view.map(|view| view.state), sampler: sampler.state };
        let (states, element) = (&mut self.states[binding.index], slot - binding.first_slot);
        if let Some(indices) = binding.palette_indices() {
            let index = states.iter().position(|known| *known == state).unwrap_or_else(|| {
                states.push(state);
                states.len() - 1
            });
            bytemuck::cast_slice_mut(&mut self.slots[indices])[element] = index as u32;
        } else {
            states[element] = state;
        }
        self.slots[slot] =
            [ptr::from_ref(&view.unwrap_or(&NO_VIEW).descriptor) as u64, ptr::from_ref(&sampler.descriptor) as u64];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BindingInfo;

    #[test]
    fn a_set_takes_memory_only_for_its_variable_count() {
        let (kind, immutable_samplers) = (DescriptorKind::Image, Vec::new());
        let binding = BindingInfo { binding: 0, kind, count: 500_000, is_variable: true, immutable_samplers };
        let contents = DescriptorSet::new(&SetLayout::new(vec![binding]).unwrap(), 20).snapshot();
        assert!((20..40).contains(&contents.slots.len()) && (20..40).contains(&contents.descriptors.len()));
    }
}
