//! Connects shaders to their pipeline layout: checks that they agree, and builds the code that finds descriptors.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::Arc;

use softlane_ir::{Address, Builder, Type, Value};
use softlane_shader::probe::Observer;
use softlane_shader::{Binding, Bindings, BufferRange, ResourceKind, Stage};
use softlane_texel::{SamplerState, View, ViewKind, ViewState};

use super::probes::SiteList;
use super::{Environment, PipelineLayout, Shader};
use crate::descriptor::{BindingLayout, Contents, ImageState, Slot, no_sampler};
use crate::error::ensure;
use crate::{DescriptorKind, Result};

/// Shaders, and a layout that has all that they use.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Interface {
    pub layout: Arc<PipelineLayout>,
    pub shaders: Vec<Arc<Shader>>,
    /// A bit for each set that the shaders use, for each in which they use images or samplers, and storage images.
    sets: u32,
    pub image_sets: u32,
    pub storage_image_sets: u32,
    images: Vec<ImageBinding>,
    pub has_probes: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct ImageBinding {
    binding: Binding,
    /// Among the bindings of its set.
    index: usize,
    /// The kind of view that stands in for a missing one.
    kind: ViewKind,
}

impl Interface {
    pub fn new(layout: &Arc<PipelineLayout>, shaders: Vec<Arc<Shader>>) -> Result<Self> {
        let (mut sets, mut image_sets, mut storage_image_sets, mut images) = (0, 0, 0, Vec::<ImageBinding>::new());
        for resource in shaders.iter().flat_map(|shader| shader.resources()) {
            use {DescriptorKind as Has, ResourceKind as Wants};

            let binding @ Binding { set, binding: number } = resource.binding;
            let Some(found) = find(layout, binding) else { continue };
            let view = match resource.kind {
                Wants::CombinedImageSampler(kind) | Wants::SampledImage(kind) | Wants::StorageImage(kind) => Some(kind),
                Wants::Sampler | Wants::InputAttachment => Some(ViewKind::D2),
                Wants::UniformBuffer | Wants::StorageBuffer => None,
            };
            let agree = match found.kind {
                Has::Buffer | Has::DynamicBuffer => view.is_none(),
                Has::Image => view.is_some(),
                Has::Inline => resource.kind == Wants::UniformBuffer,
            };
            let (wants, has) = (resource.kind, found.kind);
            ensure!(agree, "set {set}, binding {number} is {wants:?} in a shader, but {has:?} in the layout");
            sets |= 1 << set;
            storage_image_sets |= u32::from(matches!(wants, Wants::StorageImage(_))) << set;
            if let Some(kind) = view.filter(|_| images.iter().all(|image| image.binding != binding)) {
                images.push(ImageBinding { binding, index: found.index, kind });
                image_sets |= 1 << set;
            }
        }
        let has_probes = shaders.iter().any(|shader| shader.has_probes());
        Ok(Self { layout: layout.clone(), has_probes, shaders, sets, image_sets, storage_image_sets, images })
    }

    /// Fails unless every set that the shaders use is there, in the shape that their code assumes.
    pub fn check_sets(&self, sets: &[Option<&Contents>]) -> Result<()> {
        for (index, ((shape, _), set)) in self.layout.sets.iter().zip(sets).enumerate() {
            if self.sets >> index & 1 != 0 {
                ensure!(set.is_some(), "the pipeline uses descriptor set {index}, which is not bound");
                ensure!(set.is_some_and(|set| set.shape == *shape), "descriptor set {index} has the wrong layout");
            }
        }
        Ok(())
    }

    /// The states that code is specialised on, binding by binding.
    pub fn image_states<'a>(&self, sets: &[Option<&'a Contents>]) -> impl Iterator<Item = &'a [ImageState]> {
        let set = |image: &ImageBinding| sets[image.binding.set as usize].expect("the sets have been checked");
        self.images.iter().map(move |image| &set(image).states[image.index][..])
    }
}

fn find(layout: &PipelineLayout, binding: Binding) -> Option<&BindingLayout> {
    layout.sets.get(binding.set as usize)?.0.binding(binding.binding)
}

/// The descriptors of one variant, as the shader front end sees them.
pub(super) struct VariantBindings<'a> {
    pub interface: &'a Interface,
    pub states: &'a [Vec<ImageState>],
    pub sites: SiteList,
}

const WORD: usize = size_of::<u64>();

pub(super) fn pointer(b: &Builder, base: Value, offset: usize) -> Value {
    b.load(Type::I64, Address::field(base, offset))
}

fn buffer_range(b: &Builder, base: Value, slot: usize) -> BufferRange {
    BufferRange { base: pointer(b, base, slot), size: b.load(Type::I32, Address::field(base, slot + WORD)) }
}

/// The slots that a binding has in the set at this address.
fn slot_count(b: &Builder, layout: &BindingLayout, set: Value) -> Value {
    if layout.is_variable {
        b.load(Type::I32, Address::field(set, (layout.first_slot - 1) * size_of::<Slot>()))
    } else {
        b.value(layout.slots().len() as u32)
    }
}

impl VariantBindings<'_> {
    fn layout(&self, binding: Binding) -> &BindingLayout {
        find(&self.interface.layout, binding).expect("the binding has elements")
    }

    /// The base and the offset of an element's slot.
    fn slot(&self, b: &Builder, binding: Binding, element: Value) -> (Value, usize) {
        let (layout, set) = (self.layout(binding), self.interface.layout.sets[binding.set as usize].1 * WORD);
        let (base, offset) = match layout.kind {
            DescriptorKind::DynamicBuffer => (b.param(0), set + WORD + layout.first_dynamic * size_of::<Slot>()),
            _ => (pointer(b, b.param(0), set), layout.first_slot * size_of::<Slot>()),
        };
        // Loads of slots may move out of any condition that guards the element.
        let element = b.min_unsigned(element, b.sub(slot_count(b, layout, base), 1));
        (b.add(base, b.zero_extend(b.mul(element, size_of::<Slot>() as u32))), offset)
    }

    fn states(&self, binding: Binding) -> (&ImageBinding, &Vec<ImageState>) {
        let found = self.interface.images.iter().zip(self.states).find(|(image, _)| image.binding == binding);
        found.expect("the shader declares the binding as an image or a sampler")
    }
}

impl Bindings for VariantBindings<'_> {
    fn count(&self, binding: Binding) -> u32 {
        let count = |layout: &BindingLayout| if layout.kind == DescriptorKind::Inline { 1 } else { layout.count };
        find(&self.interface.layout, binding).map_or(0, count)
    }

    fn buffer(&self, b: &Builder, binding: Binding, element: Value) -> BufferRange {
        let ((base, offset), layout) = (self.slot(b, binding, element), self.layout(binding));
        if layout.kind == DescriptorKind::Inline {
            return BufferRange { base: b.add(base, offset as u64), size: b.value(layout.count) };
        }
        buffer_range(b, base, offset)
    }

    fn addressed_memory(&self, b: &Builder, slot: Value) -> Option<BufferRange> {
        let environment = pointer(b, b.param(0), 0);
        let count = b.load(Type::I32, Address::field(environment, offset_of!(Environment, address_count)));
        let offset = b.mul(b.zero_extend(b.select(b.lt_unsigned(slot, count), slot, 0)), size_of::<Slot>() as u64);
        Some(buffer_range(b, b.add(pointer(b, environment, offset_of!(Environment, address_slots)), offset), 0))
    }

    fn push_constants(&self, b: &Builder) -> BufferRange {
        let layout = &self.interface.layout;
        let base = b.add(b.param(0), (layout.push_constants_start * WORD) as u64);
        BufferRange { base, size: b.value(layout.push_constant_bytes as u32) }
    }

    fn image(&self, b: &Builder, binding: Binding, element: Value) -> Value {
        let (base, offset) = self.slot(b, binding, element);
        pointer(b, base, offset)
    }

    fn sampler(&self, b: &Builder, binding: Binding, element: Value) -> Value {
        let (base, offset) = self.slot(b, binding, element);
        pointer(b, base, offset + WORD)
    }

    fn palette_size(&self, binding: Binding) -> Option<u32> {
        self.layout(binding).palette_indices().map(|_| self.states(binding).1.len() as u32)
    }

    fn palette_index(&self, b: &Builder, binding: Binding, element: Value) -> Value {
        let layout = self.layout(binding);
        if layout.palette_indices().is_none() {
            return element;
        }
        let (set, first_slot) = self.slot(b, binding, b.value(0));
        let count = slot_count(b, layout, set);
        let indices = b.add(set, b.zero_extend(b.mul(count, size_of::<Slot>() as u32)));
        let offset = b.mul(b.min_unsigned(element, b.sub(count, 1)), size_of::<u32>() as u32);
        b.load(Type::I32, Address::field(indices, first_slot).offset(offset))
    }

    fn view_state(&self, binding: Binding, element: u32) -> ViewState {
        let (image, states) = self.states(binding);
        states[element as usize].view.unwrap_or_else(|| View::null(image.kind).state)
    }

    fn sampler_state(&self, binding: Binding, element: u32) -> SamplerState {
        self.states(binding).1[element as usize].sampler
    }

    fn cancel_flag(&self, b: &Builder) -> Value {
        pointer(b, pointer(b, b.param(0), 0), offset_of!(Environment, cancel))
    }

    fn observer(&self) -> Option<&dyn Observer> {
        Some(&self.sites)
    }

    fn bound_count(&self, b: &Builder, binding: Binding) -> Value {
        match find(&self.interface.layout, binding) {
            Some(layout) if layout.is_variable && layout.kind != DescriptorKind::Inline => {
                slot_count(b, layout, self.slot(b, binding, b.value(0)).0)
            }
            _ => b.value(self.count(binding)),
        }
    }

    fn lacks_sampler(&self, b: &Builder, binding: Binding, element: Value) -> Value {
        b.eq(self.sampler(b, binding, element), no_sampler())
    }

    fn push_constant_range(&self, stage: Stage) -> Range<u32> {
        self.interface.layout.push_range(stage)
    }
}
